"""The outline of config_db.json."""

from collections.abc import Iterator
from typing import Any

from intentc.facts.source import Spot
from intentc.facts.switch import Switch
from intentc.readers.outline.model import IPV4, Outline, Path, Settings
from intentc.readers.sonic import acls, document, schema

Rows = dict[str, dict[str, str]]
_Field = tuple[str, str, str, str]  # table, index, name and value

_METADATA = frozenset({
    "type", "subtype", "platform", "buffer_model", "docker_routing_config_mode", "frr_mgmt_framework_config",
    "default_bgp_status", "synchronous_mode", "suppress-fib-pending", "nexthop_group", "zebra_nexthop",
    "create_only_config_db_buffers",
})  # fmt: skip
_WHOLE = ("SWITCH_HASH", "SWITCH_TRIMMING", "LOSSLESS_TRAFFIC_PATTERN", "DEFAULT_LOSSLESS_BUFFER_PARAMETER")
_COUNTERS = {"PFCWD": "enable", "PORT": "enable", "QUEUE": "enable", "PG_DROP": "enable"}  # init_cfg.json.j2
_COUNTERS |= {"WRED_ECN_QUEUE": "disable", "WRED_ECN_PORT": "disable"}
_BY_PORT = ("PORT", "INTERFACE", "PFC_WD", "PORT_STORM_CONTROL", *schema.PORT_LISTS)
# What is each port's own, or is held to the other end of its link, to its platform or to the intent.
_NOT_COMPARED = frozenset({
    "alias", "description", "index", "subport", "lanes", "speed", "fec", "admin_status", "mac_addr", "vrf_name",
    "green_min_threshold", "green_max_threshold", "green_drop_probability",
})  # fmt: skip
# From the YANG models; mtu and action from sonic-swss (cfgmgr/portmgr.h, orchagent/pfcwdorch.cpp).
_DEFAULTS = {
    "buffer_model": "traditional", "frr_mgmt_framework_config": "false", "default_bgp_status": "up",
    "synchronous_mode": "enable", "suppress-fib-pending": "disabled", "nexthop_group": "disabled",
    "zebra_nexthop": "enabled", "create_only_config_db_buffers": "false", "mtu": "9100", "pfc_asym": "off",
    "tpid": "0x8100", "role": "Ext", "dhcp_rate_limit": "300", "nat_zone": "0", "mpls": "disable",
    "ipv6_use_link_local_only": "disable", "action": "drop", "pfc_stat_history": "disable", "POLL_INTERVAL": "100",
    "type": "WRR", "weight": "1", "meter_type": "bytes", "ecn": "ecn_none", "headroom_type": "static",
    "xon": "0", "xon_offset": "0", "xoff": "0", "pfc_enable": "", "pfcwd_sw_enable": "",
    **{f"wred_{colour}_enable": "false" for colour in schema.COLOURS},
    **{f"{colour}_drop_probability": "100" for colour in schema.COLOURS},
}  # fmt: skip


def outline(db: dict[str, Rows]) -> Outline:
    fields: dict[str, list[_Field]] = {port: [] for port in db.get("PORT", ())}
    qos = db.get("PORT_QOS_MAP", {})
    for table in _BY_PORT:
        for key, row in db.get(table, {}).items():
            port, _, index = key.partition("|")
            # Headroom follows each cable, and the buffer manager writes these rows where they are missing.
            if table == "BUFFER_PG" and index in qos.get(port, {}).get("pfc_enable", "").split(","):
                continue
            if port in fields and not (table == "INTERFACE" and index):
                fields[port] += (
                    (table, index, name, value) for name, value in row.items() if name not in _NOT_COMPARED
                )
    for port, own in fields.items():
        if (name := qos.get("global", {}).get("dscp_to_tc_map")) and "dscp_to_tc_map" not in qos.get(port, ()):
            own.append(("PORT_QOS_MAP", "", "dscp_to_tc_map", name))
    for (port, stage), rules in _filters(db).items():
        fields.get(port, []).append(("ACL_TABLE", stage, "rules", "; ".join(sorted(rules))))
    resolved: dict[tuple[_Field, ...], Settings] = {}
    for alike in set(map(tuple, fields.values())):
        resolved[alike] = _resolved(db, alike)
    prepared = frozenset(key.partition("|")[0] for table in schema.PORT_LISTS for key in db.get(table, ()))
    ports = {port: resolved[tuple(own)] for port, own in fields.items()}
    return Outline(_resolved(db, tuple(_own(db))), ports, prepared)


def _filters(db: dict[str, Rows]) -> dict[tuple[str, str], list[str]]:
    """By port and stage, what each ACL rule says, with its action first."""
    found: dict[tuple[str, str], list[str]] = {}
    for port, _, stage, rules in acls.bindings(db):
        for rule in rules:
            terms = (f"{name}={value}" for name, value in sorted(rule.items()) if name != "PACKET_ACTION")
            said = " ".join((rule.get("PACKET_ACTION", ""), *terms)).strip()
            found.setdefault((port, stage), []).append(IPV4.sub("ADDRESS", said))
    return found


def _own(db: dict[str, Rows]) -> Iterator[_Field]:
    for name, value in db.get("DEVICE_METADATA", {}).get("localhost", {}).items():
        if name in _METADATA or name == "bgp_asn":
            yield "DEVICE_METADATA", "localhost", name, "set" if name == "bgp_asn" else value
    for table, key in (("PORT_QOS_MAP", "global"), ("PFC_WD", "GLOBAL")):
        yield from ((table, key, name, value) for name, value in db.get(table, {}).get(key, {}).items())
    for table in _WHOLE:
        for key, row in db.get(table, {}).items():
            yield from ((table, key if key == "GLOBAL" else "", name, value) for name, value in row.items())
    for group, default in _COUNTERS.items():
        status = db.get("FLEX_COUNTER_TABLE", {}).get(group, {}).get("FLEX_COUNTER_STATUS", default)
        yield "FLEX_COUNTER_TABLE", group, "FLEX_COUNTER_STATUS", status


def _target(table: str, name: str) -> str | None:
    form = schema.FIELDS.get(table, {}).get(name)
    return form.target if form else None


def _resolved(db: dict[str, Rows], fields: tuple[_Field, ...]) -> Settings:
    found: list[tuple[Path, str]] = []
    for table, index, name, value in fields:
        path = ("config_db", table, index, name)
        if not (target := _target(table, name)):
            found.append((path, value))
            continue
        for each in value.split(","):
            row = db.get(target, {}).get(each, {})
            # A list has one profile for each pool.
            above = (*path, row.get("pool", each)) if name == "profile_list" else path
            found += (((*above, field), text) for field, text in row.items() if field not in _NOT_COMPARED)
    return frozenset((path, value) for path, value in found if _DEFAULTS.get(path[-1]) != value)


def spot(switch: Switch, port: str | None, path: Path) -> Spot | None:
    source = next(each for each in switch.sources if each.kind == "config_db")
    db: dict[str, Any] = switch.settings["config_db"]()
    _, table, index, name, *below = path
    if table == "ACL_TABLE":
        bound = (each.table for each in acls.bindings(db) if (each.port, each.stage) == (port, index))
        return document.spot(source, (table, next(bound, "")))
    rows = db.get(table, {})
    key = "|".join(filter(None, (port, index))) or next(iter(rows), "")
    if below and (target := _target(table, name)):
        for each in rows.get(key, {}).get(name, "").split(","):
            row = db.get(target, {}).get(each)
            if row is not None and (len(below) == 1 or row.get("pool") == below[0]):
                return document.spot(source, (target, each, below[-1]))
    return document.spot(source, (table, key, name))
