"""The form in which each system gives its outline."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Path = tuple[str, ...]  # starts with the part: config_db, frr or nvue
Settings = frozenset[tuple[Path, str]]

IPV4 = re.compile(r"(?<![0-9])[0-9]+(?:\.[0-9]+){3}(?:/[0-9]+)?")  # each device's own, so an outline says ADDRESS


class Outline(NamedTuple):
    own: Settings  # of the switch as a whole
    ports: dict[str, Settings]
    prepared: frozenset[str] = frozenset()  # the ports that are given QoS of their own, whether shut or not


def leaves(tree: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if isinstance(tree, dict) and tree:
        for key, below in tree.items():
            yield from leaves(below, (*path, key))
    else:
        yield path, tree or "set"
