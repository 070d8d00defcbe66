"""Applies the commands of frr.conf in order, as a start of FRR does."""

import re
from dataclasses import replace
from typing import Any

from intentc.facts.bgp import Aggregate, Bfd, Bgp, Clause, StaticRoute
from intentc.facts.source import Flaw, Spot
from intentc.readers.frr import contexts, neighbors, statics, values
from intentc.readers.frr.contexts import IPV4, Context, Words
from intentc.readers.frr.filters import ANY, Filters
from intentc.readers.frr.neighbors import Settings
from intentc.readers.frr.values import Rejected

MOST_PATHS = 514  # as SONiC builds FRR

_TOP = frozenset({"router", "route-map", "hostname", "interface", "ip", "ipv6", "bgp", "log", "frr", "fpm", "zebra"})
_ROUTER = frozenset({
    "neighbor", "network", "aggregate-address", "redistribute", "maximum-paths", "address-family", "timers", "bgp",
    "exit-address-family",
})  # fmt: skip
_BGP = frozenset({"router-id", "bestpath", "default", "ebgp-requires-policy", "graceful-shutdown", "graceful-restart"})
_ON_INTERFACE = re.compile(r"ip address |shutdown$|pbr-policy ")
_BFD_FIELDS = {"detect-multiplier": "multiplier", "receive-interval": "receive", "transmit-interval": "transmit"}


