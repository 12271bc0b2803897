"""Tells from a project's code which packages it uses, for the dependencies that its test group leaves out."""

import re
import sys
from collections.abc import Iterable

from packaging.utils import canonicalize_name

from traceeval_python.recording.environments.folders import Folder, strings
from traceeval_python.recording.environments.projects import is_test_support, pytest_settings

_IMPORT = re.compile(
    r"^([ \t]*)(?:import|from)[ \t]+([A-Za-z_][\w.]*)(?:[ \t]+import[ \t]+(\w+))?", re.MULTILINE
)
_IMPORT_OR_SKIP = re.compile(r"""importorskip\(\s*["']([\w.]+)""")
_IMPORTS_PKG_RESOURCES = re.compile(r"""^(?:import |from |__import__\(["'])pkg_resources\b""", re.MULTILINE)
_PLUG_INS = {
    "pytest-asyncio": r"mark\.asyncio|asyncio[_-]mode|pytest_asyncio",
    "pytest-mock": r"[(,]\s*mocker\s*[,):]",
    "pytest-benchmark": r"--benchmark-|def test\w*\(benchmark\b",
    "pytest-django": r"mark\.django_db|^DJANGO_SETTINGS_MODULE$",
}
_PLUG_INS_IN_SETTINGS = {
    "pytest-cov": r"--(no-)?cov\b",
    "pytest-xdist": r"(^|\s)(-n\s*(auto|logical|\d|$)|--numprocesses|--dist\b)",
    "pytest-timeout": r"--timeout|^timeout$",
    "pytest-rerunfailures": r"--reruns",
}
# A module's name is no proof of its package's, so only these are installed without being declared.
_SAME_NAME = (
    *("aiohttp", "anyio", "attrs", "chardet", "click", "cryptography", "django", "fastapi", "flask"),
    *("freezegun", "httpx", "hypothesis", "jinja2", "jsonschema", "loguru", "lxml", "matplotlib", "mock"),
    *("networkx", "numpy", "openai", "pandas", "parameterized", "psutil", "pydantic", "pytz", "requests"),
    *("requests_mock", "responses", "respx", "rich", "scipy", "setuptools", "six", "sqlalchemy", "sympy"),
    *("testfixtures", "toml", "tqdm", "trio", "trustme", "typer", "typing_extensions", "uvicorn", "werkzeug"),
)
_WELL_KNOWN = {
    **{name: name.replace("_", "-") for name in _SAME_NAME},
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "pil": "pillow",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "cv2": "opencv-python-headless",
}
_CHORES = ("setup.py", "noxfile.py", "scripts/", "tools/")
_OTHER_NAMES = {
    "opencv-python": "cv2",
    "scikit-image": "skimage",
    "protobuf": "google-protobuf",
    "grpcio": "grpc",
}


class Usage:
    """What a project's tests and modules import, and which words and pytest plug-ins its tests use."""

    def __init__(self, folder: Folder, modules: Iterable[str], *, is_package: bool) -> None:
        settings = pytest_settings(folder)
        self.configured_plug_ins = _found(
            _PLUG_INS | _PLUG_INS_IN_SETTINGS, "\n".join([*settings, *strings(settings, "addopts")])
        )
        self.plug_ins = set(self.configured_plug_ins)
        self.test_words: set[str] = set()
        self.needs_pkg_resources = False
        self._anywhere: set[str] = set()
        self._by_tests: set[str] = set()
        """These are imported by a test, or by another module whenever it is loaded."""
        unconditional = set()
        for path in (path for path in modules if not path.startswith(_CHORES)):
            text, is_test = folder.text(path), is_test_support(path)
            imports = _IMPORT.findall(text) + [(" ", name, "") for name in _IMPORT_OR_SKIP.findall(text)]
            for indent, module, member in imports:
                if (top := module.partition(".")[0]) not in sys.stdlib_module_names:
                    names = _package_names(f"{module}.{member}")
                    self._anywhere |= names
                    self._by_tests |= names if is_test or not indent else set()
                    # A package is trusted to have declared what its own modules need.
                    unconditional |= {top} if not indent and (is_test or not is_package) else set()
            self.needs_pkg_resources |= bool(_IMPORTS_PKG_RESOURCES.search(text))
            if is_test:
                self.plug_ins |= _found(_PLUG_INS, text)
                self.test_words.update(re.findall(r"[a-z]+\d?", text.lower()))
        own = {
            name.removesuffix(".py")
            for path in folder.source.paths
            if path.endswith(".py") and not is_test_support(path)
            for name in path.split("/")[:2]
        }
        self.well_known = {
            _WELL_KNOWN[top.lower()] for top in unconditional - own if top.lower() in _WELL_KNOWN
        }
        """The well-known packages without which some of its modules cannot be imported."""

    def uses(self, package: str, *, even_optionally: bool = False) -> bool:
        """Whether a declared package seems to be imported, going by the usual ways of naming one."""
        short = re.sub(r"^(python-|py-?)|-(python|py|sdk|binary|client)$", "", package)
        imported = self._anywhere if even_optionally else self._by_tests
        return not imported.isdisjoint({package, short, _OTHER_NAMES.get(package)})


def _found(signs: dict[str, str], text: str) -> set[str]:
    return {name for name, sign in signs.items() if re.search(sign, text, re.MULTILINE)}


def _package_names(module: str) -> set[str]:
    """What the package that holds a module might be called."""
    parts = module.lower().strip(".").split(".")
    names = {canonicalize_name("-".join(parts[:length])) for length in (1, 2, 3)}
    return {*names, _WELL_KNOWN.get(parts[0], parts[0])}
