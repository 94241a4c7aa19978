import csv
import subprocess
import sys

import pytest
from hub import jupyterhub, open_notebook
from lab import chromium, command, run_all

pytestmark = pytest.mark.browser
NOTEBOOK = "exercises/ps3/ps3.ipynb"


def drag_a_point(page):
    run_all(page, demos=1)
    readouts = page.locator(".lsq-live .lsq-readouts")
    before = readouts.text_content()
    handle = page.locator(".lsq-handle").first
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] - 40, steps=4)
    page.mouse.up()
    page.wait_for_function(
        "before => document.querySelector('.lsq-live .lsq-readouts').textContent != before",
        arg=before,
    )


def retype(page, old, new):
    """Replace the text of the first code cell that holds `old`."""
    cell = page.locator(".jp-CodeCell .cm-content:visible", has_text=old).first
    text = cell.evaluate("cell => [...cell.children].map(line => line.textContent).join('\\n')")
    cell.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text.replace(old, new, 1))


def test_two_students_work_in_their_own_copies_and_are_graded(tmp_path):
    answers = {"ada": "= 1234.5", "ben": "= 6789.5"}
    with jupyterhub(tmp_path) as hub, chromium() as browser:
        saved = {name: hub.homes / name / "least-squares-course" / NOTEBOOK for name in answers}
        for name, answer in answers.items():
            with hub.log_in(browser, name) as page:
                assert page.url.endswith("least-squares-course/notebooks/00_start.ipynb")
                drag_a_point(page)
                open_notebook(page, NOTEBOOK)
                retype(page, '"self-study"', f'"{name}-id"')
                retype(page, "= None", answer)
                command(page, "docmanager:save")
                if name == "ben":
                    page.goto(f"{hub.url}/hub/home", wait_until="networkidle")
                    page.locator("#stop").click()
                    page.locator("#stop").wait_for(state="hidden")
        work = {name: file.read_text(encoding="utf-8") for name, file in saved.items()}
        for name, text in work.items():
            assert [answer for answer in answers.values() if answer in text] == [answers[name]]

        deleted = saved["ben"].parents[1] / "ps1" / "ps1.ipynb"
        deleted.unlink()
        with hub.log_in(browser, "ben"):
            assert deleted.exists()  # so the copy was made again

    lsq_teach, out = [sys.executable, "-m", "lsq_teach"], tmp_path / "handed-in"
    subprocess.run([*lsq_teach, "collect", "ps3", hub.homes, "--out", out], check=True)
    assert {n: (out / n / "ps3.ipynb").read_text(encoding="utf-8") for n in answers} == work
    results = tmp_path / "results"
    subprocess.run([*lsq_teach, "grade", "ps3", out, "--out", results, "--no-sandbox"], check=True)
    with (results / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    assert sorted(cell for row in rows for cell in set(row) if cell.endswith("-id")) == [
        "ada-id",
        "ben-id",
    ]
