"""Brightspace: USER-FOLDER - NAME - DATE/FILE, with an index.html beside the folders."""

import re
from collections.abc import Collection

from .claim import Claim

LAYOUT = re.compile(
    r"(?:^|/)(?P<number>\d+)-\d+ - (?P<name>[^/]+?) ?- [^/-]*\d{4}[^/]*?(?:/| - )(?P<file>.+)"
)


def claims(paths: Collection[str]) -> dict[str, Claim]:
    """The index is claimed for nobody."""
    found = {}
    for path in paths:
        if match := LAYOUT.search(path):
            found[path] = Claim("Brightspace", match["number"], match["name"], match["file"])
            index = path[: match.start("number")] + "index.html"
            if index in paths:
                found[index] = Claim("Brightspace", "", "")
    return found
