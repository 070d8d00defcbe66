"""A planned fabric as a statement of what is expected, in the linter's terms."""

from collections.abc import Iterator

from intentc.fabric.deployment import Deployment
from intentc.facts.expected import Expected, ExpectedSwitch, SiteFault, TrafficClass
from intentc.facts.network import Link
from intentc.facts.source import Spot


def link_rows(fabric: Deployment) -> Iterator[tuple[object, ...]]:
    """The fields of each Link."""
    return (
        (
            peer.name,
            peer.port_name(port.peer_port),
            switch.name,
            switch.port_names[port.index],
            None,
            fabric.speed,
            port.cable,
            None,
            None,
        )
        for switch in fabric.switches
        for port in switch.downlinks
        if (peer := port.peer)
    )


def expected(fabric: Deployment) -> Expected:
    qos, watchdog = fabric.qos, fabric.qos.watchdog
    return Expected(
        dscp=qos.roce.dscp,
        priority=qos.roce.priority,
        mode=qos.mode,
        cnp=TrafficClass(qos.cnp.dscp, qos.cnp.priority),
        storage=TrafficClass(qos.storage.dscp, qos.storage.priority) if qos.storage else None,
        watchdog_detect=watchdog.detect if watchdog else None,
        watchdog_poll=watchdog.poll if watchdog else None,
        watchdog_restore=watchdog.restore if watchdog else None,
        watchdog_action=watchdog.action if watchdog else None,
        rail_only=not fabric.cross_rail,
        rails=fabric.rails,
        planes=fabric.planes,
        cross_plane=fabric.cross_plane,
        adaptive_routing=fabric.adaptive_routing,
        bfd=fabric.bfd,
        speed=fabric.speed,
        host_mtu=fabric.host_mtu,
        switch_mtu=fabric.switch_mtu,
        nccl_version=fabric.nccl.version,
        nccl_variables=dict(fabric.nccl.extra),
        switches={s.name: ExpectedSwitch(s.role, s.plane, s.rail, s.asn, s.ecn, len(s.raw)) for s in fabric.switches},
        hosts=frozenset(host.name for host in fabric.hosts),
        site_faults=tuple(
            SiteFault(h.rule, h.severity, h.device.name, h.message, h.hint, h.cause, Spot(h.file or "", h.line))
            for h in fabric.hazards
        ),
        links=lambda: map(Link._make, link_rows(fabric)),
        dcqcn={(h.name, port.name): port.dcqcn for h in fabric.hosts for port in h.ports if port.dcqcn},
    )
