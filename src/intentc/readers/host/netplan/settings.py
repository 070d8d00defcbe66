"""A host's netplan settings in one form, equal for all the ways of writing them."""

from typing import Any

from intentc.facts.source import Source
from intentc.readers import yamltree
from intentc.readers.host.netplan.keys import BOOLEANS, FLAGS


def tree(sources: list[Source]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for source in sources:
        found = normal("", yamltree.load(source)[0])
        _merge(merged, found if isinstance(found, dict) else {})
    return merged


def _merge(into: dict[str, Any], tree: dict[str, Any]) -> None:
    for key, value in tree.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value


def normal(key: str, value: Any) -> Any:
    """A list becomes a mapping of its items, since their order means nothing."""
    if isinstance(value, dict):
        return {name: normal(name, item) for name, item in sorted(value.items())}
    if isinstance(value, list):
        items = [normal("", item) for item in value]
        return {" ".join(f"{k} {v}" for k, v in i.items()) if isinstance(i, dict) else i: "" for i in items}
    text = str(value or "")
    return str(BOOLEANS.get(text.lower(), text)).lower() if key in (*FLAGS, "on-link") else text
