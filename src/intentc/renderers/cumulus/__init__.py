"""Cumulus Linux: one NVUE file for each switch, holding only what intentc owns (docs/cumulus.md)."""

from functools import cache, lru_cache
from typing import Any

from intentc.fabric.model import Fabric, Facing, Switch
from intentc.renderers import raw, yamltext
from intentc.renderers.cumulus.bgp import bgp_tree, neighbor_tree, router_tree
from intentc.renderers.cumulus.dialect import Tree, dialect_of
from intentc.renderers.cumulus.qos import pfc_profile, qos_tree
from intentc.renderers.cumulus.ranges import fold
from intentc.renderers.form import Form
from intentc.renderers.layout import KEPT, Labels, Layout, layout_of

# No `header` block: a patch needs none, and NVIDIA's config manager takes the first block for `set`.
_HEAD = """\
# Written by intentc. Load it with `nv config patch`: `replace` would remove users and management access.
- set:
"""
_KEYED_BY_PORT = [("interface",), ("vrf", "default", "router", "bgp", "neighbor")]
_UNUSED = {"type": "swp", "link": {"state": {"down": {}}}}


def render(fabric: Fabric, switch: Switch) -> dict[str, bytes]:
    if switch.raw:
        return {"startup.yaml": startup_yaml(raw.merged(config(fabric, switch), switch.raw, raw.number_unless_quoted))}
    ports, neighbors = _once(layout_of(fabric, switch))
    sections = (_text(_system(switch)), ports.fill(Labels.of(switch).words), _text(_routing(fabric, switch, neighbors)))
    return {"startup.yaml": "".join((_HEAD, *sections)).encode()}


@lru_cache(KEPT)
def _once(layout: Layout) -> tuple[Form, Tree]:
    """The parts of the file that grow with the number of ports."""
    return Form(_text(_folded(_ports(layout, Labels.blank(layout)), ("interface",)))), fold(neighbor_tree(layout))


def config(fabric: Fabric, switch: Switch) -> Tree:
    """The tree under `set`, with one key for each port. The caller may change it, then pass it to `startup_yaml`."""
    layout = layout_of(fabric, switch)
    tree = _system(switch) | _ports(layout, Labels.of(switch)) | _routing(fabric, switch, neighbor_tree(layout))
    return {key: _unshared(value) for key, value in tree.items()}


def startup_yaml(tree: Tree) -> bytes:
    for path in _KEYED_BY_PORT:
        tree = _folded(tree, path)
    return (_HEAD + _text(tree)).encode()


def _text(sections: Tree) -> str:
    return yamltext.entries(sections, indent="    ")


def _folded(tree: Tree, path: tuple[str, ...]) -> Tree:
    if not path:
        return fold(tree)
    key = path[0]
    return tree | {key: _folded(tree[key], path[1:])} if isinstance(tree.get(key), dict) else tree


def _unshared(value: Any) -> Any:
    """Unlike `copy.deepcopy`, this gives each port a copy of its own."""
    return {key: _unshared(child) for key, child in value.items()} if isinstance(value, dict) else value


def _system(switch: Switch) -> Tree:
    return {"system": {"hostname": switch.name}}  # never a blank: a name such as `no` needs quotes


def _routing(fabric: Fabric, switch: Switch, neighbors: Tree) -> Tree:
    if not switch.peer_groups:
        return {}
    dialect = dialect_of(switch.system)
    return {
        "router": router_tree(fabric, switch, dialect),
        "vrf": {"default": {"router": {"bgp": bgp_tree(fabric, switch, neighbors, dialect)}}},
    }


def _ports(layout: Layout, labels: Labels) -> Tree:
    # Hosts and pods are added on the lower ports, so with their length as the default, growth changes no profile.
    cables = [cable for _, _, cable, _ in layout.ports]
    usual_cable = next((cable for _, facing, cable, _ in layout.ports if facing != "up"), cables[0])
    return {
        "qos": qos_tree(layout.qos, layout.ecn, usual_cable, frozenset(cables), dialect_of(layout.system)),
        "interface": _interfaces(layout, labels, usual_cable),
    }


def _interfaces(layout: Layout, labels: Labels, usual_cable: int) -> Tree:
    platform, dialect = layout.platform, dialect_of(layout.system)

    @cache
    def planned(facing: Facing, cable: int, up: bool) -> Tree:
        settings: Tree = {"type": "swp", "link": {"mtu": layout.mtu, "state": {"up" if up else "down": {}}}}
        if layout.qos.pfc and cable != usual_cable:
            settings["qos"] = {"pfc": {"profile": pfc_profile(cable)}}
        if layout.qos.watchdog:
            settings.setdefault("qos", {})["pfc-watchdog"] = {"state": "enable"}
        if layout.adaptive_routing and facing != "host":
            settings["router"] = {"adaptive-routing": dialect.enabled}
        return settings

    tree: Tree = {}
    if platform.split > 1:  # every cage, used or not: a later breakout would disturb a live switch
        cage = {"type": "swp", "link": {"breakout": {f"{platform.split}x": {}}}}
        tree = {f"swp{number}": cage for number in range(1, platform.cages + 1)}
    tree["lo"] = {"type": "loopback", dialect.ipv4: {"address": {f"{labels.loopback}/32": {}}}}
    tree |= dict.fromkeys(layout.port_names, _UNUSED)
    tree |= {layout.port_names[index]: planned(facing, cable, up) for index, facing, cable, up in layout.ports}
    for name, peer, peer_port, address in labels.links(layout):
        tree[name] = tree[name] | {"description": f"{peer} {peer_port}"}
        if address:
            tree[name][dialect.ipv4] = {"address": {f"{address}/31": {}}}
    return tree
