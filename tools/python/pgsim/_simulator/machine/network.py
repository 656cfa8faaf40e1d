"""Sockets as far as programs use them to find their address and a free port. None is opened."""

from __future__ import annotations

import ipaddress
import itertools
import socket
from collections.abc import Callable
from typing import Any

from . import guard
from .kernel import kernel
from .process import Host

_ports = itertools.count(29500)
_names: dict[int, tuple[str, int]] = {}  # By descriptor.
hosts: dict[str, Host] = {}  # By name and by address.


def _is_simulated(connection: socket.socket) -> bool:
    return connection.family in (socket.AF_INET, socket.AF_INET6) and guard.guards("network")


def _bind(self: socket.socket, address: Any) -> None:
    if not _is_simulated(self):
        # This machine does not have a simulated node's address.
        return super(socket.socket, self).bind(
            ("", *address[1:]) if address[0] in hosts else address
        )
    _names[self.fileno()] = (address[0] or "0.0.0.0", address[1] or next(_ports))
    return None


def _listen(self: socket.socket, *backlog: int) -> None:
    if not guard.guards("network"):
        super(socket.socket, self).listen(*backlog)


def _connect(self: socket.socket, address: Any) -> None:
    if _is_simulated(self) and self.type == socket.SOCK_DGRAM:
        _names[self.fileno()] = (kernel.current.process.host.address, next(_ports))
    elif guard.guards("network"):
        raise guard.refuse(
            "network",
            "connect to " + (address if isinstance(address, str) else f"{address[0]}:{address[1]}"),
        )
    else:
        super(socket.socket, self).connect(address)


def _getsockname(self: socket.socket) -> Any:
    return _names.get(self.fileno()) or super(socket.socket, self).getsockname()


def _accepting(accept: Callable[[socket.socket], Any]) -> Callable[[socket.socket], Any]:
    def wait_for_nobody(self: socket.socket) -> Any:
        if not guard.guards("network"):
            return accept(self)
        timeout = self.gettimeout()
        if timeout is None:
            kernel.park("socket.accept")
        kernel.sleep(timeout, "socket.accept")
        raise TimeoutError("timed out") if timeout else BlockingIOError()

    return wait_for_nobody


def _closing(close: Callable[[socket.socket], None]) -> Callable[[socket.socket], None]:
    def forget(self: socket.socket) -> None:
        _names.pop(self.fileno(), None)
        close(self)

    return forget


def _address_of(name: Any) -> Any:
    if name in hosts or name == kernel.current.process.host.name:
        return hosts.get(name, kernel.current.process.host).address
    if not name or not guard.guards("network"):
        return name
    try:
        return str(ipaddress.ip_address(name))
    except ValueError:
        if name == "localhost":
            return "127.0.0.1"
        raise guard.refuse("network", f"look up {name}") from None


def _host_by_address(address: str) -> tuple[str, list[str], list[str]]:
    host = hosts.get(_address_of(address)) or Host()
    return host.name, [], [host.address]


def install() -> None:
    methods = {
        "bind": _bind,
        "listen": _listen,
        "connect": _connect,
        "getsockname": _getsockname,
        "accept": _accepting(socket.socket.accept),
        "_real_close": _closing(vars(socket.socket)["_real_close"]),
    }
    for name, method in methods.items():
        setattr(socket.socket, name, method)
    look_up, by_name = socket.getaddrinfo, socket.gethostbyname
    vars(socket).update(
        gethostname=lambda: kernel.current.process.host.name,
        gethostbyname=lambda name: by_name(_address_of(name)),
        gethostbyname_ex=_host_by_address,
        gethostbyaddr=_host_by_address,
        getaddrinfo=lambda host, *rest, **keywords: look_up(_address_of(host), *rest, **keywords),
    )
