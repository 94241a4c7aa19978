"""Making submissions to problem set 3, and reading their grades."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from lsq_teach.cli import main

ROOT = Path(__file__).parents[2]
BLANK = (ROOT / "exercises/ps3/ps3.ipynb").read_bytes()
GRADED = [c for c in json.loads(BLANK)["cells"] if c["metadata"].get("nbgrader", {}).get("grade")]
(WRITTEN,) = (c["id"] for c in GRADED if c["cell_type"] == "markdown")

OPENING = re.search(r"^ps = .*", "".join(json.loads(BLANK)["cells"][2]["source"]), re.MULTILINE)[0]
SET_UP = f"import numpy as np\nfrom lsq_teach.checks import problem_set\n{OPENING}"
LINE = "s = ps.data.spring\nspring_theta = np.polyfit(s.x, s.y, 1, w=1 / s.sigma)[::-1]"
PIVOT = "pivot = np.average(ps.data.spring.x, weights=ps.data.spring.sigma**-2)"

CAN_CONFINE = bool(os.environ.get("LSQ_TEACH_REQUIRE_SANDBOX")) or bool(
    shutil.which("bwrap")
    and not subprocess.run(
        [
            "bwrap",
            "--unshare-all",
            "--size",
            "4096",
            "--tmpfs",
            "/t",
            "--ro-bind",
            "/",
            "/",
            "true",
        ],
        capture_output=True,
    ).returncode
)
SANDBOX = [] if CAN_CONFINE else ["--no-sandbox"]


def code(source):
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}


def notebook(student_id, written=None, whole=False, **answers):
    """The exercise with these cells filled in. Two are right unless replaced.

    Unless `whole`, it does without matplotlib and scipy, which take most of its time.
    """
    answers = {"spring_theta": LINE, "pivot": PIVOT} | answers
    result = json.loads(BLANK)
    if not whole:
        result["cells"][2]["source"] = SET_UP
        result["cells"][3:] = [
            c for c in result["cells"][3:] if c["metadata"] or "outputs" not in c
        ]
    result["cells"][1]["source"] = f"student_id = {student_id!r}"
    for name, source in answers.items():
        cell(result, f"{name}-answer")["source"] = (
            source if "%%" in source else f"{name} = None\n{source}"
        )
    if written:
        cell(result, WRITTEN)["source"] = written
    return result


def cell(notebook, id):
    return next(cell for cell in notebook["cells"] if cell.get("id") == id)


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def hand_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grades(out):
    rows = table(out / "grades.csv")
    assert len({row["name"] for row in rows}) == len(rows)
    return {row["name"]: row for row in rows}


def grade(source, out, *options, problem_set="ps3"):
    assert main(["grade", problem_set, str(source), "--out", str(out), *SANDBOX, *options]) == 0
    return grades(out)


def feedback(out, name):
    (page,) = out.glob(f"feedback/{name}-*.html")
    return page.read_text(encoding="utf-8")


def for_marker(out, name):
    """The text of a student's page in Formgrader."""
    (page,) = out.glob(f"autograded/{name}-*/*/*.ipynb")
    return "\n".join("".join(cell["source"]) for cell in json.loads(page.read_bytes())["cells"])


def give_mark(out, name, points, comment=None, exercise=WRITTEN, extra=None, problem_set="ps3"):
    """Mark by hand through nbgrader, as Formgrader does."""
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{out}/gradebook.db") as gradebook:
        (student,) = (s.id for s in gradebook.students if s.id.startswith(name))
        where = exercise, problem_set, problem_set, student
        mark = gradebook.find_grade(*where)
        mark.manual_score, mark.extra_credit, mark.needs_manual_grade = points, extra, False
        gradebook.find_comment(*where).manual_comment = comment
        gradebook.db.commit()
