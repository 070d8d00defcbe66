"""SONiC's databases, as its tools print them."""

from typing import Any

from pydantic import BaseModel, TypeAdapter

from intentc.devices.exchange import json_as

Tables = dict[str, Any]
Hashes = dict[str, dict[str, str]]  # each key's fields

PORT_NAMES = "sonic-db-dump -n COUNTERS_DB -k COUNTERS_PORT_NAME_MAP"


class _Dumped(BaseModel):
    value: dict[str, str]


_TABLES = TypeAdapter(dict[str, dict[str, dict[str, str | list[str]]]])
_FILE, _DUMP = TypeAdapter(Tables), TypeAdapter(dict[str, _Dumped])


def tables(text: str | bytes, what: str) -> Tables:
    """CONFIG_DB, from `sonic-cfggen -d --print-data`."""
    return json_as(_TABLES, text, what)


def file(text: str | bytes, what: str) -> Tables:
    """One that is loaded into CONFIG_DB. People edit these, and the switch passes over what is no table."""
    return json_as(_FILE, text, what)


def hashes(dump: str) -> Hashes:
    return {key: entry.value for key, entry in json_as(_DUMP, dump, "the output of `sonic-db-dump`").items()}


def port_objects(dump: str) -> dict[str, str]:
    """Each port's object ID, from the output of PORT_NAMES."""
    return hashes(dump).get("COUNTERS_PORT_NAME_MAP", {})
