"""Builds the manual as a site: ``sphinx-build -W docs build/manual``."""

project = "bayesclust"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "bayesclust"
html_show_copyright = False

myst_heading_anchors = 3
default_role = "literal"  # the docstrings put names between single backticks
autodoc_typehints = "none"  # the docstrings give them in words
autodoc_member_order = "bysource"
napoleon_custom_sections = [("Attributes", "params_style")]  # which may list several on a line
napoleon_use_param = False
napoleon_use_rtype = False
