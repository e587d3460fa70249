"""Where the gateway is, and how to be let in."""

import ipaddress
import os
import re
import ssl
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from muster._errors import Invalid

DEFAULT_URL = "http://127.0.0.1:4280"


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    authority: str
    base_path: str
    tls: ssl.SSLContext | None = field(repr=False)

    def is_name(self) -> bool:
        """Report whether the host is a name, and so may stand for several machines."""
        try:
            ipaddress.ip_address(self.host)
        except ValueError:
            return True
        return False

    def __str__(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.authority}{self.base_path}"


def read_addresses(url: str | Sequence[str] | None, tls: ssl.SSLContext | None) -> list[Address]:
    if url is None:
        url = os.environ.get("MUSTER_URL", "").strip() or DEFAULT_URL
    listed = url.split(",") if isinstance(url, str) else url
    addresses = [_parse(each.strip(), tls) for each in listed if each.strip()]
    if not addresses:
        raise Invalid(f"url or MUSTER_URL names no gateway; give one such as {DEFAULT_URL}")
    return addresses


def _parse(url: str, tls: ssl.SSLContext | None) -> Address:
    """Parse one URL. No error repeats it, since it may hold a secret."""
    malformed = Invalid(f"url or MUSTER_URL must be like {DEFAULT_URL} or https://HOST/PATH, with commas between them")
    try:
        parts = urlsplit(url)
        port = parts.port
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        raise malformed from None
    if parts.scheme not in {"http", "https"} or not re.fullmatch(r"[\w.:%-]+", host):
        raise malformed
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Invalid("url or MUSTER_URL must have no user, query or fragment; give a token as token or MUSTER_TOKEN")
    secure = parts.scheme == "https"
    authority = f"[{host}]" if ":" in host else host
    return Address(
        host=host,
        port=port or (443 if secure else 80),
        authority=f"{authority}:{port}" if port else authority,
        base_path=quote(parts.path.rstrip("/"), safe="/%:@+,;="),
        tls=(tls or ssl.create_default_context()) if secure else None,
    )


class Token:
    """A bearer token, which no repr shows. It may be empty."""

    def __init__(self, given: str | None) -> None:
        text = os.environ.get("MUSTER_TOKEN", "") if given is None else given
        self._text = text.lstrip("\ufeff").strip()  # As read from a file.
        if not re.fullmatch(r"[!-~]*", self._text):
            raise Invalid("token or MUSTER_TOKEN must be one word of ASCII; get one with: muster creds issue --http")

    def header(self) -> str:
        return f"Authorization: Bearer {self._text}\r\n" if self._text else ""

    def hide_in(self, text: str) -> str:
        """Return what a server said without the token, which a proxy may echo."""
        return text.replace(self._text, "[token]") if self._text else text
