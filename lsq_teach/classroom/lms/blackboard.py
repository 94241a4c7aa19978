"""Blackboard: ASSIGNMENT_USERNAME_attempt_DATE_FILE, and a receipt that ends in DATE.txt."""

import os
import re
from collections.abc import Collection

from .claim import Claim

LAYOUT = re.compile(r"(?:^|/)(?P<who>[^/]+?)_attempt_\d{4}(?:-\d\d){2,5}(?:_(?P<file>.+)|\.txt)$")


def claims(paths: Collection[str]) -> dict[str, Claim]:
    """Both names may hold underscores. The assignment's is the start that all the files share."""
    matches = {path: found for path in paths if (found := LAYOUT.search(path))}
    assignment = os.path.commonprefix([found["who"] for found in matches.values()])  # noqa: RUF071
    start = assignment.rfind("_") + 1
    return {
        path: Claim("Blackboard", found["who"][start:], found["who"][start:], found["file"] or "")
        for path, found in matches.items()
    }
