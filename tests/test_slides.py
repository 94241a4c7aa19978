"""What goes on each slide, and the rules for the chapters' decks."""

import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

import lsq_teach as lsq
from lsq_teach import cli, course
from lsq_teach.classroom.slides.deck import shows_code, slides

ROOT = Path(__file__).parents[1]
CELLS = {path.name: nbformat.read(path, 4).cells for path in ROOT.glob("notebooks/*.ipynb")}
DECKS = sorted(
    name
    for name, cells in CELLS.items()
    if re.match("0[1-9]_", name) and any("slideshow" in cell.metadata for cell in cells)
)


def text(source, kind=None, tags=(), **slideshow):
    slideshow |= {"slide_type": kind} if kind else {}
    return new_markdown_cell(source, metadata={"slideshow": slideshow, "tags": list(tags)})


def shown(slide):
    return [" ".join(cell.source.strip() for cell in step) for step in slide.steps]


def test_slide_types_titles_and_tags():
    cells = [
        text("## One\n\nfirst", "slide"),
        text("aside", "notes"),
        text("second", "-"),
        text("never", "skip"),
        text("third", "fragment"),
        text("more", "slide", ["extra"], title="Two"),
        text("still more"),
        text("try this", "notes", title="Three"),
        text("demo"),
    ]
    one, three = slides(cells)
    assert (one.title, shown(one)) == ("One", ["first second", "third"])
    assert (three.title, three.section, shown(three)) == ("Three", "One", ["demo"])
    assert [note.source for note in one.notes + three.notes] == ["aside", "try this"]
    assert shown(slides(cells, everything=True)[1]) == ["more still more"]


def test_nothing_after_an_answer_gives_it_away():
    fold = "<details>\n<summary>{}</summary>\n\n{}\n\n</details>".format
    source = f"Why?\n\n{fold('Proof', 'long')}\n\n{fold('Answer', 'Because.')}"
    [slide] = slides([text(source, "slide"), text("As we see.")])
    assert shown(slide) == ["Why?", "Because. As we see."]
    assert "long" in slide.notes[0].source


def test_a_plain_notebook_is_divided_at_headings_and_loses_nothing():
    code = "```\nx = 1\n\n# a comment\n```"
    lines = [f"Paragraph {n}." for n in range(30)]
    cells = [text(f"Hello\n\n# A\n\n{code}\n\n## B\nbee"), text("\n\n".join(lines))]
    deck = slides(cells)
    assert [slide.title for slide in deck[:3]] == ["", "A", "B"]
    assert shown(deck[1]) == [code] and len(deck) > 4
    assert " ".join(shown(slide)[0] for slide in deck[2:]) == " ".join(["bee", *lines])


def test_code_is_hidden_where_it_only_draws():
    picture, number = new_output("display_data", {"image/png": ""}), new_output("stream", text="1")
    cases = [([], []), ([number], []), ([picture, number], []), ([picture], ["show-code"])]
    cases += [([picture], []), ([number], ["output-only"]), ([number], ["hide-input"])]
    cells = [new_code_cell("x", outputs=out, metadata={"tags": tags}) for out, tags in cases]
    assert [shows_code(cell) for cell in cells] == [True] * 4 + [False] * 3


@pytest.mark.parametrize("name", DECKS)
def test_a_chapter_is_a_lecture(name):
    lecture, everything = slides(CELLS[name]), slides(CELLS[name], everything=True)
    assert 20 <= len(lecture) <= 28
    assert all(slide.title and shown(slide)[0] for slide in everything)
    on_slides = " ".join(step for slide in lecture for step in shown(slide))
    for cell in CELLS[name]:
        assert cell.source in on_slides or not re.search(r"^lsq\.demos\.", cell.source, re.M)
    for steps in map(shown, everything):
        if "**Predict.**" in steps[0]:
            options = re.findall(r"^- (\*\*[A-F]\.\*\*)", steps[0], re.M)
            assert len(options) >= 2 and steps[1].startswith(tuple(options)), steps[0]


@pytest.mark.parametrize("name", DECKS)
def test_the_running_order_matches_the_deck(name):
    page = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    table = page.split(f"\n### {name[1]}. ")[1].split("\n#")[0]
    lecture, covered, total = slides(CELLS[name]), [], 0
    for first, last, minutes, what in re.findall(r"\| (\d+)–?(\d*) \| (\d+) \| (.*) \|", table):
        numbers = range(int(first), int(last or first) + 1)
        texts = {number: " ".join(shown(lecture[number - 1])) for number in numbers}
        assert ("**Demo.**" in what) == any("lsq.demos." in text for text in texts.values()), what
        votes = "".join(re.findall(r"Votes? on [\d, and]+", what))
        voted = [number for number, text in texts.items() if "**Predict.**" in text]
        assert [int(number) for number in re.findall(r"\d+", votes)] == voted, what
        covered += numbers
        total += int(minutes)
    assert covered == list(range(1, len(lecture) + 1)) and 45 <= total <= 50


def test_a_demos_cell_needs_no_other_cell():
    sources = [cell.source for cells in CELLS.values() for cell in cells if "outputs" in cell]
    demos = [source for source in sources if re.search(r"^lsq\.demos\.", source, re.M)]
    assert len(demos) > 26
    for source in demos:
        assert re.fullmatch(r"import lsq_teach as lsq\s+lsq\.demos\.\w+\(\)", source)


def test_each_demo_links_to_the_section_that_holds_it():
    text = "\n".join(cell.source for cell in CELLS["demos.ipynb"])
    links = re.findall(r"\]\((\S+)#(\S+)\).*?(lsq\.demos\.\w+\(\))", text, re.S)
    assert len(links) == len(lsq.demos.__all__)
    for name, anchor, call in links:
        before = "\n".join(cell.source for cell in CELLS[name]).partition(call)[0]
        heading = re.findall(r"^## (.*)", before, re.M)[-1]
        # JupyterLab does not find an anchor with other letters than these.
        assert anchor == heading.replace(" ", "-") and anchor.isascii()


def test_a_number_means_the_chapter_of_the_copy_that_you_are_in(tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(course, "serve", lambda _, command, **env: served.append(command[1]) or 0)
    monkeypatch.chdir(tmp_path)
    cli.main(["present", "4"])
    cli.main(["copy", "mine"])
    monkeypatch.chdir("mine/exercises")
    (tmp_path / "mine/notebooks/04_goodness_of_fit-Copy1.ipynb").touch()
    cli.main(["present", "04"])
    chapter = "notebooks/04_goodness_of_fit.ipynb"
    assert list(map(Path, served)) == [ROOT / chapter, tmp_path / "mine" / chapter]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("42", None, "no chapter 42"),
        ("lost.ipynb", None, "existing .ipynb"),
        ("talk.txt", "words", "existing .ipynb"),
        ("cut.ipynb", '{"cells": [', "cannot be read"),
        ("list.ipynb", "[]", "cannot be read"),
        ("other.ipynb", '{"nbformat": 4}', "cannot be read"),
        ("empty.ipynb", nbformat.writes(nbformat.v4.new_notebook()), "nothing to put"),
    ],
)
def test_bad_input_is_named(name, content, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    if content:
        Path(name).write_text(content)
    assert cli.main(["present", name]) == 1
    assert message in capsys.readouterr().err
