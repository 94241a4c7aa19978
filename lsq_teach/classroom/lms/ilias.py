"""ILIAS: ASSIGNMENT/Submissions/[Team N/]LASTNAME_FIRSTNAME_LOGIN_USER/FILE, in any language."""

import re
from collections.abc import Collection

from .claim import Claim

LAYOUT = re.compile(
    r"(?:^|/)(?P<folder>[^/]+)/(?:(?P<team>Team \d+)/)?"
    r"(?P<last>[^/_]+)_(?P<first>[^/_]+)_[^/]+_(?P<number>[1-9]\d*)/(?P<file>.+)"
)


def claims(paths: Collection[str]) -> dict[str, Claim]:
    """In a team, each member who uploaded something has a folder, and so a row."""
    return {
        path: Claim(
            "ILIAS",
            found["number"],
            f"{found['first']} {found['last']}" + (f" ({found['team']})" if found["team"] else ""),
            found["file"],
            certain=found["folder"] in ("Abgaben", "Submissions"),
        )
        for path in paths
        if (found := LAYOUT.search(path))
    }
