"""Makes the devices and cables them, with each NIC pinned to a leaf of its rail."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from intentc.fabric import naming, policy, qos
from intentc.fabric.addressing import Addressing, Place
from intentc.fabric.hardware import Hardware
from intentc.fabric.model import Facing, Host, HostPort, Port, Switch
from intentc.fabric.sizing import Sizing, Spread
from intentc.intent.model import Intent


class Cabling:
    """The fabric planned for `grow_to`, less the absent hosts, the empty groups and the empty pods."""

    def __init__(self, intent: Intent, hardware: Hardware, addressing: Addressing, gpus: int) -> None:
        self.intent, self.hardware, self.addressing = intent, hardware, addressing
        self.sizing: Sizing = addressing.sizing
        self.shape = self.sizing.shape
        self.present_hosts = min(self.shape.hosts, max(1, gpus // self.shape.nics))
        self.groups = sum(start < self.present_hosts for start in self.sizing.group_starts[:-1])
        self.switches = {place: self._switch(place) for place in naming.places(self.sizing, self.groups)}
        self.hosts = list(self._hosts())
        rows: dict[Place, list[Switch]] = defaultdict(list)  # by the place of the first
        for place, switch in self.switches.items():
            rows[place._replace(number=0)].append(switch)
        for place, switch in self.switches.items():
            self._join_upwards(place, switch, rows)

    @property
    def devices(self) -> list[Host | Switch]:
        return [*self.hosts, *self.switches.values()]

    def _switch(self, place: Place) -> Switch:
        kind = self.hardware.kinds[place.tier, place.plane]
        position, leaf = naming.switch_position(self.intent.name, place), place.tier == "leaf"
        return Switch(
            name=position,
            position=position,
            role=place.tier,
            plane=place.plane,
            rail=place.rail,
            pod=place.block // self.sizing.groups_per_pod if leaf else place.block if place.tier == "spine" else None,
            group=place.block if leaf else None,
            system=kind.system,
            platform=kind.platform,
            ecn=qos.vendor_ecn(kind),
            asn=self.addressing.asn(place),
            loopback=self.addressing.loopback(place),
            aggregate=self.addressing.leaf(place.plane or 0, place.rail or 0, place.block) if leaf else None,
            ecmp=policy.ecmp(self.sizing, place.tier),
            peer_groups=policy.peer_groups(self.addressing, place),
            ports=self._ports(place),
        )

    def _ports(self, place: Place) -> list[Port]:
        """Downlinks start at the first port, so a downlink's index is also its place in the list."""
        sizing, shape, cables = self.sizing, self.shape, self.intent.cables
        if place.tier == "leaf":
            hosts = sizing.group_starts[place.block + 1] - sizing.group_starts[place.block]
            down = _run(0, hosts * shape.nics // shape.rails, "host", cables.host)
            return down + _uplinks(sizing.to_spines, sizing.downlinks, shape.leaf_ports, cables.spine)
        assert sizing.to_spines
        to_top = cables.core if sizing.above == "core" else cables.cross_plane
        if place.tier == "spine":
            groups = min(sizing.groups_per_pod, sizing.groups - place.block * sizing.groups_per_pod)
            down = _run(0, groups * shape.joined_rails * sizing.to_spines.links, "down", cables.spine)
            return down + _uplinks(sizing.to_top, sizing.spine_downlinks, shape.spine_ports, to_top)
        assert sizing.to_top
        below = sizing.pods if place.tier == "core" else shape.planes * sizing.to_spines.over
        return _run(0, below * sizing.to_top.links, "down", to_top)

    def _hosts(self) -> Iterator[Host]:
        shape, starts = self.shape, self.sizing.group_starts
        names, reach = cache(naming.nic_port_names), cache(self.addressing.reach)
        # Rails repeat in every host, unless the tray or the GPU of a rack is the rail.
        span = shape.nics if shape.nics % shape.rails == 0 else shape.nics * shape.hosts_per_domain
        share = span // shape.rails
        for group in range(self.groups):
            leaves = [
                [self.switches[Place("leaf", plane, rail, group)] for plane in range(shape.planes)]
                for rail in range(shape.rails)
            ]
            for number in range(starts[group], min(starts[group + 1], self.present_hosts)):
                domain, tray = divmod(number, shape.hosts_per_domain)
                position = naming.host_position(self.intent.name, domain, tray, shape.hosts_per_domain)
                pod = group // self.sizing.groups_per_pod
                host = Host(position, position, domain, tray, pod, group, self.hardware.profile)
                for nic in range(shape.nics):
                    turn, within = divmod((number - starts[group]) * shape.nics + nic, span)
                    rail, slot = within // share, turn * share + within % share
                    for plane, leaf in enumerate(leaves[rail]):
                        assert leaf.aggregate
                        address, port = leaf.aggregate.address + 2 * slot, leaf.ports[slot]
                        port.peer, port.peer_port, port.address = host, len(host.ports), address + 1
                        (name, rdma), routes = names(nic, plane), reach(plane, rail)
                        end = HostPort(name, rdma, nic, plane, rail, address, routes, leaf, slot, port.cable)
                        host.ports.append(end)
                yield host

    def _join_upwards(self, place: Place, lower: Switch, rows: dict[Place, list[Switch]]) -> None:
        sizing, shape = self.sizing, self.shape
        spread = {"leaf": sizing.to_spines, "spine": sizing.to_top}.get(place.tier)
        if not spread or not sizing.to_spines:
            return
        # `first` is the first switch above this one, and `seat` this one's place among those below it.
        if place.tier == "leaf":
            pod, group = divmod(place.block, sizing.groups_per_pod)
            first = Place("spine", place.plane, None if shape.cross_rail else place.rail, pod)
            seat = group * shape.rails + (place.rail or 0) if shape.cross_rail else group
        elif sizing.above == "core":
            first, seat = Place("core", place.plane, place.rail, place.number), place.block
        else:
            first, seat = Place("cross_plane"), (place.plane or 0) * sizing.to_spines.over + place.number
        uplinks, links = iter(lower.ports[-spread.uplinks :]), spread.links
        for upper in rows[first]:
            for down in upper.ports[seat * links : (seat + 1) * links]:
                up = next(uplinks)
                up.peer, up.peer_port, down.peer, down.peer_port = upper, down.index, lower, up.index


def _run(first: int, count: int, facing: Facing, cable: int) -> list[Port]:
    return [Port(index, facing, cable) for index in range(first, first + count)]


def _uplinks(spread: Spread | None, downlinks: int, ports: int, cable: int) -> list[Port]:
    """Uplinks take the second half of the front panel, or its end when pinned counts split it otherwise."""
    if not spread:
        return []
    halves = max(downlinks, spread.uplinks) <= ports // 2
    return _run(ports // 2 if halves else ports - spread.uplinks, spread.uplinks, "up", cable)
