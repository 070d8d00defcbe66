"""Several commands in one exchange, since each exchange costs a round trip."""

from collections.abc import Collection, Mapping

from intentc.devices.transport import DeviceError, Transport

_MARK = "@@intentc"


def gather(transport: Transport, commands: Mapping[str, str], optional: Collection[str] = ()) -> dict[str, str]:
    """Each command's output, by its name. An optional one that fails is left out."""
    script = "".join(f"{{ {command}; }} </dev/null; printf '\\n{_MARK} %s\\n' $?\n" for command in commands.values())
    rest, outputs = transport.run(script).out, {}
    for name, command in commands.items():
        output, mark, rest = rest.partition(f"\n{_MARK} ")
        status, _, rest = rest.partition("\n")
        if mark and status == "0":
            outputs[name] = output
        elif name not in optional or not mark:
            raise DeviceError(
                f"`{command}` failed; check that this is a SONiC switch and that it has finished starting"
            )
    return outputs
