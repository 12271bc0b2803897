"""Downloads one file from a registry."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from traceeval.errors import InputError, TraceEvalError
from traceeval.source.limits import check_archive_size

_TIMEOUT = 120


class NotFoundError(InputError):
    """The registry has no such file. A fetcher rewords this with the package's name."""


def download(
    url: str,
    target: Path,
    *,
    headers: Mapping[str, str] | None = None,
    ca_bundle: str | None = None,
    proxy: str | None = None,
    as_sent: bool = False,
) -> str:
    """Saves an `http`, `https` or `file` URL, and returns `sha256:` and its digest.

    `proxy` outranks the environment's, which holds otherwise. `as_sent` ignores `Content-Encoding`, which
    some servers put on every `.gz` file.
    """
    _save(url, target, headers, ca_bundle, proxy, as_sent)
    with target.open("rb") as stream:
        return "sha256:" + hashlib.file_digest(stream, "sha256").hexdigest()


def read_page(
    url: str, *, headers: Mapping[str, str] | None, ca_bundle: str | None, proxy: str | None
) -> tuple[str, str | None, bytes]:
    """A page's address after any redirects, its content type if that is given, and its content."""
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "page")
        return *_save(url, page, headers, ca_bundle, proxy, False), page.read_bytes()


def _save(
    url: str,
    target: Path,
    headers: Mapping[str, str] | None,
    ca_bundle: str | None,
    proxy: str | None,
    as_sent: bool,
) -> tuple[str, str | None]:
    parts = urlsplit(url)
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"  # Without credentials.
    if parts.scheme == "file":
        from urllib.request import url2pathname

        local = Path(url2pathname(parts.path))
        if not local.is_file():
            raise NotFoundError(f"{shown} does not exist; check the name and version.")
        check_archive_size(shown, local.stat().st_size)
        shutil.copyfile(local, target)
        return url, None
    return _download_http(url, shown, target, headers, ca_bundle, proxy, as_sent)


def _download_http(
    url: str,
    shown: str,
    target: Path,
    headers: Mapping[str, str] | None,
    ca_bundle: str | None,
    proxy: str | None,
    as_sent: bool,
) -> tuple[str, str | None]:
    import requests
    import urllib3
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(2, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            reply = session.get(
                url,
                headers={**({"Accept-Encoding": "identity"} if as_sent else {}), **(headers or {})},
                stream=True,
                timeout=_TIMEOUT,
                verify=ca_bundle or True,
                proxies=_for_both_schemes(proxy) if proxy else None,
            )
            if reply.status_code == 407:
                raise requests.exceptions.ProxyError
            if reply.status_code in (403, 404, 410):
                raise NotFoundError(
                    f"{shown} is not to be had (HTTP {reply.status_code}); check the name and version."
                )
            if not reply.ok:
                raise TraceEvalError(
                    f"{shown} answered HTTP {reply.status_code}; check the registry's settings and try again."
                )
            with target.open("wb") as stream:
                for chunk in reply.raw.stream(1 << 16, decode_content=not as_sent):
                    stream.write(chunk)
                    check_archive_size(shown, stream.tell())
            return reply.url, reply.headers.get("Content-Type")
    except (requests.exceptions.ProxyError, requests.exceptions.InvalidProxyURL):
        raise TraceEvalError(
            f"{shown} could not be fetched through the proxy; check the proxy's address and password."
        ) from None
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise TraceEvalError(
            f"{shown} could not be fetched ({type(error).__name__}); check the network and try again."
        ) from None


def _for_both_schemes(proxy: str) -> dict[str, str]:
    return dict.fromkeys(("http", "https"), proxy if "://" in proxy else f"http://{proxy}")
