"""From one device's saved files to facts. Whatever cannot be read becomes an Answer that says why."""

from collections.abc import Callable, Collection
from functools import partial
from typing import TypeVar

from pydantic import TypeAdapter

from intentc.devices.driver import Driver, Health, Identity, Target
from intentc.devices.transport import DeviceError
from intentc.devices.verify import drift, probes
from intentc.devices.verify.collect import CONFIG, HEALTH, IDENTITY
from intentc.devices.verify.saved import Saved
from intentc.facts.live import Answer, Counter, Counts, Difference, Seen, Unknown, Working
from intentc.readers.live import counters, gpus, ip, lldp, nics
from intentc.validators.link.moves import short_name
from intentc.validators.live import ABSENT

Value = TypeVar("Value")

_IDENTITY, _HEALTH = TypeAdapter(Identity), TypeAdapter(Health)
_UNCONFIRMED = Difference("its last change is not confirmed, so a timer may undo it")
_COUNTERS: dict[str | None, dict[Counter, tuple[str, Callable[[str], Counts]]]] = {
    "cumulus": {
        "stormed": ("watchdog.txt", partial(counters.nvue_watchdog, stormed=True)),
        "trips": ("watchdog.txt", partial(counters.nvue_watchdog, stormed=False)),
        "pauses": ("roce.txt", partial(counters.nvue_roce, path=counters.NVUE_PAUSES)),
        "dropped_in": ("roce.txt", partial(counters.nvue_roce, path=counters.NVUE_DROPPED_IN)),
        "dropped_out": ("roce.txt", partial(counters.nvue_roce, path=counters.NVUE_DROPPED_OUT)),
    },
    "sonic": {
        "stormed": ("watchdog.txt", partial(counters.sonic_watchdog, stormed=True)),
        "trips": ("watchdog.txt", partial(counters.sonic_watchdog, stormed=False)),
        "pauses": ("pauses.txt", counters.sonic_pauses),
        "dropped_in": ("group-drops.txt", counters.sonic_dropped_in),
        "dropped_out": ("queues.txt", counters.sonic_dropped_out),
    },
    None: {
        "trips": ("ethtool.txt", partial(counters.ethtool, name=counters.MLX5_TRIPS)),
        "stalls": ("ethtool.txt", partial(counters.ethtool, name=counters.MLX5_STALLS)),
        "pauses": ("ethtool.txt", partial(counters.ethtool, name=counters.MLX5_PAUSES)),
        "dropped_in": ("ethtool.txt", partial(counters.ethtool, name=counters.MLX5_DROPPED_IN)),
        "nvlink": ("nvlink-errors.txt", gpus.nvlink_errors),
    },
}


def _answer(what: str, find: Callable[[], Value]) -> Answer[Value]:
    try:
        return Answer(find())
    except (Unknown, DeviceError) as error:
        return Answer(lack=str(error))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # Only our parsers' own words: a library's may quote the file.
        why = f": {error}" if type(error) is ValueError and str(error).startswith(("it ", "a ", "the ")) else ""
        return Answer(lack=f"{what} is not understood{why}")


class Observer:
    def __init__(self, saved: Saved, target: Target) -> None:
        self._saved, self._target, self._probes = saved, target, probes.of(target)

    def read(self, name: str, parse: Callable[[str], Value]) -> Answer[Value]:
        what = f"the output of `{self._probes[name].title}`" if name in self._probes else f"the saved {name}"
        return _answer(what, lambda: parse(self._saved.content(name).decode(errors="replace")))

    def counted(self) -> Seen:
        """The counters alone."""
        seen = Seen(self._target.name, self._saved.absent, time=self._saved.record.time)
        if not seen.absent:
            seen.counters = {kind: self.read(*source) for kind, source in _COUNTERS[self._target.nos].items()}
        return seen

    def identity(self) -> Answer[Identity]:
        return self.read(IDENTITY, _IDENTITY.validate_json)

    def impostor(self, names: Collection[str]) -> str | None:
        """The other device of the build that answered in this one's place. `names` are in lower case."""
        identity = self.identity().value
        name = short_name(identity.name) if identity else ""
        return name if name != self._target.name.lower() and name in names else None

    def seen(self, driver: Driver, names: Collection[str]) -> Seen:
        """The driver is not connected. The target has its files."""
        target = self._target
        if self._saved.absent:
            return Seen(target.name, self._saved.absent, mismatches=Answer(lack=ABSENT))
        if other := self.impostor(names):
            return Seen(target.name, f"{other} answers at its address", impostor=True)
        seen = self.counted()
        seen.mismatches = _answer(f"the saved {IDENTITY}", lambda: self._mismatches(driver))
        seen.drift = _answer("its running config", self._drift)
        seen.heard = self.read("lldp.json", lldp.links)
        if target.nos:
            seen.working = self.read(HEALTH, _working)
            return seen
        seen.functions = self.read("sysfs.txt", nics.functions)
        seen.netdevs = self.read("addresses.json", ip.netdevs)
        seen.routes = self.read("routes.json", ip.routes)
        seen.pfc, seen.dscp = self.read("pfc.txt", nics.pfc), self.read("dscp.txt", nics.dscp)
        seen.gpus = self.read("nvlinks.txt", gpus.gpus)
        seen.distances = self.read("gpu-topology.txt", gpus.distances)
        seen.gpudirect, seen.acs = self.read("gpudirect.txt", gpus.gpudirect), self.read("acs.txt", gpus.acs)
        return seen

    def _mismatches(self, driver: Driver) -> list[str]:
        identity = self.identity()()
        named = short_name(identity.name) == self._target.name.lower()
        return [f"it calls itself {identity.name}"] * (not named) + driver.mismatches(identity, self._target)

    def _drift(self) -> list[Difference]:
        saved, target = self._saved, self._target
        if CONFIG in saved.record.failed:
            raise Unknown(saved.record.failed[CONFIG])
        running = {name: saved.content(name) for name in saved.record.configs}
        # After a controller has died, the running config is the build's only until the timer ends.
        found = [_UNCONFIRMED] if saved.content(probes.UNCONFIRMED).strip() else []
        if target.nos == "sonic":
            return [*found, *drift.of_sonic(target, running, saved.content("init_cfg.json"))]
        return [*found, *(drift.of_cumulus if target.nos else drift.of_host)(target, running)]


def _working(text: str) -> Working:
    health = _HEALTH.validate_json(text)
    return Working(health.sessions, health.pfc, health.watchdog)
