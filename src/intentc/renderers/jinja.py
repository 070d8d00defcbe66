"""The package's templates. What goes into them is decided in Python."""

from functools import cache
from shlex import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

_ENVIRONMENT = Environment(
    loader=PackageLoader("intentc"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
    optimized=False,  # most templates are rendered once, so compiling is the cost
)
_ENVIRONMENT.filters["shell"] = lambda value: quote(str(value))


@cache
def template(name: str) -> Template:
    return _ENVIRONMENT.get_template(f"{name}.j2")
