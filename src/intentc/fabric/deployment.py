"""The fabric together with what its buyer and its scheduler need to know."""

from dataclasses import dataclass, fields
from decimal import Decimal

from intentc.catalog.hosts import host_profiles
from intentc.catalog.optics import reaches
from intentc.fabric import hazards, planner, provisioning, scheduling
from intentc.fabric.bundles import Bundle, Pins, bundles
from intentc.fabric.model import Fabric
from intentc.intent.deployment import Bom, Scheduler
from intentc.intent.model import Intent
from intentc.intent.problems import Problems


@dataclass(slots=True, eq=False)
class Deployment(Fabric):
    bundles: list[Bundle]
    bom: Bom
    domain_kw: Decimal
    domains_per_rack: int
    scheduler: Scheduler
    pulled_trays: dict[int, list[str]]  # by NVL72 rack: the names of its trays that are out of service
    hazards: list[hazards.Hazard]
    first_boot: provisioning.FirstBoot | None


def plan(intent: Intent, problems: Problems) -> Deployment:
    scheduling.check_keys(intent, problems)
    fabric = planner.plan(intent, problems)
    scheduling.check_hosts(intent, fabric, problems)
    pins = _pins(intent, fabric, problems)
    first_boot = provisioning.plan(intent, fabric, problems)
    if problems.found:
        raise problems.error()

    # A design's figures are for its own hosts. Those of another size take them by the GPU.
    design, shape, usual = fabric.design, fabric.sizing.shape, host_profiles()[fabric.design.host_profile]
    usual_gpus, gpus = usual.gpus * usual.hosts_per_domain, shape.nics * shape.hosts_per_domain
    bundled = list(bundles(fabric, pins))
    pulled = scheduling.pulled_trays(intent, fabric)
    fabric.notes += [*scheduling.notes(intent, fabric, pulled), *provisioning.notes(first_boot)]
    return Deployment(
        **{field.name: getattr(fabric, field.name) for field in fields(Fabric)},
        bundles=bundled,
        bom=intent.bom,
        domain_kw=intent.bom.domain_power or Decimal(str(design.domain_kw)) * gpus / usual_gpus,
        domains_per_rack=intent.bom.domains_per_rack or max(1, design.domains_per_rack * usual_gpus // gpus),
        scheduler=intent.scheduler,
        pulled_trays=pulled,
        hazards=hazards.find(intent, fabric, bundled),
        first_boot=first_boot,
    )


def _pins(intent: Intent, fabric: Fabric, problems: Problems) -> Pins:
    known = {reach.name: reach for reach in reaches(fabric.speed)}
    pins = {}
    for segment, name in intent.optics:
        if name in known:
            pins["leaf" if segment == "host" else segment] = known[name]
        elif name:
            message = f"{name} has one fibre for all its lanes, so it cannot be split into {fabric.speed}G links"
            problems.add(("optics", segment), message, f"use {' or '.join(known)}")
    return pins
