"""Everything that the files say."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Literal, NamedTuple

from intentc.facts.host import Host
from intentc.facts.kubernetes import KubernetesFile
from intentc.facts.source import Flaw, Source
from intentc.facts.switch import Switch


class Link(NamedTuple):
    """A cable, as one file tells it. Its ends need not be among the devices that were read."""

    a: str
    a_port: str
    b: str
    b_port: str
    line: int | None = None
    speed: int | None = None  # Gb/s
    length: float | None = None  # metres
    plane: int | None = None
    rail: int | None = None

    @classmethod
    def each(cls, rows: Iterable[tuple[object, ...]]) -> Iterator["Link"]:
        """Links from rows that have every field. It is `_make` without a call into Python for each."""
        return map(tuple.__new__, repeat(cls), rows)


@dataclass(slots=True, eq=False)
class LinkFile:
    source: Source
    kind: Literal["cabling", "ptm", "lldp"]
    links: list[Link] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Network:
    switches: dict[str, Switch] = field(default_factory=dict)
    hosts: dict[str, Host] = field(default_factory=dict)
    link_files: list[LinkFile] = field(default_factory=list)
    kubernetes: list[KubernetesFile] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)  # of files that belong to no device
    sources: dict[str, Source] = field(default_factory=dict)  # every file that was recognised, by path

    def device(self, name: str) -> Host | Switch | None:
        return self.switches.get(name) or self.hosts.get(name)
