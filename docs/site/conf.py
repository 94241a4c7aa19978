project = html_title = "Least squares"
author = "the lsq-teach contributors"
copyright = "2027. Text CC BY 4.0, code MIT"

extensions = [
    "builder.pages",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 2
nb_execution_mode = "off"
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]
nb_code_prompt_show, nb_code_prompt_hide = "Show the plotting code", "Hide the plotting code"
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True

html_theme = "sphinx_book_theme"
html_static_path = ["static"]
html_css_files = ["course.css"]
html_theme_options = {
    "use_fullscreen_button": False,
    "navbar_persistent": [],
    "back_to_top_button": False,
}
