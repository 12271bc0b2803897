import pytest

import traceeval
from tests.python.converting.helpers import outcomes, outputs_of, run_all, source_of
from traceeval.backend import HarnessOptions, reasons
from traceeval_python.converting import skipping
from traceeval_python.library.slicer import PythonSlicer

PADDING = "".join(f"    x = {number}\n" for number in range(60))


def test_a_source_without_tests_serves_written_drivers(tmp_path):
    shapes = "import numpy\nclass Shape:\n def area(self): ...\ndef needs_numpy(): return numpy.pi\n"
    source = source_of(tmp_path, {"src/shapes.py": shapes, "setup.py": "def build(): ..."})
    library = PythonSlicer().read(source, HarnessOptions(max_lines=400))
    assert [target.node for target in library.targets()] == ["shapes.Shape.area", "shapes.needs_numpy"]
    assert library.around(library.targets()[1]).missing_imports == ("numpy",)
    assert library.slice({"main.py": b"", "numpy.py": b"pi = 3"}).files == {"shapes.py": shapes.encode()}
    assert library.slice({"main.py": b""}).files == {"shapes.py": b"class Shape:\n def area(self): ...\n"}


# Each library has an `f` that returns 1 only if the cut has all that it needs.
ROUTES = {
    "star_and_all": {
        "__init__.py": "from .a import *\nfrom .b import *\ndef f(): return g() * _h()",
        "a.py": "__all__ = ['g', '_h', 'k']\ndef g(): return 1\ndef _h(): return 1\ndef k(): ...",
        "b.py": "__all__ = []\ndef g(): return 2",
    },
    "bracketed_import": {
        "__init__.py": "from .a import (\n    large,\n    g,\n)\ndef f(): return g()",
        "a.py": f"def large():\n{PADDING}def g(): return 1",
    },
    "names_on_one_line": {
        "__init__.py": "from .a import Large, g\ndef f(): return g()",
        "a.py": f"class Large:\n  def m(self):\n{PADDING}  def n(self): ...\ndef g(): return 1",
    },
    "conditional_import": {
        "__init__.py": "try:\n from ._fast import g\nexcept ImportError:\n from .slow import g\n"
        "def f(): return g()",
        "slow.py": "import sys\nif sys.version_info < (3,):\n def g(): return 0\nelse:\n def g(): return 1",
    },
    "version_file": {
        "__init__.py": "from ._version import __version__\ndef f(): return int(__version__)",
        "_version.py": "__version__ = version = '1'",
    },
    "submodule_loaded_in_passing": {
        "__init__.py": "from .a import other\ndef f(): return a.g()",
        "a.py": "def other(): ...\ndef g(): return 1",
    },
    "import_in_a_function": {
        "__init__.py": "def f():\n from . import a\n return a.g()",
        "a.py": "g = lambda: 1",
    },
    "registry": {
        "__init__.py": "TABLE = {}\ndef register(g): TABLE[0] = g\n@register\ndef g(): return 1\n"
        "def f(): return TABLE[0]()"
    },
    "registry_in_another_module": {
        "__init__.py": "from .a import f\nfrom . import plugin",
        "a.py": "TABLE = []\ndef f(): return TABLE[0]()",
        "plugin.py": "from .a import TABLE\ndef g(): return 1\nTABLE.append(g)",
    },
    "single_dispatch": {
        "__init__.py": "import functools\n@functools.singledispatch\ndef g(x): return 0\n"
        "@g.register\ndef _(x: int): return 1\ndef f(): return g(5)"
    },
    "set_up_on_import": {
        "__init__.py": "def init():\n global ONE\n ONE = 1\nONE = 0\ninit()\ndef f(): return ONE"
    },
    "set_up_without_a_default": {
        "__init__.py": "def init():\n global ONE\n ONE = 1\ninit()\ndef f(): return ONE"
    },
    "computed_method": {
        "__init__.py": "class V:\n def on_a(self): return 1\n"
        " def go(self, x): return getattr(self, 'on_' + x)()\n"
        "def f(): return V().go('a')"
    },
    "called_by_the_standard_library": {
        "__init__.py": "import ast\nclass V(ast.NodeVisitor):\n def __len__(self): ...\n"
        " def visit_Name(self, node): return 1\ndef f(): return V().visit(ast.Name('a'))"
    },
    "operators_and_setters": {
        "__init__.py": "class N:\n def __add__(self, other): return 1\n __radd__ = __add__\n @property\n"
        " def p(self): ...\n @p.setter\n def p(self, value): self.q = value\n"
        "def f():\n n = N()\n n.p = 5 + n\n return n.q"
    },
    "fields_of_a_dataclass": {
        "__init__.py": "import dataclasses\n@dataclasses.dataclass\nclass D:\n a: int\n b: int\n"
        "def f(): return D(0, 1).b"
    },
    "patched_on_afterwards": {"__init__.py": "class C: pass\nC.m = lambda self: 1; f = lambda: C().m()"},
    "module_getattr": {"__init__.py": "def __getattr__(name): return g\ndef g(): return 1"},
}


