"""Netplan files. Flaws cover what netplan rejects, and what it passes but gets wrong."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from operator import or_
from typing import Any

from intentc.errors import suggest
from intentc.facts.host import MAIN_TABLE, Host, Nic, Recipe, Route, Rule, Step
from intentc.facts.source import Flaw, FlawKind, Severity, Source, Spot, nearest
from intentc.ipv4 import Prefix, address, dotted
from intentc.readers import yamltree
from intentc.readers.host.inventory import MAX_NETDEV
from intentc.readers.host.iproute import prefix
from intentc.readers.host.netplan_keys import BOOLEANS, FLAGS, KEYS, OPTIONS, ROUTE_KEYS, RULE_KEYS, SECTIONS, WORDS
from intentc.readers.host.notes import decimal
from intentc.readers.yamltree import Path

_MAX_MTU = 65535
# An address without its first number. A pattern that starts with a literal is several times as fast to search for.
_TAIL = re.compile(rb"(\.[0-9]++\.[0-9]++\.[0-9]++)")


@dataclass(slots=True)
class _Entry:
    name: str
    path: Path
    mtu: int | None = None
    static: bool = True
    up: bool | None = None
    addresses: list[Prefix] = field(default_factory=list)
    addresses6: tuple[str, ...] = ()
    on_link: list[int] = field(default_factory=list)
    routes: list[tuple[Route, Path]] = field(default_factory=list)
    rules: list[tuple[Rule, Path]] = field(default_factory=list)


@lru_cache(maxsize=256)
def _recipe(steps: tuple[tuple[tuple[str | None, str], Step], ...]) -> Recipe:
    return Recipe("netplan file", "netplan", None, dict(steps))


class _File:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.entries: list[_Entry] = []
        self.steps: dict[tuple[str | None, str], Step] = {}
        self.recipe = _recipe(())
        self.lines: dict[Path, int] | None = None
        tree, self.flaws = yamltree.load(source)
        self.broken = not (isinstance(tree, dict) and isinstance(tree.get("network"), dict))
        if self.broken and tree is not None:
            self.flaw("unreadable", "the file has no settings under `network`", "restore it", ())
        if self.broken:
            return
        network = self._mapping(self._mapping(tree, (), "network")["network"], ("network",), SECTIONS)
        self._renderer(network, ("network",))
        if network.get("version", "2") != "2":
            self.flaw("bad-value", "netplan reads only version 2", "write version: 2", ("network", "version"))
        for section, allowed in KEYS.items():
            entries = self._mapping(network.get(section), ("network", section))
            inherited = {"renderer": entries.get("renderer") or network.get("renderer")}
            for name in [name for name in entries if name != "renderer"]:
                path = ("network", section, name)
                keys = self._mapping(entries[name], path, allowed)
                self._entry(name, keys, path)
                self._options(self.entries[-1].name, inherited | keys)
        self.recipe = _recipe(tuple(self.steps.items()))

    def _options(self, name: str, keys: dict[str, Any]) -> None:
        for key in sorted(OPTIONS.keys() & keys.keys()):
            value = _normal(key, keys[key])
            text = f"[{', '.join(sorted(value))}]" if isinstance(value, dict) else value
            if text and text != OPTIONS[key]:
                self.steps[name, key] = Step(text, None)

    def spot(self, path: Path) -> Spot:
        self.lines = self.lines or yamltree.lines(self.source)
        return Spot(self.source.path, nearest(self.lines, path))

    def flaw(self, kind: FlawKind, message: str, hint: str, path: Path, severity: Severity = "error") -> None:
        self.flaws.append(Flaw(kind, message, hint, self.spot(path), severity))

    def _refuse(self, path: Path, wanted: str) -> None:
        key = next(part for part in reversed(path) if isinstance(part, str))
        self.flaw("bad-value", f"netplan rejects this value of {key}, and with it the file", f"give {wanted}", path)
        self.broken = True

    def _mapping(self, value: Any, path: Path, keys: str | None = None) -> dict[str, Any]:
        if not isinstance(value, dict):
            if value is not None:
                self._refuse(path, "keys with their values")
            return {}
        for key in sorted(value.keys() - (keys or "").split()) if keys else ():
            self.flaw(
                "unknown-key", f"netplan has no key {key[:40]} here", suggest(key, (keys or "").split()), (*path, key)
            )
            self.broken = True
        return value

    def _items(self, keys: dict[str, Any], key: str, path: Path) -> list[tuple[Any, Path]]:
        if isinstance(value := keys.get(key) or [], list):
            return [(item, (*path, key, index)) for index, item in enumerate(value)]
        self._refuse((*path, key), "a list")
        return []

    def _number(self, keys: dict[str, Any], key: str, path: Path) -> int | None:
        number = decimal(str(keys.get(key)))
        if keys.get(key) is not None and (number is None or number >> 32):
            self._refuse((*path, key), "a whole number")
        return number

    def _flag(self, keys: dict[str, Any], key: str, path: Path) -> bool:
        flag = BOOLEANS.get(str(keys.get(key) or "false").lower())
        if flag is None:
            self._refuse((*path, key), "true or false")
        return bool(flag)

    def _prefix(self, value: Any, path: Path) -> Prefix | None:
        """None also for IPv6, which no rule judges."""
        found = prefix(str(value)) if value != "all" else None
        if not found and not re.fullmatch(r"[0-9a-fA-F]*:[0-9a-fA-F:.]+(?:/\d+)?", str(value)):
            self._refuse(path, "an IP address")
        return found

    def _words(self, keys: dict[str, Any], path: Path) -> None:
        for key in sorted(WORDS.keys() & keys.keys()):
            if str(keys[key]).lower() not in WORDS[key]:
                self._refuse((*path, key), f"one of {', '.join(WORDS[key])}")

    def _renderer(self, keys: dict[str, Any], path: Path) -> None:
        if keys.get("renderer") not in (None, "networkd", "NetworkManager", "sriov"):
            self._refuse((*path, "renderer"), "networkd or NetworkManager")

    def _entry(self, name: str, keys: dict[str, Any], path: Path) -> None:
        match = self._mapping(keys.get("match"), (*path, "match"), "name macaddress driver")
        matched = str(match.get("name", "*"))
        name = str(keys.get("set-name") or (name if re.search(r"[*?[]", matched) else matched))
        entry = _Entry(name, path, self._number(keys, "mtu", path))
        self.entries.append(entry)
        self._renderer(keys, path)
        self._words(keys, path)
        flags = {key for key in FLAGS if key in keys and self._flag(keys, key, path)}
        entry.static, entry.up = "dhcp4" not in flags, False if keys.get("activation-mode") == "off" else None
        if len(name) > MAX_NETDEV and (not match or "set-name" in keys):
            message = f"no interface can be called {name[:40]}, which is longer than {MAX_NETDEV} characters"
            self.flaw("misread", message, "shorten the name", path)
        if entry.mtu and not 68 <= entry.mtu <= _MAX_MTU:
            self.flaw("misread", f"no NIC takes an MTU of {entry.mtu}", "give one such as 9000", (*path, "mtu"))
            entry.mtu = None
        for family, at in self._items(keys, "link-local", path):
            if str(family).lower() not in ("ipv4", "ipv6"):
                self._refuse(at, "ipv4 or ipv6")
        for item, at in self._items(keys, "addresses", path):
            self._address(entry, str(next(iter(item), "") if isinstance(item, dict) else item), at)
        if keys.get("gateway4"):
            self._route(entry, {"to": "default", "via": keys["gateway4"]}, (*path, "gateway4"))
        for item, at in self._items(keys, "routes", path):
            self._route(entry, self._mapping(item, at, ROUTE_KEYS), at)
        for item, at in self._items(keys, "routing-policy", path):
            self._rule(entry, self._mapping(item, at, RULE_KEYS), at)

    def _address(self, entry: _Entry, text: str, path: Path) -> None:
        if "/" not in text or text.endswith("/0"):
            self._refuse(path, "an address with its prefix length")
        elif found := self._prefix(text, path):
            entry.addresses.append(found)
        elif ":" in text and not text.lower().startswith("fe80"):
            entry.addresses6 += (text,)

    def _route(self, entry: _Entry, keys: dict[str, Any], path: Path) -> None:
        metric, table = self._number(keys, "metric", path), self._number(keys, "table", path)
        self._words(keys, path)
        on_link, unicast = self._flag(keys, "on-link", path), keys.get("type", "unicast") == "unicast"
        if not keys.get("to") or (unicast and keys.get("scope") == "global" and not keys.get("via")):
            self.flaw("missing-setting", "netplan rejects a route without `to` and `via`", "add the missing one", path)
            self.broken = True
            return
        to = self._prefix(keys["to"], (*path, "to"))
        via = self._prefix(keys["via"], (*path, "via")) if keys.get("via") else None
        if to and unicast and (via or not keys.get("via")):
            route = Route(to, via.address if via else None, entry.name, metric or 0, table or MAIN_TABLE)
            entry.routes.append((route, path))
            entry.on_link += [via.address] if via and on_link else []

    def _rule(self, entry: _Entry, keys: dict[str, Any], path: Path) -> None:
        table, priority = self._number(keys, "table", path), self._number(keys, "priority", path)
        source, to = (self._prefix(keys[key], (*path, key)) if keys.get(key) else None for key in ("from", "to"))
        if not (keys.get("from") or keys.get("to")):
            self.flaw("missing-setting", "netplan rejects a rule without `from` or `to`", "add `from`", path)
            self.broken = True
        elif (source or to) and not keys.keys() & {"mark", "type-of-service"}:
            entry.rules.append((Rule(source, table or MAIN_TABLE, priority, to), path))


@lru_cache(maxsize=64)
def _form(texts: tuple[bytes, ...]) -> tuple[_File, list[int]] | None:
    """A file with its addresses numbered from 1. Hosts' files differ only in these, so one parse serves them all.

    Each text but the last ends in the first number of an address. Those numbers come back too.
    """
    numbered: list[bytes] = []
    heads = []
    for number, text in enumerate(texts[:-1], 1):
        before = text.rstrip(b"0123456789")
        if (head := address(f"{text[len(before) :].decode()}.0.0.0")) is None:
            return None
        numbered += before, dotted(number).encode()
        heads.append(head)
    file = _File(Source.of("", b"".join(numbered) + texts[-1]))
    return None if file.flaws else (file, heads)


@lru_cache(maxsize=1024)  # hosts repeat each other's prefixes, and each its own gateways
def _tail(text: bytes) -> int | None:
    return address(f"0{text.decode()}")


def _parsed(source: Source) -> tuple[_File, list[int] | None]:
    """The file or its form, and for a form the addresses that its numbers stand for."""
    pieces = _TAIL.split(source.content)
    tails = list(map(_tail, pieces[1::2]))
    if None not in tails and (form := _form(tuple(pieces[::2]))):
        return form[0], [0, *map(or_, form[1], tails)]
    return _File(source), None


def attach(host: Host, source: Source) -> list[str]:
    """Adds to what earlier files said, as netplan does, and returns the interfaces' names."""
    file, values = _parsed(source)
    host.flaws += file.flaws
    host.broken |= file.broken
    earlier = host.recipes[0].steps if host.recipes else None
    host.recipes = (_recipe(tuple((earlier | file.steps).items())) if earlier else file.recipe,)
    real = values.__getitem__ if values else int
    routes, rules = host.routes, host.rules = host.routes or [], host.rules or []
    for entry in file.entries:
        nic = host.nics.get(entry.name) or host.nics.setdefault(entry.name, Nic(entry.name, addressing_known=True))
        nic.addresses += tuple([Prefix(real(number), length) for number, length in entry.addresses])
        nic.addresses6 += entry.addresses6
        nic.mtu, nic.up, nic.addressing_known = entry.mtu or nic.mtu, entry.up, nic.addressing_known and entry.static
        if entry.on_link:
            nic.on_link += tuple(map(real, entry.on_link))
        for ((number, length), via, name, metric, table), path in entry.routes:
            to = _network(real(number), length)
            if to.address != real(number):
                message = f"the route to {Prefix(real(number), length)} has host bits set"
                host.flaws.append(Flaw("misread", message, f"write {to}", _spot(source, path), "warning"))
            routes.append(Route(to, via and real(via), name, metric, table))
        for (start, table, priority, end), _ in entry.rules:
            start, end = start and Prefix(real(start[0]), start[1]), end and Prefix(real(end[0]), end[1])
            rules.append(Rule(start, table, priority, end))
    return [entry.name for entry in file.entries]


