"""SONiC: config_db.json, with frr.conf beside it. docs/sonic.md gives the reason for each table."""

from functools import cache, lru_cache

import orjson

from intentc.catalog.hwskus import Hwsku, HwskuPort
from intentc.fabric.model import Fabric, Switch, Tier
from intentc.renderers import raw
from intentc.renderers.form import Form
from intentc.renderers.layout import KEPT, Labels, Layout, layout_of
from intentc.renderers.sonic import frr
from intentc.renderers.sonic.qos import Row, Table, Tables, qos_tables

# SONiC takes the ECMP hash seed from the type, and two adjacent tiers with one seed would leave links idle.
# Cores and cross-plane switches both sit directly above the spines, and never meet.
DEVICE_TYPES: dict[Tier, str] = {
    "leaf": "ToRRouter",
    "spine": "LeafRouter",
    "core": "SpineRouter",
    "cross_plane": "SpineRouter",
}
# The queue pairs between two NICs differ only in their UDP source port.
_HASH: Table = {"GLOBAL": {"ecmp_hash": ["SRC_IP", "DST_IP", "IP_PROTOCOL", "L4_SRC_PORT", "L4_DST_PORT"]}}
_UNNUMBERED: Row = {"ipv6_use_link_local_only": "enable"}


def render(fabric: Fabric, switch: Switch) -> dict[str, bytes]:
    layout = layout_of(fabric, switch)
    if switch.raw:
        text = dump(raw.merged(config(fabric, switch), switch.raw))
    else:
        text = _form(layout).fill(Labels.of(switch).words).encode()
    return {"config_db.json": text, "frr.conf": frr.render(switch, layout).encode()}


@lru_cache(KEPT)
def _form(layout: Layout) -> Form:
    return Form(dump(_tables(layout, Labels.blank(layout))).decode())


def config(fabric: Fabric, switch: Switch) -> Tables:
    """The switch's CONFIG_DB, as a copy that the caller may change."""
    tables: Tables = orjson.loads(orjson.dumps(_tables(layout_of(fabric, switch), Labels.of(switch))))
    return tables


def dump(tables: Tables) -> bytes:
    return orjson.dumps(tables, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _tables(layout: Layout, labels: Labels) -> Tables:
    """It shares rows among ports, and with other switches."""
    sku = layout.platform.hwsku
    ports = {name: row | {"admin_status": "down"} for name, row in _port_rows(sku).items()}
    for index, _, _, up in layout.ports:
        name = layout.port_names[index]
        ports[name] = _port_rows(sku)[name] | {"mtu": str(layout.mtu), "admin_status": "up" if up else "down"}
    interfaces: Table = {}
    neighbors: Table = {}
    for name, peer, peer_port, address in labels.links(layout):
        ports[name]["description"] = f"{peer} {peer_port}"
        neighbors[name] = {"name": peer, "port": peer_port}
        if address:
            interfaces[name] = interfaces[f"{name}|{address}/31"] = {}
        else:
            interfaces[name] = _UNNUMBERED
    tables: Tables = {
        "DEVICE_METADATA": {"localhost": _metadata(layout, labels)},
        "PORT": ports,
        "BREAKOUT_CFG": _breakouts(sku),
        "LOOPBACK_INTERFACE": {"Loopback0": {}, f"Loopback0|{labels.loopback}/32": {}},
        "INTERFACE": interfaces,
        "DEVICE_NEIGHBOR": neighbors,
        "SWITCH_HASH": _HASH if layout.routed else {},
        **qos_tables(layout),
    }
    return {name: table for name, table in tables.items() if table}  # `config replace` refuses an empty table


def _metadata(layout: Layout, labels: Labels) -> Row:
    sku = layout.platform.hwsku
    return {
        "hostname": labels.name,
        "type": DEVICE_TYPES[layout.role],
        "platform": sku.platform,
        "hwsku": sku.name,
        "bgp_asn": labels.asn,
        "buffer_model": "traditional",
        # With any other pair of values, the bgp container deletes or rewrites frr.conf.
        "docker_routing_config_mode": "split-unified",
        "frr_mgmt_framework_config": "false",
    }


def _port(port: HwskuPort) -> Row:
    row = {
        "alias": port.alias,
        "index": port.cage,
        "subport": port.subport,
        "lanes": ",".join(map(str, port.lanes)),
        "speed": port.speed * 1000,
        "fec": port.fec,
        "autoneg": port.autoneg,
    }
    return {field: str(value) for field, value in row.items() if value is not None}


@cache
def _port_rows(sku: Hwsku) -> Table:
    return {port.name: _port(port) for port in sku.ports + sku.service_ports}


def _breakouts(sku: Hwsku) -> Table:
    firsts = [port for port in sku.ports + sku.service_ports if port.subport <= 1]
    return {port.name: {"brkout_mode": port.breakout} for port in firsts if port.breakout}
