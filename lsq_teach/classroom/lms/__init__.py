"""The layouts of learning systems' downloads. Each file here has `claims(paths)`."""

from collections.abc import Collection

from . import blackboard, brightspace, canvas, ilias, moodle
from .claim import Claim

__all__ = ["Claim", "claims"]


def claims(paths: Collection[str]) -> dict[str, Claim]:
    """Whose each path is, where a system's layout says so.

    The outermost match counts, since a student chooses the names inside their own hand-in.
    """
    found: dict[str, Claim] = {}
    for system in (moodle, blackboard, brightspace, canvas, ilias):
        for path, claim in system.claims(paths).items():
            if path not in found or len(claim.file) > len(found[path].file):
                found[path] = claim
    return found
