"""A small YAML writer for trees of dicts, lists and scalars.

PyYAML's own is too slow for thousands of files. Text stays plain only where no YAML 1.1 or 1.2 parser could take it
for something else: `on`, `010`, `1e3` and `44:38:39:00:00:11` are all quoted.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

# A word or words that start with a letter, or an IPv4 address or prefix.
_PLAIN = re.compile(r"[A-Za-z][\w./,-]*+(?: [\w./,-]++)*+|\d+\.\d+\.\d+\.\d+(/\d+)?", re.ASCII).fullmatch
_KEYWORDS = frozenset(["y", "n", "yes", "no", "on", "off", "true", "false", "null"])
_LONGEST_KEY = 1000  # parsers stop looking for a key's colon after 1,024 characters


def dump(tree: Mapping[Any, Any] | list[Any]) -> str:
    """The tree in block style, in its own order. Scalars are text, integers, booleans and None."""
    lines: list[str] = []
    if isinstance(tree, list):
        _sequence(tree, "", lines)
    else:
        _mapping(tree, "", lines)
    return "".join(lines) or f"{_scalar(tree)}\n"


def entries(tree: Mapping[Any, Any], indent: str) -> str:
    """Some of the keys of a mapping that stands at this depth. Such texts can be joined."""
    lines: list[str] = []
    _mapping(tree, indent, lines)
    return "".join(lines)


def _mapping(tree: Mapping[Any, Any], indent: str, lines: list[str]) -> None:
    deeper = indent + "  "
    for key, value in tree.items():
        name = _text(key) if type(key) is str else _scalar(key)
        if len(name) > _LONGEST_KEY:
            name = f"? {name}\n{indent}"
        if type(value) is str:
            lines.append(f"{indent}{name}: {_text(value)}\n")
        elif value and isinstance(value, dict):
            lines.append(f"{indent}{name}:\n")
            _mapping(value, deeper, lines)
        elif value and isinstance(value, list):
            lines.append(f"{indent}{name}:\n")
            _sequence(value, deeper, lines)
        else:
            lines.append(f"{indent}{name}: {_scalar(value)}\n")


def _sequence(items: list[Any], indent: str, lines: list[str]) -> None:
    deeper = indent + "  "
    for item in items:
        first = len(lines)
        if item and isinstance(item, dict):
            _mapping(item, deeper, lines)
        elif item and isinstance(item, list):
            _sequence(item, deeper, lines)
        else:
            lines.append(f"{deeper}{_scalar(item)}\n")
        lines[first] = f"{indent}- {lines[first][len(deeper) :]}"


def _scalar(value: object) -> str:
    if isinstance(value, dict):
        return "{}"
    if isinstance(value, list):
        return "[]"
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, int):
        return str(value).lower()  # bool too
    if value is None:
        return "null"
    raise TypeError(f"cannot write a {type(value).__name__} as YAML")


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    if _PLAIN(text) and text.lower() not in _KEYWORDS:
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    # Python's escapes are all YAML's too.
    return '"' + text.encode("unicode_escape").decode().replace('"', '\\"') + '"'