@pytest.mark.heavy
def test_a_cut_runs_whatever_route_leads_to_its_code(tmp_path):
    files = {f"{name}/{path}": text for name, library in ROUTES.items() for path, text in library.items()}
    files["caller.py"] = "def call(f): return f()"
    files["test_all.py"] = "from caller import call\n" + "".join(
        f"import {name}\ndef test_{name}(): assert call({name}.f) == 1\n" for name in ROUTES
    )
    source_of(tmp_path / "source", files)
    corpus = traceeval.build(tmp_path / "source", tmp_path / "corpus", jobs=1, log=tmp_path / "log")
    assert (tmp_path / "log").read_text() == ""
    assert {one.record.origin.test for one in corpus} == {f"test_{name}" for name in ROUTES}


@pytest.mark.parametrize(
    ("library", "test", "module"),
    [
        ("src/pkg/__init__.py", "tests/test_a.py", "pkg"),
        ("src/single.py", "test/test_a.py", "single"),
        ("src/space/pkg/__init__.py", "tests/unit/test_a.py", "space.pkg"),
        ("space/mod.py", "a_test.py", "space.mod"),
        ("tools/__init__.py", "tests/test_a.py", "tools"),
        ("pkg/test.py", "tests/test_a.py", "pkg.test"),
        ("python3/pkg/__init__.py", "python3/pkg/tests/test_a.py", "pkg"),
        ("my projét/pkg/__init__.py", "my projét/my tests/test_a.py", "pkg"),
    ],
)
def test_layouts(tmp_path, library, test, module):
    outputs = outputs_of(
        tmp_path, {library: "def f(): ...", test: f"from {module} import f\ndef test_f(): f()"}
    )
    assert run_all(tmp_path, outputs) == {"test_f": "passes"}
    assert [
        path.removesuffix(".py").removesuffix("/__init__") for path in outputs["test_f"].library_files
    ] == [module.replace(".", "/")]


def test_a_package_folder_is_a_source(tmp_path):
    files = {"__init__.py": "def f(): ...", "test_a.py": "from . import f\ndef test_f(): f()"}
    assert outputs_of(tmp_path, files)["test_f"].library_files == {"source/__init__.py"}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffimport numpy\r\ndef f():\r\n    return 'é'\r\n".encode(),
        "#!/bin/python\n# coding: latin-1\nimport numpy\ndef f():\n\treturn 'é'".encode("latin-1"),
        "import numpy\r\x0cdef f():\r    return 'é'\r".encode(),
    ],
)
def test_files_keep_their_encoding_and_line_ends(tmp_path, content):
    test = "# coding: cp1252\r\nfrom a import f\r\ndef test_f(): assert f() == 'é'\r\n".encode("cp1252")
    outputs = outputs_of(tmp_path, {"a.py": content, "test_a.py": test})
    assert run_all(tmp_path, outputs) == {"test_f": "passes"}
    assert outputs["test_f"].program.files["a.py"].endswith(content[content.index(b"def f") :])


def test_a_bad_module_costs_only_the_tests_that_need_it(tmp_path):
    files = {
        "pkg/__init__.py": "from .good import f\nfrom .broken import g\nfrom ._compiled import h\n"
        "import numpy\ndef large(): return numpy.pi",
        "pkg/good.py": "def f(): ...",
        "pkg/broken.py": "print 'python 2'",
        "test_broken.py": "def (",
        "test_a.py": "import pkg\n"
        + "".join(f"def test_{f}(): pkg.{f}()\n" for f in ("f", "g", "h", "large")),
    }
    assert outcomes(tmp_path, files) == {
        "test_f": "passes",
        "test_g": reasons.DOES_NOT_PARSE,
        "test_h": skipping.NOT_SOURCE,
        "test_large": reasons.THIRD_PARTY,
        "": reasons.DOES_NOT_PARSE,
    }
