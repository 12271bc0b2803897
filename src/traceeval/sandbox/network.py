"""The user's settings that a package manager needs in order to reach a registry."""

import os
from collections.abc import Mapping

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    *("NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"),
)


def network_env() -> dict[str, str]:
    """The user's proxy and CA variables, for the `env` of a command with `Access.INSTALL`.

    Such a command can read the certificates that they name. A proxy's address keeps its password.
    """
    names = (*_PROXIES, *map(str.upper, _PROXIES))
    proxies = {name: os.environ[name] for name in names if os.environ.get(name)}
    return proxies | {
        name: os.pathsep.join(map(os.path.abspath, filter(None, os.environ[name].split(os.pathsep))))
        for name in _CERTIFICATES
        if os.environ.get(name)
    }


def certificates(env: Mapping[str, str]) -> list[str]:
    """The files and folders of certificates that these variables name."""
    return [path for name in _CERTIFICATES for path in env.get(name, "").split(os.pathsep) if path]
