"""Count the course's exercises and mistakes, and list those with one answer for every student."""

from lsq_teach.checks import Function, ProblemSet, set_names
from lsq_teach.checks.definition import load
from lsq_teach.classroom.vetting import is_personal

personal, functions, shared, written, mistakes = [], [], [], [], []
for definition in map(load, set_names()):
    sets = [ProblemSet(definition, n, edition=definition.edition) for n in range(20)]
    written += definition.written
    for name, question in definition.questions.items():
        others = functions if isinstance(question, Function) else shared
        (personal if is_personal(sets, name) else others).append(f"{definition.name} {name}")
        mistakes += [mistake.name for mistake in question.mistakes]

print(f"{len(personal + functions + shared)} checked exercises and {len(written)} written ones")
print(f"{len(set(mistakes))} different mistakes, recognised in {len(mistakes)} places")
print(f"{len(personal)} have a personal answer")
print(f"{len(functions)} ask for a function: {', '.join(functions)}")
print(f"{len(shared)} have one answer for all: {', '.join(shared)}")
