"""A Transport over the system's OpenSSH client, so that the user's own config, agent and jump hosts apply."""

import os
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Self

from intentc.devices.piped import Piped
from intentc.devices.transport import DeviceError, Result, Unreachable

UNKNOWN_KEY = "its host key is not known: compare the fingerprint on the console, and add the key to known_hosts"
OTHER_KEY = "its host key is not the known one: if the device was replaced, remove the old key with ssh-keygen -R"
_SSH_FAILED = 255
# These come before the user's config, and in ssh the first value wins.
_ALWAYS = (
    "StrictHostKeyChecking=yes",
    "NoHostAuthenticationForLocalhost=no",
    "BatchMode=yes",
    "RequestTTY=no",
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "LogLevel=ERROR",
    "ControlMaster=auto",
    "ControlPersist=120",  # seconds for which a connection outlives a controller that was killed
    "ServerAliveInterval=10",
)
# The first line of input is sudo's password. It is tried on its own first: after a wrong one sudo would take the
# command's lines for further tries, and where none is needed the command would get the password as its first line.
_AS_ROOT = """IFS= read -r password
[ "$(id -u)" != 0 ] || exec sh -c "$1"
if [ -z "$password" ] || sudo -kn sh -c : 2>/dev/null </dev/null; then exec sudo -n sh -c "$1"; fi
printf '%s\\n' "$password" | sudo -kS -p '' sh -c : || exit
{ printf '%s\\n' "$password"; cat; } | sudo -kS -p '' sh -c "$1"
"""


@dataclass(frozen=True, slots=True)
class Login:
    """What is None is left to the user's ssh config."""

    user: str | None = None
    port: int | None = None
    key_file: str | os.PathLike[str] | None = None
    known_hosts: str | os.PathLike[str] | None = None
    config: str | os.PathLike[str] | None = None  # in place of ~/.ssh/config
    timeout: int = 10  # seconds to connect
    sudo_password: str | None = field(default=None, repr=False)


def as_root(login: Login, command: str, feed: bytes) -> tuple[str, bytes]:
    """The command and the input to send, for `command` to run as root."""
    password = login.sudo_password or ""
    if "\n" in password:
        raise DeviceError("the password for sudo has a line break in it")
    return f"sh -c {quote(_AS_ROOT)} intentc {quote(command)}", f"{password}\n".encode() + feed


def flags(login: Login) -> list[str]:
    given = {"-F": login.config, "-l": login.user, "-p": login.port}
    return [word for flag, value in given.items() if value for word in (flag, str(value))]


class Ssh(Piped):
    """One connection for all commands, opened by the first. Use it in a `with`, or `close` it."""

    def __init__(self, host: str, login: Login | None = None) -> None:
        super().__init__(self._execute_as_root, self.close)
        self._host, self._login = host, login or Login()
        self._folder: TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The next command, if there is one, logs in anew. Another thread may call it, to end one under way."""
        folder, self._folder = self._folder, None
        if folder is None:
            return
        # Without its socket a connection that does not answer is of no use to anyone, and ends by itself.
        with folder, suppress(Unreachable):
            if Path(folder.name, "socket").exists():
                self._ssh(folder.name, ["-O", "exit", "--", self._host], b"", self._login.timeout)

    def _execute_as_root(self, command: str, feed: bytes, timeout: float) -> Result:
        remote, feed = as_root(self._login, command, feed)
        # Under /tmp, since a socket's path may have only about 100 bytes.
        folder = self._folder = self._folder or TemporaryDirectory(prefix="intentc-ssh-", dir="/tmp")
        try:
            result = self._ssh(folder.name, ["--", self._host, remote], feed, timeout)
            if result.status == _SSH_FAILED:
                raise Unreachable(_reason(result.err))
        except Unreachable:
            self.close()
            raise
        return result

    def _ssh(self, folder: str, words: list[str], feed: bytes, timeout: float) -> Result:
        try:
            done = subprocess.run(
                ["ssh", *self._options(folder), *words],
                input=feed,
                capture_output=True,
                timeout=timeout,
                check=False,
                # A jump host's ssh does not get our options. With no terminal and no dialog it cannot ask either.
                start_new_session=True,
                env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
            )
        except subprocess.TimeoutExpired:
            raise Unreachable(f"no answer in {timeout:g} s") from None
        except FileNotFoundError:
            raise DeviceError("there is no ssh on this machine: install OpenSSH's client") from None
        return Result(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))

    def _options(self, folder: str) -> list[str]:
        login = self._login
        options = [*_ALWAYS, f"ControlPath={folder}/socket", f"ConnectTimeout={login.timeout}"]
        if login.key_file:
            options += [f"IdentityFile={_path(login.key_file)}", "IdentitiesOnly=yes"]
        if login.known_hosts:
            options.append(f"UserKnownHostsFile={_path(login.known_hosts)}")
        return [*flags(login), *(word for option in options for word in ("-o", option))]


def _path(path: str | os.PathLike[str]) -> str:
    """As ssh_config wants it: there a space parts two files, and % starts a token."""
    return '"' + os.fspath(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _reason(said: str) -> str:
    if "REMOTE HOST IDENTIFICATION HAS CHANGED" in said:
        return OTHER_KEY
    if "Host key verification failed" in said:
        return UNKNOWN_KEY
    lines = [line.strip() for line in said.splitlines() if line.strip()]
    return "; ".join(lines[-2:]) or "the connection ended"
