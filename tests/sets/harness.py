"""Runs the methods that students use, right and wrong, on the data of many ids.

A set's test file has a table with a `Routes` for each exercise, and one line:

    test_routes = routes_test("ps3", ROUTES)

A route is a function of the student's data, and returns what they would pass to the check.
"""

import os
from dataclasses import dataclass, field
from functools import cache, wraps

import numpy as np
import pytest

from lsq_teach.checks import DEFAULT_ID, ProblemSet
from lsq_teach.checks.compare import Unreadable
from lsq_teach.checks.definition import load
from lsq_teach.classroom.vetting import fault_in

IDS = [DEFAULT_ID, "ab123", "Zoë", *(str(20270000 + n) for n in range(197))]
MORE_IDS = [*IDS, *(f"id{n}" for n in range(300))]  # for the margins of the known mistakes
EVERY_ID = bool(os.environ.get("LSQ_TEACH_EVERY_ID"))  # for the slow routes too
definition = cache(load)


@dataclass(frozen=True)
class Routes:
    """Each table has a label for a key, and a route or a list of routes for a value."""

    valid: dict  # always right
    named: dict = field(default_factory=dict)  # never right; the key is a Mistake, or its name
    wrong: dict = field(default_factory=dict)  # never right, and not put down to rounding
    ids: int = len(IDS)  # fewer will do if the ids change nothing that matters


@cache
def student(name, student_id, edition=None):
    """The set as this id gets it, by default in the newest edition. Do not change its data."""
    return ProblemSet(definition(name), student_id, edition=edition or definition(name).edition)


def function(answer):
    """The route of a student whose answer is this function, whatever their data."""
    return lambda d: answer


def once(helper):
    """Makes a costly `helper(d, *options)` that several routes share run once for an id."""
    results = {}

    @wraps(helper)
    def remembered(d, *options, **keywords):
        key = id(d), options, tuple(keywords.items())
        if key not in results:
            results[key] = d, helper(d, *options, **keywords)  # keeping d keeps its id unique
        return results[key][1]

    return remembered


def slow(route, ids=20):
    """A route that is run on the first few ids only."""
    return _Slow(route, ids)


@dataclass
class _Slow:
    route: object
    ids: int

    def __call__(self, d):
        return self.route(d)


def _fault(ps, name, kind, label, answer):
    try:
        is_right = answer is not None and ps.distance(name, answer) <= 1
    except Unreadable:
        is_right = False
    if is_right != (kind == "valid"):
        return "called right" if is_right else "refused"
    if kind == "named" and not ps.mistakes_in(name, answer, only=label):
        return "not named"
    if (
        kind == "wrong"
        and ps.student_id in IDS[:3]
        and "rounded too" in ps.judge(name, answer).message
    ):
        return "put down to rounding"
    return None


def failures(set_name, name, routes, edition=None):
    """A line for each route that gets the wrong verdict, with how often it does."""
    lines = []
    for kind in ("valid", "named", "wrong"):
        for key, ways in getattr(routes, kind).items():
            label = getattr(key, "name", key)
            for route in ways if isinstance(ways, list) else [ways]:
                few = min(routes.ids, getattr(route, "ids", routes.ids))
                ids = IDS if EVERY_ID else IDS[:few]
                found = []
                for student_id in ids:
                    ps = student(set_name, student_id, edition)
                    with np.errstate(all="ignore"):
                        answer = ps.collect(name, route(ps.data))
                    if fault := _fault(ps, name, kind, label, answer):
                        found.append(f"{fault}, as for {student_id}: {ps.judge(name, answer)}")
                lines += [f"{kind} {label!r}, {len(found)} of {len(ids)}: {f}" for f in found[:1]]
    return lines


def routes_test(set_name, table, edition=None):
    """A test for each exercise. In the newest edition, the table must cover every known mistake."""
    questions = definition(set_name).questions

    @pytest.mark.parametrize("name", table if edition else questions | table)
    def test(name):
        routes = table[name]
        problems = failures(set_name, name, routes, edition)
        if edition is None:
            faults = ((i, fault_in(student(set_name, i), name)) for i in MORE_IDS)
            problems += [f"for {i}, {fault}" for i, fault in faults if fault][:1]
            known = {mistake.name for mistake in questions[name].mistakes}
            tried = {getattr(key, "name", key) for key in routes.named}
            problems += [f"no route makes the mistake {mistake!r}" for mistake in known - tried]
        assert routes.valid and not problems, "\n".join(problems)

    return test
