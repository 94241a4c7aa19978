"""The website's pages, its search, the book and the wheel."""

import io
import re
import subprocess
import sys
import unicodedata
import zipfile

import pytest
from website import BUILD, PHONE, build, hosted

pytestmark = pytest.mark.browser
CUT_OFF = """() => [...document.querySelectorAll('article pre:not(.cell_output pre)')]
    .filter(code => code.scrollWidth > code.clientWidth + 1).map(code => code.textContent)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with hosted(build(tmp_path_factory.getbasetemp())) as site:
        site.missing.add("worker.js")  # the live demos have their own tests
        yield site


def typeset(page):
    page.evaluate(
        "async () => { await window.MathJax?.startup?.promise; await document.fonts.ready }"
    )


def read_pdf(content):
    from pypdf import PdfReader

    pdf = PdfReader(io.BytesIO(content))
    return pdf, [squeezed(page.extract_text()) for page in pdf.pages]


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


def test_every_page_reads_on_a_phone_with_no_other_host(site):
    patterns = ["index.html", "reference.html", "docs/*.html", "notebooks/*.html", "*/*/*.html"]
    paths = [p.relative_to(site.folder) for pattern in patterns for p in site.folder.glob(pattern)]
    with site.open("index.html", viewport=PHONE["viewport"]) as page:
        for path in (path for path in paths if not path.parts[0].startswith("_")):
            page.goto(site.url + path.as_posix())
            typeset(page)
            page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
            assert page.locator(".math:not(:has(mjx-container)), mjx-merror").count() == 0, path
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
            assert page.evaluate(CUT_OFF) == [], path
            page.locator("pre, code").evaluate_all("all => all.forEach(code => code.remove())")
            assert "$" not in page.locator("article").inner_text(), path
        assert [problem for problem in page.problems if "worker.js" not in problem] == []


def test_answers_are_folded_and_figures_described(site):
    with site.open("notebooks/06_combining_measurements.html") as page:
        answer = page.get_by_text("It takes four measurements")
        assert answer.count() == 1 and not answer.is_visible()
        assert page.locator("article img:not([alt*=' '])").count() == 0


def test_search_excerpts_show_typeset_formulas(site):
    with site.open("search.html?q=Peelle") as page:
        results = page.locator("#search-results")
        results.get_by_text("Combining measurements").first.wait_for()
        page.goto(site.url + "search.html?q=covariance", wait_until="networkidle")
        results.locator(".context mjx-container").first.wait_for()
        excerpts = results.locator(".context").all_inner_texts()
        assert len(excerpts) > 5
        assert [
            text for text in excerpts if re.search(r"\\[a-z(\[]|\$|[\ue000-\uf8ff]", text)
        ] == []
        assert page.problems == []


def test_the_reference_has_the_results_methods(site):
    with site.open("reference.html") as page:
        names = set(page.locator("dt .sig-name").all_inner_texts())
    assert {"interval", "derived", "budget", "to_latex", "move_points", "Demo"} <= names


@pytest.mark.parametrize("path", ["index.html", "docs/self-study.html"])
def test_a_visitor_can_download_the_course(site, path):
    with site.open(path) as page:
        with page.expect_download() as download:
            page.get_by_role("link", name=".whl").click()
        name = download.value.suggested_filename
        assert f"pip install {name}" in page.locator("article").inner_text()
        with zipfile.ZipFile(download.value.path()) as wheel:
            assert "lsq_teach/course/notebooks/00_start.ipynb" in wheel.namelist()
        assert "python.js" not in dict(site.sent)  # no demo, so no Python


def test_the_book_has_true_contents_and_open_answers(site):
    pdf, pages = read_pdf((site.folder / "least-squares.pdf").read_bytes())
    chapters = [entry for entry in pdf.outline if not isinstance(entry, list)][1:]
    assert len(chapters) == len(list(BUILD.parents[1].glob("notebooks/0[1-9]*.ipynb"))) + 1
    sections = [s for entry in pdf.outline if isinstance(entry, list) for s in entry]
    contents = "".join(pages[1 : pdf.get_destination_page_number(chapters[0])])
    for entry in chapters + [section for section in sections if not isinstance(section, list)]:
        number = pdf.get_destination_page_number(entry)
        assert f"{squeezed(entry.title)}{number + 1}" in contents
        assert squeezed(entry.title) in pages[number]
    text = "".join(pages)
    assert squeezed("It takes four measurements") in text
    assert not re.search(r"\\frac|\\\(|Runitscell|Showtheplotting", text)
    links = [note["/A"].get("/URI", "") for p in pdf.pages for note in _actions(p)]
    assert not [link for link in links if link.startswith("file:")]


def _actions(page):
    return [note for note in (n.get_object() for n in page.annotations or []) if "/A" in note]


@pytest.mark.parametrize("name", ["sheet2", "exam", "project"])
@pytest.mark.parametrize("folder", ["exercises", "solutions"])
def test_a_sheet_prints_alone_with_or_without_solutions(site, folder, name):
    with site.open(f"{folder}/paper/{name}.html") as page:
        typeset(page)
        title = squeezed(page.locator("article h1").inner_text().rstrip("#"))
        _, pages = read_pdf(page.pdf(format="A4"))
    text = "".join(pages)
    assert pages[0].removeprefix("1").startswith(title) and text.count(title) == 1
    assert "Contents" not in text and "Skiptomain" not in text
    assert all(len(page) > 10 for page in pages)
    if name != "project":
        assert ("Markingscheme" in text) == (folder == "solutions")


def test_by_default_no_page_shows_a_solution(site, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BUILD.parent)
    from builder.pages import stage

    stage(tmp_path / "source", False, wheel="course.whl", demos={})
    assert list(tmp_path.rglob("exercises")) and not list(tmp_path.rglob("solutions"))
    assert "solutions" not in (tmp_path / "source" / "index.md").read_text(encoding="utf-8")


def test_the_build_says_when_npm_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = subprocess.run([sys.executable, BUILD, tmp_path], capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith("npm was not found")
