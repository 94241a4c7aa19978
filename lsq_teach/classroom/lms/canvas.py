"""Canvas: NAME_[LATE_]USER_UPLOAD_FILE, or [LATE_]anon_CODE_UPLOAD_FILE when anonymous."""

import re
from collections.abc import Collection
from dataclasses import replace

from .claim import Claim

_WORK = r"_(?:(?P<upload>[1-9]\d*)_(?P<file>[^/]+(?:\.zip/.+)?)|(?:text|link)\.html)$"
ANONYMOUS = re.compile(r"(?:^|/)(?P<late>LATE_)?(?P<name>anon)_(?P<number>[A-Za-z\d]+)" + _WORK)
NAMED = re.compile(
    r"(?:^|/)(?P<name>(?:group|team)_\d+|[^/ ]+?)_(?P<late>LATE_|late_)?"
    r"(?!20\d\d_\d\d?_)(?P<number>[1-9]\d*)" + _WORK  # a year and a month are no user and upload
)


def claims(paths: Collection[str]) -> dict[str, Claim]:
    """An upload keeps its number when names are revealed, which tells whose an anonymous one is."""
    found = {}
    for path in paths:
        if match := ANONYMOUS.search(path) or NAMED.search(path):
            name, number, upload = match["name"], match["number"], match["upload"] or ""
            blind = match.re is ANONYMOUS
            found[path] = Claim(
                "Canvas",
                f"anon_{number}" if blind else number,
                f"anon_{number}" if blind else name,
                match["file"] or "",
                feedback=f"{name}_{number}_{upload}_feedback.html" if upload else "",
                blind=blind,
                late=bool(match["late"]),
                certain=blind or name.startswith(("group", "team")),
                upload=upload,
            )
    named = {c.upload: c for c in sorted(found.values()) if c.upload and not c.blind}
    revealed = {
        c.number: named[c.upload].number
        for c in sorted(found.values())
        if c.blind and c.upload in named
    }
    return {path: replace(c, number=revealed.get(c.number, c.number)) for path, c in found.items()}
