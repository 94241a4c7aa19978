"""Finding what is wrong with a set's questions, on the data of one id."""

from contextlib import suppress

from ..checks import Function, Number, ProblemSet
from ..checks.compare import Unreadable, side_by_side

MARGIN = 2  # tolerances, which leaves room for a mistake that is also rounded


def fault_in(ps: ProblemSet, name: str) -> str:
    """Why a question cannot tell right from wrong on these data, or "" if it can."""
    question, right = ps.questions[name], ps.worked(name)
    if isinstance(question, Function) and not ps.trials(name):
        return "trials must return a list of tuples of arguments, with at least one in it"
    try:
        if isinstance(question, Number) and len(question.tolerances) > 1:
            for result in right.get("results", [right]):
                if len(side_by_side(result, result)[0]) != len(question.tolerances):
                    return "within must list one tolerance for each number of the answer"
        for method in (question.right, *question.also):
            question.distance(ps.worked(name, method), right)
    except (Unreadable, KeyError, TypeError, AttributeError):
        return f"a {type(question).__name__} cannot have the right answer {right!r:.200}"
    if isinstance(question, Number) and not isinstance(question, Function):
        wanted = side_by_side(right, right)[1]
        exact = [not tolerance.size for tolerance in question.tolerances]
        if (exact * abs(wanted - wanted.round()) > 1e-9).any():
            return "within=0 is for whole numbers, and the right answer is not one"
    for mistake, method in question.wrong_methods:
        wrong = ps.worked(name, method)
        if wrong is None or not all(wrong.get("results", [wrong])):
            return f'the mistake "{mistake.name}" returns nothing'
        with suppress(Unreadable):  # another form is far enough
            if ps.distance(name, wrong) <= MARGIN:
                return (
                    f'the mistake "{mistake.name}" comes within {MARGIN} tolerances of the right '
                    "answer. Tighten the tolerance, or change the data so that it matters more"
                )
    return ""
