"""The site's pages: Sphinx, on the manual and on the notebooks' saved outputs."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import nbformat
from bs4 import BeautifulSoup
from myst_parser.mdit_to_docutils.base import default_slugify
from sphinx.cmd.build import build_main

from . import ROOT, SITE, TEMPLATES, demos

HEADING_LINK = re.compile(r"(?<=\.ipynb#)(?:[^\s()]|\([^\s()]*\))+")
# A line must not break between a formula and the full stop that follows it.
PUNCTUATED = re.compile(r'<span class="math [^<]*</span>[.,;:?)]+')


def adapt(notebook, is_solution):
    for cell in notebook.cells:
        if cell.cell_type == "markdown":  # JupyterLab and Sphinx name a heading differently
            cell.source = HEADING_LINK.sub(lambda m: default_slugify(unquote(m[0])), cell.source)
        for output in cell.get("outputs", []):
            if picture := output.get("metadata", {}).get("image/png"):
                cell.metadata["mystnb"] = {"image": {"alt": picture["alt"]}}
    if is_solution:
        title, _, rest = notebook.cells[0].source.partition("\n")
        notebook.cells[0].source = f"{title} (solutions)\n{rest}"
    return notebook


def stage(source, solutions, **facts):
    """Lay the pages out as in the repository, so that their links to each other hold."""
    shutil.copytree(SITE, source, ignore=shutil.ignore_patterns("live", "templates"))
    code = shutil.ignore_patterns("site", "builder", "*.py")
    shutil.copytree(ROOT / "docs", source / "docs", ignore=code)
    patterns = ["notebooks/*.ipynb", "exercises/*/*.ipynb"] + ["solutions/*/*.ipynb"] * solutions
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        target = source / path.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        is_solution = path.parents[1].name == "solutions"
        nbformat.write(adapt(nbformat.read(path, as_version=4), is_solution), target)
    index = TEMPLATES.get_template("index.md").render(facts, solutions=solutions)
    (source / "index.md").write_text(index, encoding="utf-8")
    page = source / "docs" / "self-study.md"
    download = TEMPLATES.get_template("download.md").render(facts, root="../")
    text = page.read_text(encoding="utf-8").replace("<!-- download -->", download)
    page.write_text(text, encoding="utf-8")


def write(work, site, solutions, wheel, titles):
    stage(work / "source", solutions, wheel=wheel, demos=titles)
    if build_main(["-q", "-W", "-d", str(work / "cache"), str(work / "source"), str(site)]):
        raise SystemExit(1)


def finish_page(app, name, template, context, doctree):
    """Put the live demos in place of their still pictures, and give a page only what it needs."""
    if name == "search":
        context["has_maths_elements"] = True
        app.add_js_file("excerpts.js", loading_method="defer")
    context["body"] = PUNCTUATED.sub(
        r'<span class="unbroken">\g<0></span>', context.get("body", "")
    )
    if "lsq-still" not in context["body"]:
        return
    body = BeautifulSoup(context["body"], "html.parser")
    for hint in body.select(".lsq-still .lsq-hint"):
        hint.string = "A still picture. In the notebook, this demo is live."
    stills = body.select(".lsq-still[data-demo]")
    for still in stills:
        html = demos.embedded(Path(app.outdir), still["data-demo"], context["content_root"])
        still.replace_with(BeautifulSoup(html, "html.parser"))
    context["body"] = str(body)
    app.add_css_file("../live/view.css")
    app.add_css_file("../live/demo.css")
    if stills:
        app.add_js_file("../live/demo.js", type="module")


def setup(app):
    """conf.py names this file as an extension."""
    app.connect("html-page-context", finish_page, priority=400)  # before MathJax's own step
