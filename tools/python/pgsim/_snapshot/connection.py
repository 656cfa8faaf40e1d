"""HTTP to one address. `http.client` knows no proxies and follows no redirects."""

import http.client
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from .._errors import InputError


class RefusedError(InputError):
    """The server answered, but not with what was asked."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NotHttpError(InputError):
    """The server speaks HTTP/2, as Ray's GCS does."""


def _users_token() -> str | None:
    """From where Ray's own clients take it."""
    if token := os.environ.get("RAY_AUTH_TOKEN"):
        return token.strip()
    path = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or "~/.ray/auth_token").expanduser()
    return path.read_text().strip() if path.is_file() else None


def _cause_in(body: bytes) -> str:
    try:
        text = str(json.loads(body)["msg"])
    except (ValueError, KeyError, TypeError):
        text = body.decode(errors="replace")
    return repr(" ".join(text.split())[:300])


class Connection:
    def __init__(self, address: str, timeout: float) -> None:
        self.has_scheme = "://" in address
        try:
            parts = urlsplit(address.strip() if self.has_scheme else f"http://{address.strip()}")
            port = parts.port
        except ValueError as error:
            raise InputError(f"{address!r} is no address: {error}") from None
        is_plain = parts.username is None and not parts.query and (self.has_scheme or port)
        if parts.scheme not in ("http", "https") or not parts.hostname or not is_plain:
            raise InputError(
                "give the address of the cluster's dashboard, as http://HOST:8265, "
                "or of its GCS, as HOST:6379"
            )
        self.address, self.timeout = parts.netloc, timeout
        self._is_secure, self._prefix = parts.scheme == "https", parts.path.rstrip("/")
        self._headers: dict[str, str] = {}

    def get(self, path: str, query: Sequence[tuple[str, object]] = ()) -> Any:
        target = f"{self._prefix}{path}?{urlencode(query)}".rstrip("?")
        status, body = self._exchange(target)
        # The token goes only to a server that asks for one.
        if status == http.client.UNAUTHORIZED and not self._headers and (token := _users_token()):
            if not token.isprintable() or not token.isascii():
                raise InputError("Ray's token must be one line of ASCII")
            self._headers = {"Authorization": f"Bearer {token}"}
            status, body = self._exchange(target)
        if status != http.client.OK:
            raise RefusedError(self._describe_refusal(path, status, body), status)
        try:
            return json.loads(body)
        except ValueError:
            raise InputError(f"{self.address} is no Ray dashboard: {path} is not JSON") from None

    def _describe_refusal(self, path: str, status: int, body: bytes) -> str:
        if http.client.MULTIPLE_CHOICES <= status < http.client.BAD_REQUEST:
            return f"{self.address} redirects elsewhere, which pgsim does not follow"
        if status in (http.client.UNAUTHORIZED, http.client.FORBIDDEN):
            return (
                f"{self.address} needs the cluster's token, from `ray get-auth-token` on its head; "
                "put it in RAY_AUTH_TOKEN, or in the file that RAY_AUTH_TOKEN_PATH names"
            )
        return f"{self.address} answered {path} with status {status}: {_cause_in(body)}"

    def _exchange(self, target: str) -> tuple[int, bytes]:
        kind = http.client.HTTPSConnection if self._is_secure else http.client.HTTPConnection
        try:
            connection = kind(self.address, timeout=self.timeout)
            try:
                connection.request("GET", target, headers=self._headers)
                response = connection.getresponse()
                return response.status, response.read()
            finally:
                connection.close()
        except (OSError, ValueError, http.client.HTTPException) as error:
            # HTTP/2 opens with a frame of settings, whose length starts with a zero.
            if isinstance(error, http.client.BadStatusLine) and str(error).startswith("\0"):
                raise NotHttpError(
                    f"{self.address} is no dashboard; if it is the GCS, leave out http://"
                ) from None
            raise InputError(f"cannot read from {self.address}: {error!r}") from None
