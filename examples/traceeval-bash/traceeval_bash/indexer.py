"""Finds functions written as `name() {` at the start of a line, and closed at the start of one."""

import re

from traceeval.backend import CallSite, Node, Program, ProgramIndex, Span

SUFFIXES = (".sh",)
FUNCTION = re.compile(r"^(?:function +)?(\w+) *\(\) *\{(?:[^\n]*\} *$|.*?^\})", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"(?:^|[;&|{!)]|\b(?:if|then|else|do|while)\b)\s*(?=(\w+)(?:[\s;]|$))")


def module_name(path: str) -> str:
    return path.removesuffix(".sh").replace("/", ".")


class BashIndexer:
    language = "bash"

    def index(self, program: Program) -> ProgramIndex:
        nodes, call_sites = [], []
        for path, content in program.sources(SUFFIXES).items():
            text, module = content.decode(errors="replace"), module_name(path)
            lines = text.split("\n")
            owners = [module] * len(lines)
            nodes.append(Node(module, "top_level", path, (Span(1, len(lines)),)))
            for found in FUNCTION.finditer(text):
                first, last = (text.count("\n", 0, offset) + 1 for offset in found.span())
                name = f"{module}.{found[1]}"
                nodes.append(Node(name, "function", path, (Span(first, last),), called_as=found[1]))
                owners[first - 1 : last] = [name] * (last - first + 1)
            for number, (owner, line) in enumerate(zip(owners, lines, strict=True), 1):
                call_sites += [CallSite(owner, word, number) for word in _COMMAND.findall(line)]
        return ProgramIndex(tuple(nodes), tuple(call_sites))
