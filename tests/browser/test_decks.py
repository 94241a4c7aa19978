"""`lsq-teach present`, as a lecturer works it."""

import re
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from lab import chromium
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from presenting import READY, deck, presenting, press_through, seen

pytestmark = pytest.mark.browser
NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SMALL, WIDE, LARGEST = (1024, 768), (1920, 1080), (3840, 2160)
FORWARD, BACK = ("ArrowRight", "Space", "PageDown"), ("ArrowLeft", "PageUp")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def resize(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    width = "document.querySelector('.present').getBoundingClientRect().width"
    page.wait_for_function(f"Math.abs({width} - innerWidth) < 3")


def faults(state):
    checks = {
        "is blank": not state["parts"],
        "overflows": state["overflow"] > 1,
        "leaves a margin": state["margin"] > 2,
        "has small letters": state["letters"] < 1 / 36,
        "has a small demo": (state["demo"] or 1) < 0.95,
        "shows an error": state["errors"],
    }
    return [f"{state['number']} {state['title']}: {name}" for name, bad in checks.items() if bad]


def places(states):
    return [(state["number"], state["hidden"]) for state in states]


def write(path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


@pytest.mark.parametrize(
    "path",
    [*sorted(NOTEBOOKS.glob("0[1-9]_*.ipynb")), NOTEBOOKS / "demos.ipynb"],
    ids=lambda p: p.stem,
)
def test_keys_show_every_slide_and_each_fits(browser, path):
    cells = nbformat.read(path, 4).cells
    marks = [cell.metadata.get("slideshow", {}) for cell in cells]
    starts = sum(mark.get("slide_type") == "slide" or "title" in mark for mark in marks)
    if not starts:
        pytest.skip("This chapter is only for reading.")
    with deck(browser, path, "--all", size=SMALL) as page:
        there = list(press_through(page, *FORWARD))
        resize(page, WIDE)
        back = list(press_through(page, *BACK))
        assert page.problems == []
    whole = [state for state in there if not state["hidden"]]
    assert [state["number"] for state in whole] == list(range(1, starts + 1))
    assert places(back) == places(there)[::-1]
    assert [fault for state in there + back for fault in faults(state)] == []
    demos = sum(bool(re.search(r"^lsq\.demos\.", cell.source, re.M)) for cell in cells)
    assert sum(bool(state["demo"]) for state in whole) == demos


@pytest.fixture(scope="module")
def chapter_4(browser):
    with deck(browser, 4, size=WIDE) as page:
        yield page
        assert page.problems == []


def turn_to(page, title):
    page.keyboard.press("Home")
    return next(state for state in press_through(page, "ArrowRight") if state["title"] == title)


def drag(page, part, right, down):
    """Drag, and wait until the demo's numbers have followed."""
    numbers = page.locator(".present .lsq-demo .lsq-readouts")
    before, box = numbers.inner_text(), part.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=4)
    page.mouse.up()
    page.wait_for_function("([n, t]) => n.innerText != t", arg=[numbers.element_handle(), before])
    return y + down


def test_the_next_key_reveals_the_answer(chapter_4):
    asked = turn_to(chapter_4, "Repeat the experiment")
    colours = "options => options.map(option => getComputedStyle(option).backgroundColor)"
    options = chapter_4.locator(".present .option")
    assert "About 3" in asked["text"] and "best line" not in asked["text"]
    assert len(set(options.evaluate_all(colours))) == 1
    chapter_4.keyboard.press("PageDown")
    assert "best line" in seen(chapter_4)["text"]
    a, b, c = options.evaluate_all(colours)
    assert a == c != b


@pytest.mark.parametrize("key", FORWARD + BACK)
def test_keys_turn_the_slide_after_a_drag_a_slider_and_a_button(chapter_4, key):
    page, way = chapter_4, 1 if key in FORWARD else -1
    number = turn_to(page, "Move the points yourself")["number"]
    uses = [
        lambda: drag(page, page.locator(".present .lsq-demo .lsq-handle").first, 0, -60),
        lambda: drag(page, page.locator(".present .noUi-handle").last, -60, 0),
        lambda: page.locator(".present").get_by_role("button", name="Reset").click(),
    ]
    for use in uses:
        use()
        page.keyboard.press(key)
        assert seen(page)["number"] == number + way
        page.keyboard.press("PageUp" if way > 0 else "PageDown")
    page.locator(".present .lsq-demo .lsq-readouts", has_text="2.66 ± 0.13").wait_for()


def test_a_demo_fills_a_4k_screen_and_its_handle_stays_under_the_pointer(chapter_4):
    resize(chapter_4, LARGEST)
    assert faults(turn_to(chapter_4, "Move the points yourself")) == []
    handle = chapter_4.locator(".present .lsq-demo .lsq-handle").first
    pointer = drag(chapter_4, handle, 0, -200)
    chapter_4.wait_for_function(
        "([n, y]) => { const b = n.getBoundingClientRect(); return b.top < y && y < b.bottom }",
        arg=[handle.element_handle(), pointer],
    )
    resize(chapter_4, WIDE)


def test_the_speakers_notes_follow_the_slides_and_take_the_clicker(chapter_4):
    slide = turn_to(chapter_4, "Move the points yourself")
    assert "Try this" not in slide["text"]
    with chapter_4.expect_popup() as opened:
        chapter_4.keyboard.press("s")
    notes = opened.value
    notes.get_by_text("Line the points up exactly").wait_for()
    notes.keyboard.press("PageDown")
    notes.locator("header", has_text="Two different questions").wait_for()
    assert seen(chapter_4)["number"] == slide["number"] + 1
    notes.close()


def test_the_handout_has_a_page_for_each_slide(chapter_4):
    chapter_4.keyboard.press("End")
    count = seen(chapter_4)["number"]
    pdf = chapter_4.pdf(prefer_css_page_size=True)
    assert 20 <= count <= 28 and len(re.findall(rb"/Type\s*/Page\b", pdf)) == count


def test_a_reload_returns_to_the_slide_and_stops_the_old_kernel(browser, tmp_path):
    cells = new_markdown_cell("# One\n\n# Two"), new_code_cell("import os; os.getpid()")
    with deck(browser, write(tmp_path / "a.ipynb", *cells)) as page:
        page.keyboard.press("ArrowRight")
        kernel = psutil.Process(int(seen(page)["text"].split()[-1]))
        page.wait_for_url("**/2")
        page.reload()
        page.wait_for_function(READY)
        assert seen(page)["title"] == "Two"
        kernel.wait(120)


def test_a_notebook_with_no_slide_metadata(browser, tmp_path):
    (tmp_path / "table.txt").write_text("<b>from its own folder</b>")
    paragraphs = [f"Paragraph {n} of many, with $x^{{{n}}}$ in it." for n in range(25)]
    path = write(
        tmp_path / "my talk é.ipynb",
        new_markdown_cell("# Talk\n\nHello\n\n## Long\n\n" + "\n\n".join(paragraphs)),
        new_markdown_cell("Stray tags </div></div> as people leave them <div><b>"),
        new_markdown_cell("## Code"),
        new_code_cell("1 / 0"),
        new_code_cell("print(open('table.txt').read())"),
        new_code_cell("import matplotlib.pyplot as plt\nplt.plot([1, 2]);"),
    )
    saved = path.read_bytes()
    with deck(browser, path.name, cwd=tmp_path) as page:
        states = list(press_through(page, "Space"))
        assert page.locator(".present img").is_visible() and page.problems == []
    text = " ".join(state["text"] for state in states)
    assert all(f"Paragraph {n} " in text for n in range(25))
    assert "ZeroDivisionError" in text and "<b>from its own folder</b>" in text
    assert max(state["overflow"] for state in states) <= 1 and path.read_bytes() == saved


def test_the_server_is_for_this_machine_and_its_token_and_leaves_nothing_running(tmp_path):
    others = set(psutil.Process().children(recursive=True))
    with presenting(write(tmp_path / "a.ipynb", new_code_cell("6 * 7"))) as address:
        assert b"42" in urllib.request.urlopen(address).read()
        ours = set(psutil.Process().children(recursive=True)) - others
        sockets = [link for process in ours for link in process.net_connections()]
        listening = [link.laddr for link in sockets if link.status == psutil.CONN_LISTEN]
        assert ("127.0.0.1", urlsplit(address).port) in listening
        assert {place.ip for place in listening} == {"127.0.0.1"}
        assert "/login" in urllib.request.urlopen(address.partition("?")[0]).url
    assert psutil.wait_procs(ours, timeout=60)[1] == []
