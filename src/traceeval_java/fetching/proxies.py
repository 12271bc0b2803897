"""Chooses among the proxies in settings.xml, as Maven does."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from urllib.parse import quote, urlsplit

from traceeval.backend import InputError

Proxy = Mapping[str, str]
"""The text of each element under a `<proxy>`."""

_DEFAULT_PORT = "8080"


def proxy_for(url: str, proxies: Iterable[Proxy]) -> str | None:
    """The address, with any password, of the first active proxy that serves this repository."""
    target = urlsplit(url)
    by_protocol: dict[str, Proxy] = {}
    for proxy in proxies:
        is_active = (proxy.get("active") or "true").lower() == "true"
        if is_active and proxy.get("host") and not _is_exempt(target.hostname or "", proxy):
            by_protocol.setdefault((proxy.get("protocol") or "http").lower(), proxy)
    chosen = by_protocol.get(target.scheme) or (by_protocol.get("http") if target.scheme == "https" else None)
    return _address(chosen) if chosen else None


def _is_exempt(host: str, proxy: Proxy) -> bool:
    patterns = proxy.get("nonProxyHosts", "").lower().split("|")
    return any(fnmatchcase(host, pattern.strip()) for pattern in patterns)


def _address(proxy: Proxy) -> str:
    user, password = proxy.get("username"), proxy.get("password", "")
    if re.fullmatch(r"\{.+\}", password):
        raise InputError(
            f"The password of the proxy {proxy['host']} in settings.xml is encrypted, which only Maven "
            "reads; write it as ${env.NAME} and set that variable."
        )
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    # `protocol` says which repositories it serves. The proxy itself is spoken to in plain HTTP.
    return f"http://{login}{proxy['host']}:{proxy.get('port') or _DEFAULT_PORT}"
