"""`lsq-teach grade`, confined, beside `nbgrader autograde` and `jupyter execute`.

python benchmarks/grading.py [CLASS_SIZE]

nbgrader marks one notebook after another, so its time for the class is worked out from two small
classes. The default, 100, takes about three minutes.
"""

import csv
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import psutil

from lsq_teach.checks.definition import load
from lsq_teach.classroom.handout import handout
from lsq_teach.classroom.layout import as_text, read_notebook

SET, SAMPLE, REPEATS = "ps3", 10, 3


def run(folder, *arguments):
    """The seconds that a module's command takes, and the most MB that its own process held."""
    began, most = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(
            [sys.executable, "-m", *arguments], cwd=folder, stdout=log, stderr=log
        )
        while process.poll() is None:
            most = max(most, process.memory_info().rss)
            time.sleep(0.02)
        log.seek(0)
        assert process.returncode == 0, log.read().decode()
    return time.perf_counter() - began, most / 2**20


def solved(student_id):
    """The hand-out, with the solution's answers in it."""
    notebook = handout(load(SET))
    solution = {cell["id"]: cell["source"] for cell in read_notebook(load(SET).notebook)["cells"]}
    for cell in notebook["cells"]:
        cell["source"] = solution[cell["id"]].replace('"self-study"', f'"{student_id}"')
    return nbformat.reads(as_text(notebook), as_version=4)


def hand_in(folder, students):
    """A notebook with its own id for each student, laid out as nbgrader expects."""
    for student in students:
        (place := folder / f"s{student}" / SET).mkdir(parents=True)
        nbformat.write(solved(f"s{student}"), place / f"{SET}.ipynb")


def grade(folder, source, out):
    measured = run(folder, "lsq_teach", "grade", SET, source, "--out", out)
    with (folder / out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        assert all(row[name] != "0" for row in csv.DictReader(file) for name in load(SET).points)
    return measured


def nbgrader(folder, size):
    """Its seconds for a class of this size: the start-up once, and then each notebook."""
    (folder / "source" / SET).mkdir(parents=True)
    nbformat.write(solved("self-study"), folder / "source" / SET / f"{SET}.ipynb")
    run(folder, "nbgrader", "generate_assignment", SET)
    seconds = []
    for students in (range(1), range(1, SAMPLE + 2)):
        shutil.rmtree(folder / "submitted", ignore_errors=True)
        hand_in(folder / "submitted", students)
        seconds.append(run(folder, "nbgrader", "autograde", SET)[0])
    return seconds[0] + (size - 1) * (seconds[1] - seconds[0]) / SAMPLE


def late_notebook(folder, number):
    """Seconds for one more notebook: into the class's results, into a new folder, and Jupyter's."""
    nbformat.write(solved(f"late{number}"), folder / (name := f"late{number}.ipynb"))
    ours = [grade(folder, name, out)[0] for out in ("results", f"new{number}")]
    return *ours, run(folder, "jupyter", "execute", name)[0]


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 100
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work)
        hand_in(folder / "few", range(SAMPLE))
        hand_in(folder / "class", range(size))
        _, small = grade(folder, "few", "few-results")
        ours, large = grade(folder, "class", "results")
        plain = nbgrader(folder / "nbgrader", size)
        trials = [late_notebook(folder, number) for number in range(REPEATS)]
    added, new, jupyter = map(statistics.median, zip(*trials))
    label = f"{size} notebooks"
    print(f"{label:16} {ours:6.1f} s  {plain / ours:.1f} × the rate of nbgrader ({plain:.0f} s)")
    for label, late in (("One more, late", added), ("One, new folder", new)):
        print(f"{label:16} {late:6.1f} s  {late / jupyter:.1f} × jupyter execute ({jupyter:.1f} s)")
    print(f"The grader holds {small:.0f} MB for {SAMPLE}, and {large:.0f} MB for {size}")
