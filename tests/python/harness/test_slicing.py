import ast
import textwrap

import pytest

from tests.python.harness.helpers import offers_of, outcomes, run_all, source_of
from tests.python.helpers import program_of
from traceeval.backend import Candidate, HarnessOptions, Target, count_lines, reasons
from traceeval_python.harness import skipping
from traceeval_python.slicing.library import PythonSlicer

PADDING = "".join(f"    x = {number}\n" for number in range(60))
"""A body too long to be added as a sibling under a small budget."""

SHAPES = f"""\
# A licence header.
'''A docstring.'''
from __future__ import annotations
import math
import numpy

class Shape:
    sides = 0

    def describe(self):
        return f"{{self.name()}} of {{self.area()}}"

    def name(self):
        return "shape"

    def unused(self):
{textwrap.indent(PADDING, "    ")}
class Square(Shape):
    def area(self):
        # Kept with its function.
        return   math.pow(2, 2)

class Circle(Shape):
    def area(self):
        return math.pi

def sibling():
    return 1

def needs_numpy():
    return numpy.pi

def large():
{PADDING}"""
DRIVER = {"main.py": b"from shapes import Square\nassert Square().describe()\n"}


def library_of(folder, files, max_lines=400):
    return PythonSlicer().read(source_of(folder, files), HarnessOptions(max_lines=max_lines))


def defined(content):
    kinds = (ast.FunctionDef, ast.ClassDef)
    return [node.name for node in ast.walk(ast.parse(content)) if isinstance(node, kinds)]


def test_what_is_reachable_is_kept_verbatim(tmp_path):
    assert library_of(tmp_path, {"shapes.py": SHAPES}, 1).slice(DRIVER).files["shapes.py"].decode() == (
        "from __future__ import annotations\n"
        "import math\n"
        "class Shape:\n"
        "    def describe(self):\n"
        '        return f"{self.name()} of {self.area()}"\n'
        "    def name(self):\n"
        '        return "shape"\n'
        "class Square(Shape):\n"
        "    def area(self):\n"
        "        # Kept with its function.\n"
        "        return   math.pow(2, 2)\n"
    )


def test_siblings_and_overrides_stay_while_the_budget_allows(tmp_path):
    for budget in range(13, 160, 7):
        sliced = library_of(tmp_path, {"shapes.py": SHAPES}, budget).slice(DRIVER)
        assert count_lines({**sliced.files, **DRIVER}) <= budget
        assert sliced.missing_imports == ()
    small = defined(library_of(tmp_path, {"shapes.py": SHAPES}, 40).slice(DRIVER).files["shapes.py"])
    assert sorted(small) == ["Circle", "Shape", "Square", "area", "area", "describe", "name", "sibling"]
    assert {"large", "unused"} < set(defined(sliced.files["shapes.py"]))


def test_a_source_without_tests_serves_written_drivers(tmp_path):
    library = library_of(tmp_path, {"src/shapes.py": SHAPES, "setup.py": "def build(): ..."})
    assert [target.node for target in library.targets()][2:4] == ["shapes.Shape.unused", "shapes.Square.area"]
    around = library.around(Target(node="shapes.needs_numpy", file="src/shapes.py"))
    assert (defined(around.files["shapes.py"]), around.missing_imports) == (["needs_numpy"], ("numpy",))
    driver = {"main.py": b"import shapes\nshapes.needs_numpy()", "numpy.py": b"pi = 3"}
    assert library.slice(driver).missing_imports == ()
    assert library.slice({"main.py": b"def ("}).files == {}


# Each library has an `f` that returns 1 only if the slice has all that it needs.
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


def test_code_is_found_by_every_route(tmp_path):
    files = {f"{name}/{path}": text for name, library in ROUTES.items() for path, text in library.items()}
    files["test_all.py"] = "".join(
        f"import {name}\ndef test_{name}(): assert {name}.f() == 1\n" for name in ROUTES
    )
    assert outcomes(tmp_path, files, max_lines=40) == {f"test_{name}": "passes" for name in ROUTES}


@pytest.mark.parametrize(
    "route", sorted(ROUTES.keys() - {"registry_in_another_module", "operators_and_setters"})
)
def test_no_route_depends_on_room_for_siblings(tmp_path, route):
    library = library_of(
        tmp_path / "source", {f"lib/x/{path}": text for path, text in ROUTES[route].items()}, 1
    )
    driver = {"main.py": b"import x\nassert x.f() == 1"}
    program = program_of({**library.slice(driver).files, **driver})
    offer = Candidate(program=program, library_files=frozenset(), file="", test="")
    assert run_all(tmp_path, {"": offer}) == {"": "passes"}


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
    offers = offers_of(
        tmp_path, {library: "def f(): ...", test: f"from {module} import f\ndef test_f(): f()"}
    )
    assert run_all(tmp_path, offers) == {"test_f": "passes"}
    assert [
        path.removesuffix(".py").removesuffix("/__init__") for path in offers["test_f"].library_files
    ] == [module.replace(".", "/")]


def test_a_package_folder_is_a_source(tmp_path):
    files = {"__init__.py": "def f(): ...", "test_a.py": "from . import f\ndef test_f(): f()"}
    assert offers_of(tmp_path, files)["test_f"].library_files == {"source/__init__.py"}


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
    offers = offers_of(tmp_path, {"a.py": content, "test_a.py": test})
    assert run_all(tmp_path, offers) == {"test_f": "passes"}
    assert offers["test_f"].program.files["a.py"].endswith(content[content.index(b"def f") :])


def test_a_bad_module_costs_only_the_tests_that_need_it(tmp_path):
    files = {
        "pkg/__init__.py": "from .good import f\nfrom .broken import g\nfrom ._compiled import h\n"
        f"def large():\n{PADDING}",
        "pkg/good.py": "def f(): ...",
        "pkg/broken.py": "print 'python 2'",
        "test_broken.py": "def (",
        "test_a.py": "import pkg\n"
        + "".join(f"def test_{f}(): pkg.{f}()\n" for f in ("f", "g", "h", "large")),
    }
    assert outcomes(tmp_path, files, max_lines=50) == {
        "test_f": "passes",
        "test_g": reasons.DOES_NOT_PARSE,
        "test_h": skipping.NOT_SOURCE,
        "test_large": reasons.TOO_LONG,
        "": reasons.DOES_NOT_PARSE,
    }
