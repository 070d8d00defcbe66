"""Whether a running device is the planned one, answers, and has the build's config."""

from collections import defaultdict
from typing import Any

from intentc.facts.live import Answer, Live, Seen
from intentc.facts.source import Spot
from intentc.validators.live import each_device, everyone, live_rule
from intentc.validators.rule import Fault, Results, Skip

_SHOWN = 20  # differences of one device


@live_rule("syntax/wrong-device", "error")
def wrong_device(live: Live) -> Results:
    """A device's name, platform or release is not the build's.

    Why: The inventory's address may lead to another device, and a config for another release can mean something else.

    Fix: Correct the inventory or the intent, or give the device its name and release.
    """
    for seen in everyone(live):
        if seen.impostor and seen.absent:
            yield Fault(seen.name, seen.absent, "correct its management address in the inventory")
        elif seen.mismatches.value is None:
            yield Skip(seen.mismatches.lack, seen.name)
        for mismatch in seen.mismatches.value or ():
            yield Fault(seen.name, mismatch, "correct the inventory or the intent, or else the device")


@live_rule("syntax/no-answer", "error")
@each_device
def no_answer(live: Live, seen: Seen) -> Results:
    """A command that every healthy device answers is missing, fails, or prints something that is not understood.

    Why: The service or driver behind it may be down, and the rules that need it could not run.

    Fix: Run the command on the device.
    """
    own = (seen.heard, seen.working) if seen.name in live.switches else (seen.functions, seen.netdevs, seen.gpus)
    needed: tuple[Answer[Any], ...] = (seen.mismatches, seen.drift, *own)
    for lack in dict.fromkeys(answer.lack for answer in needed if answer.value is None):
        yield Fault(seen.name, lack, "log in to the device, and see why")


@live_rule("syntax/running-config", "error")
@each_device
def running_config(live: Live, seen: Seen) -> Results:
    """A setting that intentc owns differs in meaning from the build's.

    Why: The build was checked, and this was not. The next push undoes it, and a replacement will not have it.

    Fix: Push the build, or put the change into the intent. A drain by hand is a warning.
    """
    built = live.built_switch(seen.name) if seen.name in live.switches else live.built_host(seen.name)
    paths = {source.name: source.path for source in built.sources}
    ports: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for each in seen.drift():
        if each.kind == "hidden":
            yield Skip(each.text, seen.name)
        elif each.kind == "drain":
            yield Fault(seen.name, each.text, "run the undrain playbook when the work is done", severity="warning")
        else:
            ports[each.text, each.file] += [each.port] if each.port else []
    hint = "push the build, or put the change into the intent"
    for (text, file), where in list(ports.items())[:_SHOWN]:
        spot = Spot(paths[file]) if file in paths else None
        yield Fault(seen.name, f"differs from the build: {text}", hint, ports=where, spot=spot)
    if len(ports) > _SHOWN:
        message = f"{len(ports) - _SHOWN:,} more settings differ from the build's"
        yield Fault(seen.name, message, "the push playbook lists them all with --check", cause="more settings differ")
