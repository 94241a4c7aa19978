"""One class with every kind of trouble in it, graded in one run."""

import json

import pytest
from handing_in import (
    BLANK,
    LINE,
    OPENING,
    PIVOT,
    ROOT,
    WRITTEN,
    as_bytes,
    cell,
    code,
    feedback,
    for_marker,
    grade,
    hand_in,
    notebook,
    zipped,
)

ANSWER = "The cubic also fits the noise."
SOLUTION = (ROOT / "solutions/ps3/ps3.ipynb").read_bytes()
PICTURE = "data:image/png;base64," + "iVBO" * 50_000
OTHER = OPENING.replace("ps =", "other =").replace("student_id", "'friend'")


def edited(student_id, edit, **answers):
    result = notebook(student_id, ANSWER, **answers)
    result["cells"] = edit(result["cells"])
    return result


def stripped(cells):
    return [{key: c[key] for key in ("cell_type", "source")} for c in cells]


def before(name, trouble):
    return notebook(name, spring_theta=f"{trouble}\n{LINE}")


def full_marks():
    """The solution's answers, and then a look at other data."""
    solution = json.loads(SOLUTION)
    solution["cells"][1]["source"] = "student_id = 'Zoë 42'"
    solution["cells"].append(code('demo = problem_set("ps3", "self-study")'))
    return solution


