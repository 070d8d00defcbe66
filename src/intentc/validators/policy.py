"""A team's choices for `check`: rules to run or ignore, and the fabrics that its devices form."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

from intentc.facts.expected import Scope
from intentc.facts.host import Host
from intentc.facts.network import Network
from intentc.facts.switch import Switch
from intentc.validators.findings import Finding

CONFIG_FILE = ".intentc.yaml"


class Ignored(NamedTuple):
    rule: str  # or a family
    devices: tuple[str, ...] = ()  # patterns; none means everywhere


class Assignment(NamedTuple):
    name: str
    devices: tuple[str, ...]
    intent: Path | None = None
    dscp: int | None = None
    rail_only: bool | None = None


@dataclass(frozen=True, slots=True)
class Policy:
    select: tuple[str, ...] = ()  # rules and families; none means all
    ignore: tuple[Ignored, ...] = ()
    fabrics: tuple[Assignment, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    nccl_version: str | None = None
    baseline: Path | None = None
    house_rules: Path | None = None

    def runs(self, rule: str) -> bool:
        selected = not self.select or any(_is(rule, name) for name in self.select)
        return selected and not any(_is(rule, each.rule) and not each.devices for each in self.ignore)

    def ignores(self, finding: Finding) -> bool:
        patterns = tuple(pattern for each in self.ignore if _is(finding.rule, each.rule) for pattern in each.devices)
        if not patterns or not finding.device:
            return False
        whole, ports = _matches(patterns, finding.device, finding.ports)
        return whole or (bool(ports) and len(ports) == len(finding.ports))

    def split(self, network: Network) -> Iterator[tuple[Assignment | None, Network, Scope]]:
        """Each fabric that has devices, then the devices that none claims."""
        if not self.fabrics and not self.out_of_scope:
            yield None, network, Scope()
            return
        devices: dict[str, Host | Switch] = {**network.switches, **network.hosts}
        ports = {name: tuple(each.ports if isinstance(each, Switch) else each.nics) for name, each in devices.items()}
        banned = {name: _matches(self.out_of_scope, name, ports[name]) for name in devices}
        inside = [name for name in devices if not banned[name][0]]
        # Links may name devices whose files were not given, and patterns put those outside as well.
        named = {end for file in network.link_files for link in file.links for end in (link.a, link.b)}
        unread = {name for name in named - set(devices) if _matches(self.out_of_scope, name, ())[0]}
        unclaimed, first = set(inside), True
        for fabric in (*self.fabrics, None):
            members: dict[str, frozenset[str]] = {}  # each with its excluded ports
            for name in inside:
                whole, own = _matches(fabric.devices, name, ports[name]) if fabric else (name in unclaimed, frozenset())
                if whole or own:
                    members[name] = banned[name][1] | (frozenset() if whole else frozenset(ports[name]) - own)
            unclaimed -= set(members)
            if not members and (fabric or not first):
                continue
            scope = Scope(
                assigned=frozenset(members if fabric else ()),
                outside=frozenset(devices.keys() - members.keys() | unread),
                excluded_ports={name: excluded for name, excluded in members.items() if excluded},
            )
            part = replace(
                network,
                switches={name: each for name, each in network.switches.items() if name in members},
                hosts={name: each for name, each in network.hosts.items() if name in members},
            )
            first = False
            yield fabric, part, scope


def _is(rule: str, name: str) -> bool:
    return name in (rule, rule.partition("/")[0])


@cache
def _glob(pattern: str) -> Callable[[str], object]:
    return re.compile(translate(pattern), re.IGNORECASE).match


def _matches(patterns: tuple[str, ...], device: str, ports: tuple[str, ...]) -> tuple[bool, frozenset[str]]:
    """Whether a pattern takes the whole device, and the ports that device:port patterns take."""
    own = [port for name, _, port in (pattern.partition(":") for pattern in patterns) if _glob(name)(device)]
    return "" in own, frozenset(port for port in ports if any(_glob(pattern)(port) for pattern in own))
