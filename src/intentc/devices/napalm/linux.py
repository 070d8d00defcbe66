"""What both systems have in common: the kernel's interfaces, lldpd and FRR, in NAPALM's words."""

import re
from collections import defaultdict
from typing import Any

from napalm.base import helpers, models
from pydantic import TypeAdapter

from intentc.devices.exchange import ask, heard, json_as, why
from intentc.devices.transport import DeviceError, Transport
from intentc.readers.live import ip

UNKNOWN = -1  # what NAPALM's drivers give for a number that the device does not have
LINKS = "ip -json -statistics link show"
ADDRESSES = "ip -json address show"
BGP = "vtysh -c 'show bgp vrf all neighbors json'"
# The kernel refuses to tell the speed of a link that is down.
_SPEEDS = "grep -sH . /sys/class/net/*/speed || :"
# lldpd, src/client/display.c
_CAPABILITIES = {"Wlan": "wlan-access-point", "Tel": "telephone", "Docsis": "docsis-cable-device"}
_FAMILIES = {"ipv4Unicast": "ipv4", "ipv6Unicast": "ipv6"}
_OBJECT, _OBJECTS = TypeAdapter(dict[str, Any]), TypeAdapter(list[dict[str, Any]])

Interfaces = dict[str, models.InterfaceDict]
Counters = dict[str, Any]  # by interface, each an InterfaceCounterDict


def uptime_and_fqdn(transport: Transport) -> tuple[float, str]:
    """A switch whose name does not resolve has no FQDN."""
    uptime, _, fqdn = ask(transport, "cat /proc/uptime && { hostname -f 2>/dev/null || :; }").partition("\n")
    return float(uptime.split()[0]), fqdn.strip()


def links(transport: Transport) -> dict[str, Any]:
    found = json_as(_OBJECTS, ask(transport, LINKS), f"the output of `{LINKS}`")
    return {link["ifname"]: link for link in found if "ifname" in link}


def interfaces(transport: Transport) -> Interfaces:
    speeds = dict(re.findall(r"(?m)^/sys/class/net/(.+)/speed:([0-9]+)$", ask(transport, _SPEEDS)))
    return {
        name: {
            # A loopback's state is UNKNOWN.
            "is_up": "LOWER_UP" in link["flags"] and link["operstate"] in ("UP", "UNKNOWN"),
            "is_enabled": "UP" in link["flags"],
            "description": link.get("ifalias", ""),
            "last_flapped": float(UNKNOWN),
            "mtu": link["mtu"],
            "speed": float(speeds.get(name, 0)),
            "mac_address": link["address"].upper() if link.get("link_type") == "ether" else "",
        }
        for name, link in links(transport).items()
    }


def counters(transport: Transport) -> Counters:
    """The kernel tells neither unicast nor broadcast from the rest."""
    kernel = {"errors": "errors", "discards": "dropped", "octets": "bytes", "multicast_packets": "multicast"}
    return {
        name: dict.fromkeys(models.InterfaceCounterDict.__annotations__, UNKNOWN)
        | {
            f"{way}_{ours}": link.get("stats64", {}).get(way, {}).get(theirs, UNKNOWN)
            for way in ("rx", "tx")
            for ours, theirs in kernel.items()
        }
        for name, link in links(transport).items()
    }


def addresses(output: str) -> dict[str, Any]:
    found: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
    for name, interface in ip.interfaces(output).items():
        for each in interface.addr_info:
            if family := {"inet": "ipv4", "inet6": "ipv6"}.get(each.family):
                found[name][family][each.local] = {"prefix_length": each.prefixlen}
    return {name: dict(families) for name, families in found.items()}


def lldp_details(output: str) -> models.LLDPNeighborsDetailDict:
    """From `lldpctl -f json0`, in which every value is a list."""

    def text(parent: dict[str, Any], key: str) -> str:
        return str(parent.get(key, [{}])[0].get("value", ""))

    found: models.LLDPNeighborsDetailDict = {}
    for entry in json_as(_OBJECT, output, "the output of `lldpctl`")["lldp"][0].get("interface", ()):
        chassis, port = entry["chassis"][0], entry["port"][0]
        able = {_CAPABILITIES.get(c["type"], c["type"].lower()): c["enabled"] for c in chassis.get("capability", ())}
        identifier = text(chassis, "id")
        found.setdefault(entry["name"], []).append(
            {
                "parent_interface": "",
                "remote_port": text(port, "id"),
                "remote_port_description": text(port, "descr"),
                "remote_chassis_id": identifier.upper() if chassis["id"][0]["type"] == "mac" else identifier,
                "remote_system_name": text(chassis, "name"),
                "remote_system_description": text(chassis, "descr"),
                "remote_system_capab": list(able),
                "remote_system_enable_capab": [name for name, enabled in able.items() if enabled],
            }
        )
    return found


def lldp_neighbors(output: str) -> dict[str, list[models.LLDPNeighborDict]]:
    """Named as `check` names them. What that has no name for, such as a NIC's firmware, goes by its ID."""
    found: dict[str, list[models.LLDPNeighborDict]] = {}
    details, named = lldp_details(output), defaultdict(list)
    for link in heard(output):
        named[link.a_port].append(link.b_port)
    for port, neighbors in details.items():
        for each in neighbors:
            name = each["remote_system_name"]
            far = named[port].pop(0) if name else ""
            neighbor = models.LLDPNeighborDict(
                hostname=name or each["remote_chassis_id"], port=far or each["remote_port"]
            )
            found.setdefault(port, []).append(neighbor)
    return found


def bgp(transport: Transport) -> dict[str, Any]:
    """An unnumbered peer goes by its port, as in FRR: the links to one neighbour may share a link-local address."""
    done, found = transport.run(BGP), dict[str, Any]()
    if "bgpd is not running" in done.err + done.out[:100]:
        return found
    if done.status:
        raise DeviceError(f"`{BGP}` failed: {why(done)}")
    for vrf, entries in json_as(_OBJECT, done.out, f"the output of `{BGP}`").items():
        peers = {name: peer for name, peer in entries.items() if isinstance(peer, dict) and "bgpState" in peer}
        router_id = next((peer["localRouterId"] for peer in peers.values()), "")
        own = {name: _peer(peer) for name, peer in peers.items()}
        found["global" if vrf == "default" else vrf] = {"router_id": router_id, "peers": own}
    return found


def _peer(peer: dict[str, Any]) -> models.PeerDict:
    """The keys are those of bgp_show_peer, in FRR's bgpd/bgp_vty.c."""
    is_up = peer["bgpState"] == "Established"
    families = {
        # FRR keeps one count, after policy, which its summary calls received.
        name: {
            "received_prefixes": own.get("acceptedPrefixCounter", 0),
            "accepted_prefixes": own.get("acceptedPrefixCounter", 0),
            "sent_prefixes": own.get("sentPrefixCounter", 0),
        }
        for key, own in peer.get("addressFamilyInfo", {}).items()
        if (name := _FAMILIES.get(key))
    }
    return {
        "local_as": helpers.as_number(str(peer["localAs"])),
        "remote_as": helpers.as_number(str(peer["remoteAs"])),
        "remote_id": peer["remoteRouterId"],
        "is_up": is_up,
        "is_enabled": not peer.get("adminShutDown"),
        "description": peer.get("nbrDesc", ""),
        "uptime": peer["bgpTimerUpMsec"] // 1000 if is_up else UNKNOWN,
        "address_family": families,
    }
