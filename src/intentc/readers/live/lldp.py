"""What a running lldpd hears."""

import orjson

from intentc.facts.network import Link
from intentc.facts.source import Source
from intentc.readers.links import lldp


def links(text: str) -> list[Link]:
    """Both of lldpctl's JSON forms have `lldp` at the top, also when nobody is heard."""
    heard = lldp.read(Source.of("device.json", text))
    if heard.flaws or "lldp" not in orjson.loads(text):
        raise ValueError("it is not lldpctl's JSON")
    return heard.links
