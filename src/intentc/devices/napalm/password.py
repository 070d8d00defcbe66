"""A Transport that logs in with a password, which OpenSSH's client takes only from a person.

OpenSSH still reads the user's config and known_hosts, so that both ways of logging in trust the same keys.
"""

import logging
import selectors
import socket
import subprocess
import time
from pathlib import Path

import paramiko

from intentc.devices.piped import Piped
from intentc.devices.ssh import OTHER_KEY, UNKNOWN_KEY, Login, as_root, flags
from intentc.devices.transport import DeviceError, Result, Unreachable

_KEEPALIVE = 10  # seconds
_CHUNK = 1 << 16
_LOST = (OSError, EOFError, paramiko.SSHException)
# paramiko logs a traceback beside each error that it raises, which Python prints unless there is a handler.
logging.getLogger(__name__).addHandler(logging.NullHandler())


class PasswordSsh(Piped):
    """One connection for all commands, opened by the first."""

    def __init__(self, host: str, login: Login, password: str) -> None:
        super().__init__(self._execute_as_root, self.close)
        self._host, self._login, self._password = host, login, password
        self._connection: paramiko.Transport | None = None

    def close(self) -> None:
        """The next command, if there is one, logs in anew."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def _execute_as_root(self, command: str, feed: bytes, timeout: float) -> Result:
        remote, feed = as_root(self._login, command, feed)
        try:
            if not (self._connection and self._connection.is_active()):
                self._connect()
            assert self._connection
            with self._connection.open_session(timeout=self._login.timeout) as channel:
                channel.settimeout(timeout)
                channel.exec_command(remote)
                return _exchange(channel, feed, timeout)
        except _LOST as error:
            self.close()
            raise Unreachable(_reason(error)) from None
        except DeviceError:
            self.close()
            raise

    def _connect(self) -> None:
        self.close()
        config, timeout = _config(self._host, self._login), self._login.timeout
        if config.get("proxyjump", "none") != "none" or config.get("proxycommand", "none") != "none":
            raise DeviceError("the ssh config has a jump host for it, which only a login with a key can use")
        trusted, revoked = _known_keys(config, self._login)
        link = socket.create_connection((config["hostname"], int(config["port"])), timeout)
        self._connection = connection = paramiko.Transport(link)
        connection.set_log_channel(__name__)
        # A server has keys of several types, and shows the first that we ask for.
        options, kinds = connection.get_security_options(), set(trusted.values())
        options.key_types = sorted(options.key_types, key=lambda k: ("ssh-rsa" if "rsa-sha2" in k else k) not in kinds)
        connection.banner_timeout = connection.auth_timeout = timeout
        connection.start_client(timeout=timeout)
        if not connection.initial_kex_done:
            raise Unreachable(f"no answer in {timeout:g} s")
        shown = connection.get_remote_server_key().get_base64()
        if shown in revoked:
            raise Unreachable("its host key is marked as revoked in known_hosts")
        if shown not in trusted:
            raise Unreachable(OTHER_KEY if trusted else UNKNOWN_KEY)
        connection.auth_password(config["user"], self._password)
        connection.set_keepalive(_KEEPALIVE)


def _reason(error: Exception) -> str:
    """In OpenSSH's words, by which the driver chooses its exception."""
    if isinstance(error.__context__, TimeoutError) or "timeout" in str(error).lower():
        return "Connection timed out"
    if isinstance(error, paramiko.AuthenticationException):
        return "Permission denied: check the user name and the password"
    return str(error) or "the connection ended"


def _exchange(channel: paramiko.Channel, feed: bytes, timeout: float) -> Result:
    deadline, out, err = time.monotonic() + timeout, bytearray(), bytearray()
    try:
        channel.sendall(feed)
        channel.shutdown_write()
    except OSError:
        if not channel.exit_status_ready():  # otherwise sudo refused before it read all, and says why
            raise
    with selectors.DefaultSelector() as selector:
        selector.register(channel, selectors.EVENT_READ)
        while True:
            ended = channel.eof_received or channel.closed
            while channel.recv_ready():
                out += channel.recv(_CHUNK)
            while channel.recv_stderr_ready():
                err += channel.recv_stderr(_CHUNK)
            if ended:
                break
            if (left := deadline - time.monotonic()) <= 0:
                raise Unreachable(f"no answer in {timeout:g} s")
            selector.select(left)
    # Without a status the connection was lost.
    if not channel.status_event.wait(timeout) or channel.exit_status < 0:
        raise Unreachable("the connection ended during a command")
    return Result(channel.exit_status, out.decode(errors="replace"), err.decode(errors="replace"))


def _openssh(*words: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise DeviceError(f"there is no {words[0]} on this machine: install OpenSSH's client") from None


def _config(host: str, login: Login) -> dict[str, str]:
    """The settings that ssh would use for this host. `-G` connects to nothing."""
    done = _openssh("ssh", "-G", *flags(login), "--", host)
    if done.returncode:
        raise DeviceError(f"ssh cannot work out how to reach it: {done.stderr.strip()}")
    return {key: value for key, _, value in (line.partition(" ") for line in done.stdout.splitlines())}


def _known_keys(config: dict[str, str], login: Login) -> tuple[dict[str, str], set[str]]:
    """The host's keys with their types, and the revoked ones."""
    host, port = config["hostname"], config["port"]
    name = config.get("hostkeyalias") or (host if port == "22" else f"[{host}]:{port}")
    own = [login.known_hosts] if login.known_hosts else config.get("userknownhostsfile", "").split()
    trusted, revoked = {}, set()
    for file in (Path(each).expanduser() for each in (*own, *config.get("globalknownhostsfile", "").split())):
        for line in _openssh("ssh-keygen", "-F", name, "-f", str(file)).stdout.splitlines() if file.is_file() else ():
            match line.split():
                case ["@revoked", _, _, key, *_]:
                    revoked.add(key)
                case [names, kind, key, *_] if not names.startswith(("#", "@")):
                    trusted[key] = kind
    return trusted, revoked
