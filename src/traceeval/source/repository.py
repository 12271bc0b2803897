"""Gives a repository one name, however its URL is spelt."""

import re

_URL = re.compile(
    r"""(?:[\w+.-]+:)*?                  # scm:git: and the like
        (?:[\w+.-]+://(?:[^/]*@)?|[\w.-]+@)
        (?P<host>[\w.-]+)(?::\d+(?=/))?[:/]+(?P<path>[^?#]+)""",
    re.VERBOSE,
)
_OWNER_AND_NAME_HOSTS = ("github.com", "bitbucket.org", "codeberg.org")


def repository_name(url: str) -> str | None:
    """Returns `host/owner/name` in lower case and without credentials, or None if the URL is not remote."""
    found = _URL.match(url.strip())
    if not found or url.strip().startswith(("file:", "git+file:")):
        return None
    host, path = found["host"].lower().removeprefix("www."), found["path"].lower().partition("/-/")[0]
    if host in _OWNER_AND_NAME_HOSTS:
        path = "/".join(path.split("/")[:2])
    name = f"{host}/{path.strip('/').removesuffix('.git')}"
    # Some hosts tell repositories apart by the query alone: ?p=name.git
    if named := re.search(r"[?;&]p=([\w./-]+)", url):
        name += "/" + named[1].lower().removesuffix(".git")
    return name
