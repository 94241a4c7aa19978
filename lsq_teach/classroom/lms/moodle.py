"""Moodle: NAME_NUMBER_assignsubmission_file/FILE. A blind or a group's NAME looks no different."""

import re
from collections import Counter
from collections.abc import Collection

from .claim import Claim

LAYOUT = re.compile(
    r"(?:^|/)(?P<person>(?P<name>[^/]*?)(?:_(?P<number>\d+))?)"
    r"_assignsubmission_(?:file|onlinetext)(?P<old>_(?=/))?[_/](?P<file>.+)"
)


def claims(paths: Collection[str]) -> dict[str, Claim]:
    """The default group has no number, so its name stands in."""
    matches = {path: found for path in paths if (found := LAYOUT.search(path))}
    labels = {(found["number"], found["name"]) for found in matches.values()}
    bearers = Counter(name for _, name in labels)
    # Blind marking calls everyone "Participant", in some language: one word, and a common one.
    real: dict[str, str] = {}
    for number, name in sorted(labels, key=lambda x: (" " not in x[1], bearers[x[1]], x[1])):
        real.setdefault(number, name)
    return {
        path: Claim(
            "Moodle",
            found["number"] or found["name"],
            found["name"],
            found["file"],
            feedback=f"{found['person']}_assignsubmission_file{found['old'] or ''}/feedback.html",
            blind=found["name"] != real[found["number"]],
        )
        for path, found in matches.items()
    }