@lru_cache(maxsize=1024)
def _network(number: int, length: int) -> Prefix:
    return Prefix(number, length).network()


@lru_cache(maxsize=8)
def _real(source: Source) -> _File:
    return _File(source)


def _spot(source: Source, path: Path) -> Spot:
    return _real(source).spot(path)


def locate(source: Source, aspect: str, port: str | None, key: Any, exact: bool) -> Spot | None:
    keys = {"nic": (), "address": ("addresses",), "mtu": ("mtu",), "route": ("routes",), "rule": ("routing-policy",)}
    if aspect not in keys:
        return None
    for entry in _real(source).entries:
        for found, path in (*entry.routes, *entry.rules):
            if found == key:
                return _spot(source, path)
        if entry.name == port and not (exact and key):
            return _spot(source, entry.path + keys[aspect])
    return None if exact else Spot(source.path)


def locate_option(source: Source, port: str | None, key: str) -> Spot | None:
    return next((_spot(source, (*entry.path, key)) for entry in _real(source).entries if entry.name == port), None)


def tree(sources: list[Source]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for source in sources:
        found = _normal("", yamltree.load(source)[0])
        _merge(merged, found if isinstance(found, dict) else {})
    return merged


def _merge(into: dict[str, Any], tree: dict[str, Any]) -> None:
    for key, value in tree.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value


def _normal(key: str, value: Any) -> Any:
    """A list becomes a mapping of its items, since their order means nothing."""
    if isinstance(value, dict):
        return {name: _normal(name, item) for name, item in sorted(value.items())}
    if isinstance(value, list):
        items = [_normal("", item) for item in value]
        return {" ".join(f"{k} {v}" for k, v in i.items()) if isinstance(i, dict) else i: "" for i in items}
    text = str(value or "")
    return str(BOOLEANS.get(text.lower(), text)).lower() if key in (*FLAGS, "on-link") else text
