"""Text as LaTeX."""

# What pandas' own escaping leaves alone, and pdfLaTeX would refuse or misread.
SYMBOLS = str.maketrans(
    {
        "ρ": r"$\rho$",
        "σ": r"$\sigma$",
        "λ": r"$\lambda$",
        "−": "$-$",
        "…": r"\ldots{}",
        "“": "``",
        "”": "''",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # at the start of a row, these two would be options of the row before
        "*": "{*}",
    }
)


def with_symbols(text: str) -> str:
    return text.translate(SYMBOLS)


def prose(text: str) -> str:
    """For the package's own sentences, which hold no label of the user's."""
    return with_symbols(text.replace("%", r"\%").replace(" ~ ", r" $\sim$ "))
