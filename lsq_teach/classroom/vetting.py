"""Finding what is wrong with a question file, by trying it on many ids."""

import json
from contextlib import suppress

from ..checks import Function, Number, ProblemSet
from ..checks.compare import Unreadable, side_by_side
from ..checks.definition import Definition, SetError, blaming

MARGIN = 2  # tolerances, which leaves room for a mistake that is also rounded


def fault_in_answer(ps: ProblemSet, name: str) -> str:
    """Why a question's right answer cannot be used on these data, or "" if it can."""
    question = ps.questions[name]
    for method in (question.right, *question.also):
        answer = ps.worked(name, method)
        try:
            if isinstance(question, Number):
                for result in answer["results"] if isinstance(question, Function) else [answer]:
                    wanted = side_by_side(result, result)[1]
                    exact = [not tolerance.size for tolerance in question.tolerances]
                    if len(exact) not in (1, len(wanted)):
                        return "within must list one tolerance for each number of the answer"
                    if (exact * abs(wanted - wanted.round()) > 1e-9).any():
                        return "within=0 is for whole numbers, and the right answer is not one"
            question.distance(answer, ps.worked(name))
        except (Unreadable, KeyError, TypeError, AttributeError):
            found = next(iter(answer.values())) if answer else None
            return f"a {type(question).__name__} cannot have the right answer {found!r:.200}"
    return ""


def fault_in(ps: ProblemSet, name: str) -> str:
    """Why a question cannot tell right from wrong on these data, or "" if it can."""
    if fault := fault_in_answer(ps, name):
        return fault
    for mistake, method in ps.questions[name].wrong_methods:
        wrong = ps.worked(name, method)
        if wrong is None or not all(wrong.get("results", [wrong])):
            return f'the mistake "{mistake.name}" returns nothing'
        with suppress(Unreadable):  # another form is far enough
            if ps.distance(name, wrong) <= MARGIN:
                return (
                    f'the mistake "{mistake.name}" comes within {MARGIN} tolerances of the right '
                    "answer. Tighten the tolerance, or draw the data again until the two are apart"
                )
    return ""


def _check_repeatable(definition: Definition, ps: ProblemSet) -> None:
    """The grader must find the answers that the student's check did, in any order of asking."""
    again = ProblemSet(definition, ps.student_id, edition=ps.edition)
    for name, question in again.questions.items():
        for _, method in question.wrong_methods:
            again.worked(name, method)
    for name in reversed(again.questions):
        with blaming(definition.file, name, "when it is worked twice"):
            if again.worked(name) != ps.worked(name):
                raise ValueError(
                    "its answer changes. Take random numbers from `stream`, or from a generator "
                    "with a fixed seed made inside the function, and change no entry of `d`."
                )


def vet(definition: Definition, ids: list[str]) -> list[str]:
    """Raise a SetError for the first faulty question. Return those with one answer for all."""
    sets = [ProblemSet(definition, student, edition=definition.edition) for student in ids]
    for name in definition.questions:
        faults = [(ps.student_id, fault) for ps in sets if (fault := fault_in(ps, name))]
        for student, fault in faults[:1]:
            count = f"for {len(faults)} of {len(ids)} ids, such as {student!r}"
            raise SetError(f"{definition.file.name}, question {name}, {count}: {fault}.")
    for ps in sets[:20]:  # two stray draws can agree by chance, once they are rounded
        _check_repeatable(definition, ps)
    return [name for name in definition.questions if not is_personal(sets, name)]


def is_personal(sets: list[ProblemSet], name: str) -> bool:
    """Whether a copied answer can be wrong. A function that is right is right for everyone."""
    answers = {json.dumps(ps.worked(name)) for ps in sets}
    return len(answers) > 1 and not isinstance(sets[0].questions[name], Function)