class Config:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.flaws: list[Flaw] = []
        self.places: dict[tuple[Any, ...], int] = {}  # by aspect, neighbour and key
        self.unread = self.commands = self.line = 0
        self.bgp = Bgp(None)
        self.filters = Filters()
        self.groups: dict[str, Settings] = {}
        self.peers: dict[str, Settings] = {}
        self.profiles: dict[str, Bfd] = {}
        self.timers: Settings = ()
        self.datacenter = self.shut = self.refused_router = False
        self.old = False  # written for FRR before 7.4, whose defaults it then keeps (bgpd/bgp_vty.c)
        self.import_check: bool | None = None
        self.statics: dict[object, StaticRoute] = {}
        self.fib_filters: dict[str, str] = {}
        self.active = True
        self.requires_policy: bool | None = None
        self.unmodelled: dict[str, None] = {}
        self._in_router = False
        self._clause: tuple[str, int] | None = None
        self._refused: set[str] = set()
        for self.line, context, words in contexts.lines(text):
            self.commands += 1
            try:
                self._apply(context, words)
            except Rejected as why:
                self.flaws.append(Flaw(why.kind, why.message, why.hint, Spot(path, self.line), why.severity))

    def facts(self) -> Bgp | None:
        bgp = self.bgp
        for name in self.fib_filters.values():
            if _ordered(self.filters.maps.get(name, {}))[:1] != (Clause(True),):  # SONiC's only sets the source
                self.unmodelled["a filter between BGP and the forwarding table"] = None
        bgp.unmodelled, bgp.statics = tuple(self.unmodelled), tuple(self.statics.values())
        if bgp.asn is None:
            return replace(bgp, enabled=False) if bgp.statics else None
        keepalive, hold = (3, 9) if self.datacenter else (60, 180)
        defaults = (("keepalive", keepalive), ("hold", hold), *self.timers)
        shut = (("shutdown", True),) if self.shut else ()
        profiles = tuple(self.profiles.items())
        folded = {
            own: neighbors.peering(defaults + own[:1] + self._inherited(own) + own[1:] + shut, profiles)
            for own in set(self.peers.values())
        }
        bgp.neighbors = {name: folded[own] for name, own in self.peers.items()}
        bgp.requires_policy = (
            not (self.datacenter or self.old) if self.requires_policy is None else self.requires_policy
        )
        bgp.import_check = (self.datacenter or not self.old) if self.import_check is None else self.import_check
        bgp.prefix_lists = {name: _ordered(entries) for name, entries in self.filters.lists.items() if entries}
        bgp.prefix_lists = dict.fromkeys(self.filters.described, (ANY,)) | bgp.prefix_lists
        bgp.route_maps = {name: _ordered(clauses) for name, clauses in self.filters.maps.items()}
        return bgp

    def _inherited(self, own: Settings) -> Settings:
        return self.groups.get(dict(own).get("group", ""), ())

    def _note(self, aspect: str, key: Any = None) -> None:
        self.places.setdefault((aspect, None, key), self.line)

    def _pass_over(self, construct: str | None = None) -> None:
        self.unread += 1
        if construct:
            self.unmodelled[construct] = None

    def _apply(self, context: Context, words: Words) -> None:
        if not words:
            self._open(context)
            return
        on = words[0] != "no" or len(words) == 1
        command = words if on else words[1:]
        if not context or (context == ("vrf default",) and command[0] == "ip"):
            self._global(command, on)
        elif self._in_router and (len(context) == 1 or context[1] == IPV4):
            if command[0] == "neighbor" and len(command) > 1:
                self._neighbor(command[1], command[2:], on)
            else:
                self._router(command, on)
        elif self._clause:
            self.filters.add_to_clause(*self._clause, words)
        elif context[-1].startswith("profile ") and words[0] in _BFD_FIELDS and len(words) == 2:
            name, low, high = context[-1][8:], *((2, 255) if words[0] == "detect-multiplier" else (10, 60000))
            value = values.number(words[1], low, high, words[0])
            self.profiles[name] = replace(self.profiles[name], **{_BFD_FIELDS[words[0]]: value})
        elif context[0].startswith("interface ") and _ON_INTERFACE.match(" ".join(words)):
            self._pass_over(f"`{' '.join(words[: 1 + (words[0] == 'ip')])}` on an interface in frr.conf")
        else:
            self._pass_over()

    def _open(self, context: Context) -> None:
        words = tuple(context[-1].split())
        if len(context) > 1:
            if words[0] == "profile":
                self.profiles.setdefault(context[-1][8:], Bfd(3, 300, 300))
            elif self._in_router and words[1:2] == ("l2vpn",):
                self._pass_over("EVPN")
            elif words[0] == "address-family" and words[1:2] not in (("ipv4",), ("ipv6",), ("l2vpn",)):
                raise values.malformed("address-family")
            return
        self._in_router, self._clause = False, None
        match words:
            case ("route-map", *_):
                self._clause = self.filters.open_clause(words)
                self._note("bgp.route_map", words[1])
            case ("router", "bgp", _, "vrf" | "view", *_):
                self._pass_over("BGP in other VRFs")
            case ("router", "bgp", *rest) if rest or self.bgp.asn is None:
                self.refused_router = self.bgp.asn is None
                asn = values.asn(rest[0] if rest else "left out")
                if self.bgp.asn not in (None, asn):
                    message = f"BGP already runs as AS {self.bgp.asn}, so FRR refuses AS {asn}"
                    raise Rejected(message, "keep one `router bgp` for the default VRF", "repeated-key")
                self.bgp.asn, self._in_router, self.refused_router = asn, True, False
                self._note("bgp")
            case ("router", "bgp"):
                self._in_router = True
            case ("router", protocol, *_):
                self._pass_over(f"router {protocol}")

    def _global(self, words: Words, on: bool) -> None:  # noqa: C901 (one case for each command)
        match words:
            case ("ip", "prefix-list", name, *rest) if on:
                self._note("bgp.prefix_list", name)
                self.filters.add_entry(name, tuple(rest))
            case ("hostname", _):
                self._note("hostname")
            case ("frr", "defaults", profile):
                if profile not in ("datacenter", "traditional"):
                    raise Rejected(f"FRR has no defaults called {profile}", "use datacenter or traditional")
                self.datacenter = profile == "datacenter"
            case ("bgp", "graceful-shutdown"):
                self.bgp.graceful_shutdown = on
            case ("frr", "version", version, *_):
                self.old = bool(re.match(r"[0-6]\.|7\.[0-3]\b", version))
            case ("ip", "route", *rest):
                self._static(tuple(rest), on)
            case ("ip", "protocol", "any" | "bgp" | "static" as source, "route-map", name) if on:
                self.fib_filters[source] = name
            case ("ip", "import-table", *_) | ("bgp", "no-rib") if on:
                self._pass_over(" ".join(words[:2]))
            case ("route-map", *_) | ("ip", "prefix-list", *_) | ("router", *_) if not on:
                self._pass_over(f"no {words[0]}")
            case ("neighbor" | "network" | "redistribute" | "maximum-paths" | "aggregate-address" | "match", *_):
                hint = "move it into its section; an `exit` or a global command above it has closed that"
                section = "route-map" if words[0] == "match" else "router bgp"
                raise Rejected(f"the line is outside its `{section}` section", hint, "unknown-key")
            case ("log" | "frr" | "fpm" | "zebra" | "service", *_):
                pass
            case _:
                values.refuse_misspelt(words[0], _TOP)
                if words[0] == "ip" and len(words) > 1:
                    values.refuse_misspelt(words[1], frozenset({"prefix-list"}))
                self._pass_over()

    def _static(self, words: Words, on: bool) -> None:
        route = statics.route(words)
        if not isinstance(route, StaticRoute):
            self._pass_over(route)
            return
        # A next hop has one distance: the last that it is given.
        key = route.prefix, route.via, route.interface
        self.statics.pop(key, None)
        if on:
            self.statics[key] = route
        self._note("bgp.static", str(route.prefix))

    def _router(self, words: Words, on: bool) -> None:  # noqa: C901 (one case for each command)
        bgp = self.bgp
        match words:
            case ("bgp", "router-id", *rest):
                bgp.router_id = values.address(" ".join(rest)) if on else None
                self._note("bgp.router_id")
            case ("bgp", "default", "ipv4-unicast"):
                self.active = on
            case ("bgp", "bestpath", "as-path", "multipath-relax", *_):
                bgp.multipath_relax = on
                self._note("bgp.multipath_relax")
            case ("bgp", "ebgp-requires-policy"):
                self.requires_policy = on
            case ("bgp", "graceful-shutdown"):
                bgp.graceful_shutdown = on
            case ("bgp", "shutdown", *_):
                self.shut = on
            case ("bgp", "network", "import-check", *_):
                self.import_check = on
            case (
                ("bgp", "max-med", "administrative", *_)
                | ("bgp", "default", "shutdown")
                | ("bgp", "bestpath", "bandwidth", "skip-missing")
                | ("bgp", "no-rib")
            ) if on:
                self._pass_over(" ".join(words[:4]))
            case ("bgp", "listen", "range", *_):
                self._pass_over("dynamic neighbours")
            case ("bgp", "confederation", *_):
                self._pass_over("confederation")
            case ("bgp", "bestpath", "as-path", word, *_):
                values.refuse_misspelt(word, frozenset({"multipath-relax"}))
                self._pass_over(f"bestpath as-path {word}")
            case ("bgp", word, *_):
                values.refuse_misspelt(word, _BGP)
                self._pass_over()
            case ("timers", "bgp", keepalive, hold):
                self.timers = neighbors.timers(keepalive, hold) if on else ()
            case ("maximum-paths", "ibgp", *_):
                self._pass_over()
            case ("maximum-paths", *rest):
                bgp.max_paths = values.number(" ".join(rest), 1, MOST_PATHS, "maximum-paths") if on else None
                self._note("bgp.max_paths")
            case ("redistribute", source, *rest):
                values.refuse_misspelt(source, frozenset({"connected", "static"}))
                bgp.redistribute.pop(source, None)
                if on:
                    bgp.redistribute[source] = dict(zip(rest[::2], rest[1::2], strict=False)).get("route-map")
                    if "metric" in rest[::2]:
                        self._pass_over("redistribute with a metric")
                self._note("bgp.redistribute")
            case ("network" | "aggregate-address", text, *rest):
                self._originate(words[0], text, rest, on)
            case _:
                values.refuse_misspelt(words[0], _ROUTER)
                if words[0] in _ROUTER:
                    raise values.malformed(words[0])
                self._pass_over(words[0] if words[1:] else "a lone word in `router bgp`")  # perhaps a password

    def _originate(self, command: str, text: str, options: list[str], on: bool) -> None:
        bgp = self.bgp
        if "/" not in text:
            values.address(text)
            self._pass_over(f"{command} without a length")
            return
        prefix = values.network(text)
        for option in options[:1]:
            values.refuse_misspelt(option, frozenset({"summary-only", "route-map", "as-set"}))
        if set(options) - {"summary-only"}:
            self._pass_over(f"{command} with options")
        if command == "network":
            bgp.networks = tuple(each for each in bgp.networks if each != prefix) + (prefix,) * on
        else:
            others = tuple(each for each in bgp.aggregates if each.prefix != prefix)
            bgp.aggregates = others + (Aggregate(prefix, "summary-only" in options),) * on
            self._note("bgp.aggregate", str(prefix))
        if prefix != values.prefix(text):
            raise Rejected(f"FRR reads {text} as {prefix}", "correct the address or the length", "misread", "warning")

    def _neighbor(self, name: str, words: Words, on: bool) -> None:
        if not words or words == ("peer-group",):
            if not on:
                self.peers.pop(name, None)
                self.groups.pop(name, None)
            elif not words:
                raise values.malformed("neighbor")
            else:
                self.groups.setdefault(name, ())
                self.places.setdefault(("bgp.neighbor", name, None), self.line)
            return
        table = self.groups if name in self.groups else self.peers
        try:
            added = neighbors.settings(words, on)
            if name not in table:
                if name in self._refused:
                    return
                if words[0] != "interface":
                    neighbors.declare(name, words)
                self.places["bgp.neighbor", name, None] = self.line
            if added and added[0][0] == "group":
                if added[0][1] not in self.groups:
                    hint = "define the group above this line, or correct the name"
                    raise Rejected(f"there is no peer group {added[0][1]}", hint, "dangling-reference")
            else:
                for key, _ in added:
                    field = {"in": "inbound", "out": "outbound"}.get(key.partition(" ")[2], key)
                    self.places["bgp.neighbor", name, field] = self.line
        except Rejected:
            self._refused.add(name)
            raise
        # A neighbour starts active or not by the default that holds when it is created.
        table[name] = table.get(name, (("active", self.active),)) + added
        if added and added[0][0] == "keepalive":
            neighbors.refuse_slow_keepalive(*words[1:])


def _ordered(numbered: dict[int, Any]) -> tuple[Any, ...]:
    return tuple(numbered[sequence] for sequence in sorted(numbered))
