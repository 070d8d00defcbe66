"""Facts about designs, hardware and software. The data is in `data/`, each file with its sources."""

from pathlib import Path
from typing import Any

import yaml

DATA = Path(__file__).with_name("data")


def load(name: str) -> Any:
    """Parse one of the catalog's own YAML files."""
    return yaml.load((DATA / f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
