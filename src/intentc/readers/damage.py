"""What makes a file of any kind unreadable, for intentc and for the device."""

import re

from intentc.facts.source import Flaw, Spot
from intentc.readers import files

_CONFLICT = re.compile(rb"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


def damage_of(path: str, content: bytes) -> Flaw | None:
    if len(content) > files.size_limit(path):
        message = f"the file is larger than the limit of {files.size_limit(path) >> 20} MiB"
        return Flaw("unreadable", message, "check that this is the right file", Spot(path))
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return Flaw("unreadable", "the file is UTF-16, which devices cannot read", "save it as UTF-8", Spot(path, 1))
    if b"\0" in content:
        return Flaw("unreadable", "the file is binary, not text", "restore it, or save it as UTF-8 text", Spot(path))
    if not content or content.isspace():
        return Flaw("unreadable", "the file is empty", "restore it, or remove it", Spot(path))
    if (b"<" in content or b">" in content) and (marker := _conflict(content)):
        hint = "keep one side, and remove the lines of <, = and >"
        return Flaw("unreadable", "the file holds an unresolved merge conflict", hint, Spot(path, marker))
    try:
        if not content.isascii():
            content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        return Flaw("unreadable", "the file is not UTF-8", "save it as UTF-8", Spot(path, line))
    return None


def _conflict(content: bytes) -> int | None:
    """The line of the first marker."""
    found = _CONFLICT.search(content) if b"<<<<<<<" in content or b">>>>>>>" in content else None
    return content.count(b"\n", 0, found.start()) + 1 if found else None
