"""Keeps a host's files away from its management network."""

import re
from ipaddress import IPv4Network

from intentc.devices.host.state import State
from intentc.devices.transport import DeviceError
from intentc.facts.host import MAIN_TABLE, Host


def protect(state: State, planned: Host, rules: bytes, address: str | None) -> None:
    """Raise DeviceError if the planned ports or routes reach into management. `rules` are the udev rules to be."""
    management = _management(state, address)
    renamed = set(re.findall(r'KERNELS=="([^"]+)"', rules.decode(errors="replace")))
    for name in sorted(management):
        if name in planned.nics or state.pci.get(name) in renamed:
            raise DeviceError(
                f"{name} carries the management address or a default route, and the build takes it for a compute port: "
                "check the host's profile and PCI addresses"
            )
    routes = sorted({route.to for route in planned.routes or () if route.table == MAIN_TABLE})
    netdevs = (netdev for name, netdev in state.netdevs.items() if name in management and name != "lo")
    for own in sorted(each for netdev in netdevs for each in netdev.addresses):
        # The longest prefix wins, so a wider route takes nothing from the management network.
        if taken := next(filter(own.covers, routes), None):
            network = IPv4Network(own, strict=False)
            raise DeviceError(f"the route to {taken} lies in the management network {network}: move addressing.hosts")


def _management(state: State, address: str | None) -> set[str]:
    """The interfaces with a default route or the management address, and those underneath them."""
    everyone = state.interfaces.items()
    found = state.defaults | {name for name, own in everyone if any(each.local == address for each in own.addr_info)}
    while True:
        members = {name for name, own in everyone if own.master in found}
        parents = {own.link for name, own in everyone if own.link and name in found}
        if found >= members | parents:
            return found
        found |= members | parents
