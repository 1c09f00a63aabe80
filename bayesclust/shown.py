"""Results show themselves. `display` is imported only then, since it imports them."""


class Shown:
    def __repr__(self) -> str:
        from bayesclust.display.results import result_blocks
        from bayesclust.display.text import as_text

        return as_text(result_blocks(self))

    def _repr_html_(self) -> str:
        from bayesclust.display.html import as_html
        from bayesclust.display.results import result_blocks

        return as_html(result_blocks(self))
