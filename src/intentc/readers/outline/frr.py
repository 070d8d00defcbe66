"""The outline of frr.conf: the commands that the facts do not hold."""

import re
from collections import defaultdict
from typing import Any

from intentc.facts.source import Spot
from intentc.facts.switch import Switch
from intentc.readers.frr import contexts
from intentc.readers.outline.model import IPV4, Outline, Path, Settings, leaves

_ADDRESS = re.compile(rf"{IPV4.pattern}|(?<![0-9a-f])[0-9a-f]*:[0-9a-f:]+(?:/[0-9]+)?")
_FORWARDING = re.compile(r"(?:no )?(?:zebra|ip nht|ip protocol|bgp (?!graceful-shutdown|\S+-list))")
_IN_FACTS = re.compile(
    r"(?:no )?(?:network|aggregate-address|redistribute|maximum-paths [0-9]|timers bgp"
    r"|bgp (?:router-id|default ipv4-unicast|ebgp-requires-policy|(?:graceful-)?shutdown|bestpath as-path multipath)"
    r"|neighbor \S+ (?:remote-as|interface|peer-group|activate|route-map|prefix-list|timers [0-9]|bfd(?! check)"
    r"|password|shutdown|graceful-shutdown|description|allowas-in|as-override|update-source|local-as))"
)
_MEMBER = re.compile(r"neighbor (\S+) (?:interface (?:v6only )?)?peer-group (\S+)")
_NEIGHBOR = re.compile(r"(no )?neighbor (\S+) (.*)")
_NUMBERS = re.compile(r"(.*?)((?: [0-9]+){0,8})")


def _setting(line: str) -> tuple[str, str]:
    found = _NUMBERS.fullmatch(_ADDRESS.sub("ADDRESS", line.removeprefix("no ")))
    assert found
    return found[1], "off" if line.startswith("no ") else found[2].strip() or "on"


def outline(tree: dict[str, Any]) -> Outline:
    own = dict(_setting(line) for line, below in tree.items() if not below and _FORWARDING.match(line))
    router: dict[str, Any] = next((below for line, below in tree.items() if re.fullmatch(r"router bgp \S+", line)), {})
    lines = [path[-1] for path, _ in leaves(router) if path and (len(path) == 1 or path[0] == contexts.IPV4)]
    groups = {found[1]: found[2] for line in lines if (found := _MEMBER.fullmatch(line))}
    neighbors: dict[str, dict[str, str]] = defaultdict(dict)
    for line in lines:
        if _IN_FACTS.match(line) or line.startswith("address-family"):
            continue
        if found := _NEIGHBOR.fullmatch(line):
            neighbors[found[2]].update([_setting(f"{found[1] or ''}neighbor {found[3]}")])
        else:
            own.update([_setting(line)])
    ports: dict[str, Settings] = {}
    whole: set[tuple[Path, str]] = {(("frr", words), value) for words, value in own.items()}
    for name in (groups.keys() | neighbors.keys()) - set(groups.values()):
        folded = neighbors[groups.get(name, "")] | neighbors[name]
        ports[name] = frozenset((("frr", words), value) for words, value in folded.items())
        if _ADDRESS.fullmatch(name):  # no port is known for it here
            whole |= ports.pop(name)
    return Outline(frozenset(whole), ports)


def spot(switch: Switch, port: str | None, path: Path) -> Spot | None:
    source = next((each for each in switch.sources if each.kind == "frr"), None)
    peering = switch.bgp.neighbors.get(port or "") if switch.bgp else None
    names = (port, peering.group) if peering else ()
    for number, _, words in contexts.lines(source.text) if source else ():
        line = " ".join(words)
        if found := _NEIGHBOR.fullmatch(line):
            if port and found[2] not in names:
                continue
            line = f"neighbor {found[3]}"
        if source and _setting(line)[0] == path[1]:
            return Spot(source.path, number)
    return switch.where("bgp.neighbor", port) if peering else switch.where("bgp")
