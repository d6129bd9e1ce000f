"""A file name for each group, whatever its users called it."""

import re
from hashlib import sha256

_LONGEST = 60
# No capitals, since many file systems do not tell them apart; and none of the names that Windows keeps for devices.
_SAFE = re.compile(rf"(?!(?:con|prn|aux|nul|com\d|lpt\d)\Z)[a-z0-9][a-z0-9_-]{{,{_LONGEST}}}")


def file_name(group: str) -> str:
    """Return the group's own name if that is safe everywhere, and otherwise a likeness of it with a digest."""
    if _SAFE.fullmatch(group):
        return group
    likeness = "-".join(re.findall(r"[a-z0-9]+", group.lower()))[:_LONGEST] or "group"
    return f"{likeness}~{sha256(group.encode()).hexdigest()[:16]}"
