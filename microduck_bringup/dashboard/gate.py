"""Who may use the dashboard. The page can move motors, so every request passes here."""

import hmac
import ipaddress
import os
import secrets
from collections.abc import Mapping
from urllib.parse import parse_qs, quote, urlsplit

from microduck_core.errors import InputError

TOKEN_VARIABLE = "MICRODUCK_DASHBOARD_TOKEN"
_COOKIE = "microduck_token"
_SHORTEST_TOKEN = 12


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isascii() and port.isdecimal() and len(port) < 6 and int(port) < 65536):
        raise InputError(
            f"the dashboard's address is '{address}'. Write HOST:PORT, like 127.0.0.1:8080, or "
            "0.0.0.0:8080 to open it to the network."
        )
    return host.strip("[]"), int(port)


class Gate:
    """Beyond loopback there is always a token: the user's, or else a new one."""

    def __init__(self, host: str) -> None:
        self.token = os.environ.get(TOKEN_VARIABLE, "")
        if 0 < len(self.token) < _SHORTEST_TOKEN:
            raise InputError(
                f"{TOKEN_VARIABLE} is short. Use {_SHORTEST_TOKEN} characters or more."
            )
        if not (self.token or is_loopback(host)):
            self.token = secrets.token_urlsafe(16)

    @property
    def cookie(self) -> str:
        return f"{_COOKIE}={quote(self.token, safe='')}; Path=/; HttpOnly; SameSite=Strict"

    def refusal(self, path: str, headers: Mapping[str, str]) -> str:
        """The headers' names are in lower case."""
        host = headers.get("host", "")
        if "upgrade" in headers and headers.get("origin", "").partition("://")[2] != host:
            return "Only the dashboard's own page may connect."
        if not self.token:
            # Another site could point its own name at 127.0.0.1, and so become our origin.
            name = host.rpartition(":")[0] if not host.endswith("]") and ":" in host else host
            return "" if is_loopback(name.strip("[]")) else "Open this page as localhost."
        offers = parse_qs(urlsplit(path).query).get("token", [])
        offers += parse_qs(headers.get("cookie", "").replace("; ", "&")).get(_COOKIE, [])
        if any(hmac.compare_digest(offer.encode(), self.token.encode()) for offer in offers):
            return ""
        return "This page needs its token. Open the address that the dashboard printed."
