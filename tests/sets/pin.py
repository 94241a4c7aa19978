"""Record the data of a new set or edition, before it is handed out: python tests/sets/pin.py

What is recorded is never changed, since work that students have handed in depends on it.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
from harness import definition, student

from lsq_teach.checks import set_names

FILE = Path(__file__).with_name("pinned_editions.json")


def numbers(data):
    """Every value in a student's data, by its path."""
    for key, value in vars(data).items():
        if hasattr(value, "__dict__"):
            yield from ((f"{key}.{path}", v) for path, v in numbers(value))
        else:
            yield key, value


def fingerprint(value):
    values = [v if isinstance(v, str) else f"{v:z.10g}" for v in np.ravel(value).tolist()]
    return f"{values[0]} {hashlib.sha256(' '.join(values).encode()).hexdigest()[:8]}"


def record(name, edition):
    """A fingerprint of each value, for two ids."""
    students = [student(name, student_id, edition) for student_id in ("self-study", "Zoë 学生 42")]
    return {
        path: " ".join(fingerprint(dict(numbers(ps.data))[path]) for ps in students)
        for path, _ in numbers(students[0].data)
    }


def newest_editions():
    return [f"{name} {definition(name).edition}" for name in set_names()]


if __name__ == "__main__":
    pinned = json.loads(FILE.read_bytes())
    for case in newest_editions():
        name, edition = case.split()
        pinned.setdefault(case, record(name, int(edition)))
    FILE.write_text(json.dumps(pinned, indent=1) + "\n", encoding="utf-8", newline="\n")
