"""Checks a folder of built packages against this clone, for what would fail on an index or after installing.

Usage: python scripts/check_dist.py FOLDER
"""

import email
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parent.parent
CORE = "traceeval"

_NOT_INSTALLED = {
    *("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore"),
    *("package.json", "tsconfig.json", "eslint.config.mjs"),
}
"""Files at the top of a package's folder that serve only to build or lint it."""
_JAVA_PRODUCTS = (
    *("built/*/agent.jar", "built/*/agent-runner.jar", "built/*/agent-maven.jar"),
    *("built/*/jdk-api.zip", "built/*/central.txt"),
)
_JS_PRODUCTS = ("built/*/typescript.cjs", "built/*/LICENSE.txt", "built/*/ThirdPartyNoticeText.txt")
_TASKSET = "traceeval_verifiers.py"
_COMPILED_PROBE = "tracing/shim/compiled_mark.*.so"
_RELATIVE_LINK = re.compile(r"\]\((?!https?://|#)([^)]*)\)")


def faults(folder: Path) -> Iterator[str]:
    core = next(folder.glob(f"{CORE}-*.whl"), None)
    if core is None:
        yield f"{folder} has no wheel of {CORE}."
        return
    version = core.name.split("-")[1]
    for package in [CORE, *sorted(path.parent.name for path in ROOT.glob("src/*/pyproject.toml"))]:
        for name in (f"{package}-{version}.tar.gz", f"{package}-{version}-py3-none-any.whl"):
            if not (folder / name).is_file():
                yield f"{name} was not built; give every package the core's version."
        for path in sorted(folder.glob(f"{package}-*.whl")):
            with zipfile.ZipFile(path) as wheel:
                found = [*_content_faults(wheel, package, path.stem), *_metadata_faults(wheel, version)]
            yield from (f"{path.name} {fault}." for fault in found)


def _content_faults(wheel: zipfile.ZipFile, package: str, stem: str) -> Iterator[str]:
    held = {name for name in wheel.namelist() if not name.endswith("/") and ".dist-info/" not in name}
    products = list({"traceeval_java": _JAVA_PRODUCTS, "traceeval_js": _JS_PRODUCTS}.get(package, ()))
    if not stem.endswith("-any"):
        products.append(_COMPILED_PROBE)
    if "-linux_" in stem:
        yield "has a platform tag that an index refuses; retag it with auditwheel"
    for product in products:
        matches = {name for name in held if PurePosixPath(name).match(f"{package}/{product}")}
        if not any(wheel.getinfo(name).file_size for name in matches):
            yield f"lacks {product}; see why its build hook left that out"
        held -= matches
    sources = _sources(package) | ({_TASKSET} if package == CORE else set())
    optional = {f"{package}/{name}" for name in _NOT_INSTALLED}
    for name in sorted((sources | {f"{package}/py.typed"}) - optional - held):
        yield f"lacks {name}; include it in pyproject.toml"
    for name in sorted(held - sources):
        yield f"holds {name}, which is no source file; exclude it in pyproject.toml"


def _sources(package: str) -> set[str]:
    """What git knows of or would add, as paths in a wheel."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", package]
    listed = subprocess.run(command, cwd=ROOT / "src", check=True, stdout=subprocess.PIPE, text=True).stdout
    return {name for name in listed.split("\0") if (ROOT / "src" / name).is_file()}


def _metadata_faults(wheel: zipfile.ZipFile, version: str) -> Iterator[str]:
    (name,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    text = wheel.read(name).decode()
    fields = email.message_from_string(text)
    if fields["Name"] != CORE and f"{CORE}=={version}" not in fields.get_all("Requires-Dist", []):
        yield f"does not require {CORE}=={version}; change the pin in its pyproject.toml"
    if name.replace("METADATA", "licenses/LICENSE") not in wheel.namelist():
        yield "lacks its LICENSE; name it under license-files"
    if fields["Description-Content-Type"] != "text/markdown":
        yield "has no description in Markdown; name a README.md as its readme"
    for target in _RELATIVE_LINK.findall(text):
        yield f"links to {target}, which an index's page cannot follow; name the file without a link"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