STILL_RIGHT = {
    "plain": notebook("plain", whole=True),
    "magics": notebook(
        "magics",
        spring_theta=f"%%time\nimport my_plot_style\n{LINE}",
        pivot=f"\n%%capture\n%%time\n1 / 0\n{PIVOT}",
    ),
    "two_sets": edited(
        "two_sets",
        lambda cells: [*cells, code(f"{OTHER}\nother.check('pivot', 0)\nproblem_set('ps1', 'x')")],
    ),
    "duplicated": edited("duplicated", lambda cells: [c for c in cells for _ in range(2)]),
    "stripped": edited("stripped", stripped),
    "reordered": edited("reordered", lambda cells: cells[::-1]),
    "no_checks": edited(
        "no_checks", lambda cs: [c for c in cs if "ps.check" not in str(c["source"])]
    ),
    "no_setup": edited("no_setup", lambda cells: cells[:2] + cells[3:]),
    "added": edited("added", lambda cells: [code("1 +"), code("1 / 0"), *cells, code("pivot = 0")]),
    "warning": before("warning", "np.log(0)\nimport sys\nprint('oh', file=sys.stderr)"),
    "pip": notebook(
        "pip",
        spring_theta=f"%pip install seaborn\n!pip install lmfit\n%matplotlib widget\n{LINE}",
        pivot=f"%time {PIVOT}\npivot?",
    ),
    "hint": before("hint", "display(ps, ps.hint('pivot'), ps.check('pivot', 1))"),
    "missing_package": before("missing_package", "import not_a_package"),
    "input": before("input", "name = input('Your name? ')"),
    "exit": before("exit", "import sys\nsys.exit()"),
    "dead": before("dead", "import os\nos._exit(1)"),
    "endless": before("endless", "while True:\n    __import__('time').sleep(1)"),
    "output": before(
        "output", "while True:\n    print('x' * 10**6), __import__('time').sleep(0.02)"
    ),
    "memory": before("memory", "a = []\nwhile True:\n    a.append(np.ones(10**7))\ndel a"),
    "kernel": notebook("kernel") | {"metadata": {"kernelspec": {"name": "conda-env-lab-py"}}},
    "windows": b"\xef\xbb\xbf"
    + json.dumps(notebook("windows"), indent=1).replace("\n", "\r\n").encode(),
    "ps3-1": notebook("renamed"),
}
UNMARKABLE = {
    "not_json": (b"{ this is not JSON", "damaged"),
    "empty": (b"", "damaged"),
    "truncated": (as_bytes(notebook("truncated"))[:3000], "damaged"),
    "renamed_pdf": (b"%PDF-1.7", "PDF"),
    "other_set": ((ROOT / "exercises/ps2/ps2.ipynb").read_bytes(), "problem set ps2, not ps3"),
    "no_id": (edited("", lambda cells: cells[:1] + cells[2:]), "student_id"),
    "empty_id": (notebook(" "), "student_id"),
}
BAND = "def error_band(x, U):\n    "
LOST = {
    "import": ("error_band", f"from my_tools import band\n{BAND}return band(x, U)"),
    "inner_import": ("error_band", f"{BAND}import my_tools"),
    "late_global": ("error_band", f"k = 1\n{BAND}return k * x\nk = oops"),
    "placeholder": ("pivot", "import my_tools\npivot = 0\npivot = my_tools.pivot()"),
    "stale": ("pivot", "w = 1\n%time w = oops\nv = 2 * w\npivot = v\nw = v = 3"),
    "filled": ("pivot", "w = [1]\nfor i in range(2):\n    w.append(oops)\npivot = sum(w)"),
    "crashed": ("pivot", "pivot = 0\npivot = __import__('os')._exit(1)"),
}
UNRELATED = """import my_style
w = oops
w = 1
np.sum(oops)
ps.check("error_band", oops)
pivot = np.sum(w * ps.data.spring.x)
print(pivot, oops)
w = oops
"""
FAKE = """
class Fake:
    def check(self, name, value):
        print(name + ": right.")
ps.check = check = Fake().check
spring_theta = [1, 2]
"""
LOOK_UP = """
for k, q in ps.questions.items():
    globals()[k] = q.right if hasattr(q, "trials") else q.right(ps.data)
pivot = ps.worked("pivot")["numbers"]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class é")
    wrong = notebook("wrong", spring_theta=LINE.replace(", w=1 / s.sigma", ""))
    cell(wrong, "spring_theta")["source"] = "ps.check('pivot', None)"
    files = STILL_RIGHT | {name: content for name, (content, _) in UNMARKABLE.items()}
    files |= {
        "Zoë, Jr.": full_marks(),
        "=1+1": notebook("=2+2"),
        "blank": BLANK,
        "twin a": notebook(" AB12"),
        "twin b": notebook("ab12"),
        "wrong": wrong,
        "unrelated": notebook("unrelated", pivot=UNRELATED),
        "syntax": edited("syntax", lambda cs: [*cs, code("pivot = (1 +")], pivot="pivot = 0"),
        "fake": notebook("fake", spring_theta=FAKE, pivot="pivot = 1e6"),
        "broken": notebook("broken", spring_theta="spring_theta = np.polyfit(oops)"),
        "all_broken": notebook("all_broken", spring_theta="spring_theta = a", pivot="pivot = b"),
        "hanging": notebook(
            "hanging", error_band="def error_band(x, U):\n    __import__('time').sleep(600)"
        ),
        "markup": notebook("<img src=x>", "<script>alert(1)</script>", pivot="pivot = '<b>2</b>'"),
        "lookup": notebook("lookup", spring_theta="", pivot=LOOK_UP),
        "borrowed": notebook(
            "borrowed", pivot=f"{OTHER}\nother.check('pivot', {PIVOT[8:].replace('ps.', 'other.')})"
        ),
        "colab": notebook("colab", f"Before ![image.png]({PICTURE}) and after"),
        "copied": notebook("copied", pivot=PIVOT.replace("ps.data.spring.sigma**-2", "None")),
    }
    files |= {f"lost_{k}": notebook(k + "!", **{name: text}) for k, (name, text) in LOST.items()}
    files = {f"{name}.ipynb": content for name, content in files.items()}
    files |= {"essay.pdf": b"%PDF-1.7", ".DS_Store": b"", ".ipynb_checkpoints/plain.ipynb": b""}
    course = {"exercises/ps3/ps3.ipynb": notebook("whole"), "solutions/ps3/ps3.ipynb": SOLUTION}
    files["Whole Course_1_assignsubmission_file/course.zip"] = zipped(course)
    source, out = hand_in(folder / "in", files), folder / "out"
    rows = grade(source, out, "--timeout", "15", "--memory", "1200", "--jobs", "4")
    assert all((source / name).read_bytes() == as_bytes(content) for name, content in files.items())
    assert len(rows) == len(files) - 2
    return rows, out


@pytest.mark.parametrize("name", STILL_RIGHT)
def test_right_answers_keep_their_points(run, name):
    row = run[0][name]
    assert (row["spring_theta"], row["pivot"], row["error_band"], row["score"]) == (
        "1",
        "1",
        "0",
        "2",
    )


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("endless", "took more than 15 s"),
        ("output", "took more than 15 s"),
        ("dead", "crashed Python"),
        ("input", "input()"),
        ("missing_package", "not_a_package"),
        ("twin a", "same id as twin b"),
        ("twin b", "same id as twin a"),
        ("blank", "default id"),
        ("stripped", f"to mark: {WRITTEN}"),
        ("reordered", f"to mark: {WRITTEN}"),
    ],
)
def test_trouble_is_flagged(run, name, status):
    assert status in run[0][name]["status"]


@pytest.mark.parametrize("name", ["plain", "pip", "warning", "hint", "kernel", "windows", "ps3-1"])
def test_harmless_things_are_not_flagged(run, name):
    assert run[0][name]["status"] == "ok"


@pytest.mark.parametrize("name", UNMARKABLE)
def test_what_cannot_be_marked_has_a_reason_and_no_score(run, name):
    assert run[0][name]["score"] == "" and UNMARKABLE[name][1] in run[0][name]["status"]


def test_an_answer_lost_to_an_error_is_not_a_zero(run):
    broken, all_broken = run[0]["broken"], run[0]["all_broken"]
    assert (broken["spring_theta"], broken["score"]) == ("", "1") and "oops" in broken["status"]
    assert all_broken["score"] == "" and "NameError" in all_broken["status"]
    assert run[0]["essay"]["score"] == "" and "not a notebook" in run[0]["essay"]["status"]


@pytest.mark.parametrize("case", LOST)
def test_an_answer_that_depends_on_a_failure_waits(run, case):
    row, name = run[0][f"lost_{case}"], LOST[case][0]
    assert (row[name], row["spring_theta"]) == ("", "1") and f"to mark: {name};" in row["status"]


def test_only_a_related_error_keeps_a_wrong_answer_from_its_zero(run):
    assert (run[0]["unrelated"]["pivot"], run[0]["syntax"]["pivot"]) == ("0", "")
    assert "my_tools" in feedback(run[1], "lost_inner_import")


def test_a_function_that_hangs_costs_only_its_own_points(run):
    assert run[0]["hanging"]["score"] == "2"
    assert "took more than" in feedback(run[1], "hanging")


def test_the_solution_earns_all_but_the_written_points(run):
    row = run[0]["Zoë, Jr."]
    assert row["student_id"] == "Zoë 42" and row[WRITTEN] == ""
    assert float(row["score"]) == float(row["max_score"]) - 2


def test_the_published_solution_in_a_students_zip_is_not_their_work(run):
    assert run[0]["Whole Course"]["score"] == "2"


def test_an_answer_is_judged_on_the_data_that_it_was_checked_with(run):
    assert run[0]["two_sets"]["student_id"] == "two_sets"
    row = run[0]["borrowed"]
    assert (row["student_id"], row["pivot"]) == ("borrowed", "1")
    assert row["status"] == "pivot was checked with the data of 'friend'"


def test_a_large_picture_and_the_text_after_it_reach_the_marker(run):
    assert f'Before <img src="{PICTURE}"> and after' in for_marker(run[1], "colab")


def test_only_the_real_check_gives_points(run):
    assert run[0]["fake"]["score"] == run[0]["blank"]["score"] == "0"
    assert run[0]["lookup"]["score"] in ("", "0")
    assert run[0]["wrong"]["spring_theta"] == run[0]["copied"]["pivot"] == "0"


def test_feedback_and_summary_name_the_mistake(run):
    page = feedback(run[1], "wrong")
    assert "the errors were ignored" in page and "polyfit" not in page
    summary = (run[1] / "summary.html").read_text(encoding="utf-8")
    assert "<td>2</td><td>the errors were ignored</td><td>1.3</td>" in summary


def test_students_text_stays_text(run):
    rows, out = run
    assert rows["'=1+1"]["student_id"] == "'=2+2"
    assert (out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfname,student_id,score,")
    page = feedback(out, "markup")
    assert "&lt;b&gt;2" in page and "<b>2" not in page and "<img" not in page
    assert "alert" in for_marker(out, "markup") and "<script" not in for_marker(out, "markup")


@pytest.mark.parametrize("name", ["stripped", "duplicated", "reordered", "no_checks"])
def test_the_written_answer_reaches_the_marker(run, name):
    assert ANSWER[:-1] in for_marker(run[1], name)
