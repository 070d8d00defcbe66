"""The output of a command that is run for each port."""

import re

_HEADING = re.compile(r"^== (\S+)\n", re.MULTILINE)


def by_port(text: str) -> dict[str, str]:
    """Each output has a line `== PORT` above it. A port for which the command failed has none."""
    parts = _HEADING.split(text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))
