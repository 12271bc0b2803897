"""Lets the baseline answer an excerpt, by writing the calls that pytest would make as a module."""

import ast
import re

from traceeval.backend import STATEMENT, Program, UnavailableError
from traceeval_python.parsing.modules import Module, parse, parse_program

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_LIFE_CYCLE = re.compile(
    r"(?:async_?)?(?:set_?up|tear_?down)(?:_?(?:class|method|module|function))?", re.IGNORECASE
)
_OF_THE_RUNNER = re.compile(r"(?:pytest\w*|mark|mock|unittest)\.|(?:fixture|patch)\b")
DRIVER = "<pytest>"
"""The name of the module that stands for the runner."""


def with_driver(excerpt: Program) -> list[Module]:
    """Returns an excerpt's modules without pytest's decorators, and last a module that calls the test."""
    lines = excerpt.files[STATEMENT].decode(errors="replace").splitlines()
    fields = dict(line.partition(": ")[::2] for line in lines)
    modules = parse_program(excerpt)
    if not all(module.parses for module in modules):
        raise UnavailableError(
            "This Python is too old to read the excerpt; run traceeval on the one that it names."
        )
    driver = _Driver(modules, fields.get("Parameters", ""))
    for module in modules:
        if module.path == fields.get("Its file"):
            driver.run_test(module, fields.get("Test", "").partition("[")[0].split("::")[1:])
    tree = parse("\n".join(driver.lines)) or ast.Module([], [])
    # A module's name need not be one that an import statement can spell.
    real_names = {f"module{number}": module.name for number, module in enumerate(modules)}
    for alias in ast.walk(tree):
        if isinstance(alias, ast.alias) and alias.name in real_names:
            alias.asname, alias.name = alias.name, real_names[alias.name]
    return [*modules, Module(DRIVER, "", b"", tree, True, [])]


class _Driver:
    def __init__(self, modules: list[Module], parameters: str) -> None:
        self.lines: list[str] = []
        self.modules = modules
        self._values: dict[str, str] = {}
        self._fixtures: dict[str, tuple[str, _Function]] = {}
        self._words = set(re.findall(r"\w+", parameters)) - {"case"}
        self._automatic: list[str] = []
        call = parse("f(" + re.sub(r"<a [^>]*>", "unknown()", parameters) + ")")
        for node in ast.walk(call) if call else ():
            if isinstance(node, ast.keyword) and node.arg:
                self._values.setdefault(node.arg, ast.unparse(node.value))
        for number, module in enumerate(modules):
            for found in module.definitions:
                self._take_decorators(
                    f"module{number}" if found.scope == module.name else "case", found.syntax
                )

    def run_test(self, module: Module, path: list[str]) -> None:
        self.lines.append("import asyncio\nfrom _outside import unknown")
        self.lines += (f"import module{number}" for number in range(len(self.modules)))
        for number, one in enumerate(self.modules):
            # Parameters name functions and classes without their module.
            own = {found.name.rpartition(".")[2] for found in one.definitions if found.scope == one.name}
            self.lines += (f"{name} = module{number}.{name}" for name in sorted(own & self._words))
        home = f"module{self.modules.index(module)}"
        self.lines.append(f"case = {home}.{'.'.join(path[:-1])}()" if path[1:] else f"case = {home}")
        functions = [(one, found) for one in self.modules for found in one.definitions]
        for name in self._automatic:
            self._value(name)
        for one, found in functions:
            if isinstance(found.syntax, _Function) and _LIFE_CYCLE.fullmatch(found.syntax.name):
                owner = home if one is module and found.scope == one.name else "case"
                self.lines.append(f"{owner}.{found.syntax.name}()")
        tests = [found.syntax for _, found in functions if getattr(found.syntax, "name", None) in path[-1:]]
        if tests and isinstance(tests[0], _Function):
            self.lines.append(self._call("case", tests[0]))

    def _take_decorators(self, owner: str, syntax: ast.AST) -> None:
        if isinstance(syntax, _Function | ast.ClassDef):
            texts = {one: ast.unparse(one) for one in syntax.decorator_list}
            for text in texts.values():
                if isinstance(syntax, _Function) and text.partition("(")[0].endswith("fixture"):
                    name = named[1] if (named := re.search(r"\bname='(\w+)'", text)) else syntax.name
                    self._fixtures[name] = owner, syntax
                    self._automatic += [name] * ("autouse=True" in text)
            syntax.decorator_list = [one for one, text in texts.items() if not _OF_THE_RUNNER.match(text)]

    def _value(self, name: str) -> str:
        """An expression for an argument, after the lines that set its fixture up."""
        if fixture := self._fixtures.pop(name, None):
            call = self._call(*fixture)
            yields = any(isinstance(node, ast.Yield) for node in ast.walk(fixture[1]))
            self.lines.append(f"for {name}_value in {call}: pass" if yields else f"{name}_value = {call}")
            self._values[name] = f"{name}_value"
        return self._values.get(name, "unknown()")

    def _call(self, owner: str, function: _Function) -> str:
        names = [
            one.arg
            for one in (*function.args.args, *function.args.kwonlyargs)
            if one.arg not in ("self", "cls")
        ]
        if function.decorator_list:  # Those that are left are the project's own, and supply the others.
            names = [name for name in names if name in self._values or name in self._fixtures]
        call = f"{owner}.{function.name}({', '.join(f'{name}={self._value(name)}' for name in names)})"
        return f"asyncio.run({call})" if isinstance(function, ast.AsyncFunctionDef) else call
