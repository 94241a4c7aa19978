"""The book: the site's chapters, joined into one page and printed by Chromium."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from . import TEMPLATES

NAME = "least-squares.pdf"
UNHINTED = "--font-render-hinting=none"  # or letters are spaced for a screen's pixels


def need_chromium():
    """Where Chromium is: named by CHROMIUM, on the PATH, or installed by Playwright."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        with sync_playwright() as playwright:
            path = playwright.chromium.executable_path
    if not Path(path).exists():
        raise SystemExit(
            "Chromium was not found. The build needs it to print the book. Run `playwright install "
            "chromium`, or set CHROMIUM to the executable of Chromium or Chrome."
        )
    return path


def chapter(path, others):
    """One page's article, with its answers unfolded and its links kept within the book."""
    article = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").article
    for part in article.select(".headerlink, details.hide, .lsq-inputs, .lsq-status, source"):
        part.extract()
    for fold in article.select("details"):
        fold["open"] = ""
    for section in article.select("section[id]"):  # its box may start a page before its heading
        section.find(["h1", "h2", "h3", "h4", "h5", "h6"])["id"] = section.attrs.pop("id")
    for part in article.select("[id]"):
        part["id"] = f"{path.stem}-{part['id']}"
    article["id"] = path.stem
    for link in article.select("a[href]"):
        url = urlsplit(link["href"])
        page = unquote(url.path) or path.name
        if page in others:
            link["href"] = "#" + "-".join(filter(None, [Path(page).stem, url.fragment]))
        elif not url.scheme:
            link.unwrap()
    sections = [(h2["id"], h2.get_text()) for h2 in article.select("h2")]
    return {"id": path.stem, "title": article.h1.get_text(), "sections": sections, "html": article}


def print_once(page, source, target):
    """Print the book, and return the page on which each linked heading fell."""
    page.goto(source.as_uri())
    page.evaluate("typeset()")
    page.pdf(
        path=target, prefer_css_page_size=True, print_background=True, outline=True, tagged=True
    )
    pdf = PdfReader(target)
    places = pdf.named_destinations.items()
    return {name.lstrip("/"): pdf.get_destination_page_number(place) + 1 for name, place in places}


def write(site):
    folder = site / "notebooks"
    paths = [*sorted(folder.glob("0[1-9]*.html")), folder / "formulas.html"]
    chapters = [chapter(path, [path.name for path in paths]) for path in paths]
    source = folder / "book.html"  # beside the chapters, so that their pictures are found
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need_chromium(), args=[UNHINTED])
        page = browser.new_page()
        page.set_default_timeout(600_000)
        page.emulate_media(media="print")
        numbers = {}
        for _ in range(4):  # as in LaTeX, the contents take their numbers from the last printing
            html = TEMPLATES.get_template("book.html").render(chapters=chapters, numbers=numbers)
            source.write_text(html, encoding="utf-8")
            listed, numbers = numbers, print_once(page, source, site / NAME)
            if listed == numbers:
                break
        else:
            raise SystemExit("The book's page numbers did not settle.")
        browser.close()
    source.unlink()
