"""Switch models, each in the port modes that it supports."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from intentc.catalog import load
from intentc.catalog.hwskus import Hwsku, hwsku


@dataclass(frozen=True, slots=True, eq=False)
class Platform:
    """One switch model with all its data ports at one speed. Port i is in cage i // split, counted from 0."""

    model: str
    title: str
    asic: str
    cage: str
    cages: int
    buffer: int  # bytes
    speed: int  # Gb/s
    split: int
    cumulus: str | None = None  # the first release that supports it
    sonic: str | None = None  # the HWSKU
    own_hwsku: Hwsku | None = None  # its tables, where the intent brings them
    like: str | None = None  # the catalog's model, for a platform of the intent's own

    @property
    def ports(self) -> int:
        return self.cages * self.split

    @property
    def hwsku(self) -> Hwsku:
        assert self.sonic, "the planner gives SONiC only to platforms that have a HWSKU"
        return self.own_hwsku or hwsku(self.sonic)

    def port_names(self, nos: str) -> tuple[str, ...]:
        """What that system calls the data ports."""
        return _port_names(self, nos)

    def lldp_port_ids(self, nos: str) -> Sequence[str]:
        """What a neighbour sees of them: SONiC sends the alias."""
        return [port.alias for port in self.hwsku.ports] if nos == "sonic" else self.port_names(nos)

    def runs(self, nos: str) -> bool:
        return bool(self.cumulus if nos == "cumulus" else self.sonic)


@cache
def _port_names(platform: Platform, nos: str) -> tuple[str, ...]:
    if nos == "sonic":
        return tuple(port.name for port in platform.hwsku.ports[: platform.ports])
    parts = [f"s{part}" for part in range(platform.split)] if platform.split > 1 else [""]
    return tuple(f"swp{cage + 1}{part}" for cage in range(platform.cages) for part in parts)


@cache
def platforms() -> dict[str, dict[int, Platform]]:
    """Model name to port speed to platform."""
    found = {}
    for model, entry in load("platforms").items():
        modes = entry.pop("modes")
        found[model] = {speed: Platform(model, **entry, speed=speed, **mode) for speed, mode in modes.items()}
    return found


@cache
def platform_names() -> dict[str, str]:
    """What an intent may call each model: its own name, or one of its HWSKUs."""
    hwskus = {mode.sonic: model for model, modes in platforms().items() for mode in modes.values() if mode.sonic}
    return {model: model for model in platforms()} | hwskus
