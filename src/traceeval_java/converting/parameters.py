"""Writes the arguments of parameterized tests as Java code that `main` can hold."""

import re
from collections.abc import Iterator, Sequence

import attrs
from tree_sitter import Node

from traceeval_java.analysis.model import Type
from traceeval_java.converting import frameworks
from traceeval_java.converting.discovery import methods_of
from traceeval_java.converting.frameworks import UnsupportedError
from traceeval_java.library.declarations import Member, TypeDeclaration, declaration_of
from traceeval_java.parsing import syntax
from traceeval_java.parsing.primitives import BOXES, NUMERIC

_EMPTY = {"String": '""', **{name: f"java.util.{name}.of()" for name in ("List", "Set", "Map")}}
_ITERABLES = ("Iterable", "Collection", "List", "Set", "SortedSet", "EnumSet", "ArrayList")


@attrs.frozen
class Case:
    """The arguments for one run of a test, as Java expressions."""

    arguments: Sequence[str] = ()
    loop: str = ""
    """The header of a `for` that the arguments come from, where only a run can list them."""


def spelled(static_type: Type, package: str) -> str:
    """Writes a type's name so that code in `package` can use it without an import."""
    name = re.sub(r"^java\.lang\.(?=[A-Z])", "", static_type.name).replace("?", "Object")
    if (declared := declaration_of(static_type.cls)) and declared.file.package == package:
        name = declared.nested_name
    return name + "[]" * static_type.dimensions


@attrs.frozen
class Cases:
    """Reads the sources of arguments in one test class, for parameters of the given types."""

    test_class: TypeDeclaration
    types: Sequence[Type]

    def of_method(self, method: Member) -> Iterator[Case]:
        for qualified, annotation in frameworks.annotations(method):
            name, settings = qualified.rpartition(".")[2], frameworks.settings(annotation)
            if name in ("NullSource", "NullAndEmptySource"):
                yield Case([f"({self._spelled(self.types[0])}) null"])
            if name in ("EmptySource", "NullAndEmptySource"):
                yield Case([self._empty(self.types[0])])
            if name == "ValueSource":
                yield from (
                    Case([self._value(node, method)]) for nodes in settings.values() for node in nodes
                )
            elif name == "CsvSource":
                yield from self._csv(settings)
            elif name == "EnumSource":
                yield from self._enum(settings, method)
            elif name == "MethodSource":
                for provider in [_string(node) for node in settings.get("value", [])] or [method.name]:
                    yield self.of_provider(self._provider(provider, method))

    def of_provider(self, provider: Member) -> Case:
        holder = self._spelled((provider.owner if provider.is_static else self.test_class).type)
        rows = f"{holder}.{provider.name}()" if provider.is_static else f"new {holder}().{provider.name}()"
        container = provider.result_type
        if container.simple_name.endswith("Stream") and not container.dimensions:
            rows += ".toArray()"
        elif not container.dimensions and container.simple_name not in _ITERABLES:
            raise UnsupportedError(f"arguments from a {container.simple_name}")
        written = syntax.text(provider.node.child_by_field_name("type")).replace(" ", "")
        if re.search(r"\bArguments\b", written):
            cell = "((java.util.List<?>) row).get({})"
        elif "Object[]" in written.removesuffix("[]") or len(self.types) > 1:
            cell = "((Object[]) row)[{}]"
        else:
            cell = "row"
        arguments = [self._converted(cell.format(index), wanted) for index, wanted in enumerate(self.types)]
        return Case(arguments, f"for (Object row : {rows})")

    def _spelled(self, static_type: Type) -> str:
        return spelled(static_type, self.test_class.file.package)

    def _converted(self, cell: str, wanted: Type) -> str:
        if wanted.is_primitive and wanted.simple_name in NUMERIC:
            return f"((Number) {cell}).{wanted.simple_name}Value()"
        return f"({self._spelled(wanted)}) {cell}"

    def _provider(self, reference: str, method: Member) -> Member:
        class_name, _, name = reference.removesuffix("()").rpartition("#")
        names = class_name.replace("$", ".").split(".")
        holder = (
            declaration_of(method.scope.named_type(names, method.start).cls)
            if class_name
            else self.test_class
        )
        for found in methods_of(holder) if holder else ():
            if found.name == name and not found.parameters:
                return found
        raise UnsupportedError(f"the method source {reference}")

    def _empty(self, wanted: Type) -> str:
        if wanted.dimensions:
            return f"new {self._spelled(wanted)} {{}}"
        if wanted.simple_name not in _EMPTY:
            raise UnsupportedError(f"an empty {wanted.simple_name}")
        return _EMPTY[wanted.simple_name]

    def _value(self, node: Node, method: Member) -> str:
        wanted = self.types[0]
        if node.type == "string_literal" and not wanted.is_string:
            return self._parsed(_string(node), wanted)
        text = self.portable(node, method)
        return (
            f"({wanted.unboxed}) ({text})" if wanted.unboxed in ("byte", "short", "long", "double") else text
        )

    def portable(self, node: Node, method: Member) -> str:
        """A constant expression of an annotation, with its names as `main` must write them."""
        if node.type == "class_literal":
            return f"{self._spelled(method.scope.resolve(node.named_children[0]))}.class"
        if node.type in ("identifier", "field_access"):
            field = method.file.meanings.fields.get(node.child_by_field_name("field") or node)
            if field is None:
                raise UnsupportedError("an imported constant as an argument")
            if field.is_private:
                raise UnsupportedError("a private constant as an argument")
            return f"{self._spelled(field.owner.type)}.{field.name}"
        if node.type in ("binary_expression", "unary_expression", "parenthesized_expression"):
            return " ".join(self.portable(child, method) for child in node.children if not child.is_extra)
        return syntax.text(node)

    def _parsed(self, text: str | None, wanted: Type) -> str:
        """JUnit's implicit conversions. `text` is what stands between a Java string's quotes."""
        if text is None:
            return f"({self._spelled(wanted)}) null"
        if wanted.simple_name in ("String", "Object", "CharSequence") and not wanted.dimensions:
            return f'"{text}"'
        if wanted.unboxed == "char":
            return f'"{text}".charAt(0)'
        if wanted.unboxed:
            method = "valueOf" if wanted.unboxed in ("boolean", "float", "double") else "decode"
            return f'{BOXES[wanted.unboxed]}.{method}("{text.replace("_", "")}")'
        if wanted.is_a("java.lang.Enum"):
            return f"{self._spelled(wanted)}.{text}"
        if wanted.simple_name in ("BigDecimal", "BigInteger"):
            return f'new java.math.{wanted.simple_name}("{text}")'
        raise UnsupportedError(f"text converted to {wanted.simple_name}")

    def _csv(self, settings: dict[str, list[Node]]) -> Iterator[Case]:
        if others := settings.keys() - {"value", "textBlock", "delimiter", "delimiterString", "nullValues"}:
            raise UnsupportedError(f"@CsvSource with {min(others)}")
        chosen = settings.get("delimiter") or settings.get("delimiterString")
        delimiter = syntax.text(chosen[0])[1:-1] if chosen else ","
        nulls = {_string(node) for node in settings.get("nullValues", [])}
        rows = [_string(node) for node in settings.get("value", [])]
        for block in settings.get("textBlock", []):
            lines = map(str.strip, syntax.text(block)[3:-3].splitlines())
            rows += [re.sub(r'(?<!\\)"', r'\\"', line) for line in lines if line and not line.startswith("#")]
        for row in rows:
            cells = [None if cell in nulls else cell for cell in _cells(row, delimiter)]
            yield Case([self._parsed(cell, wanted) for cell, wanted in zip(cells, self.types, strict=False)])

    def _enum(self, settings: dict[str, list[Node]], method: Member) -> Iterator[Case]:
        named = settings.get("value")
        enum = method.scope.resolve(named[0].named_children[0]) if named else self.types[0]
        mode = syntax.dotted(settings["mode"][0])[-1] if "mode" in settings else "INCLUDE"
        names = [_string(node) for node in settings.get("names", [])]
        if (declared := declaration_of(enum.cls)) and (mode == "EXCLUDE" or not names):
            every = [member.name for member in declared.members if member.is_constant]
            names = [name for name in every if name not in names]
        elif mode != "INCLUDE" or settings.keys() - {"value", "names", "mode"}:
            raise UnsupportedError("@EnumSource with a pattern or range")
        elif not names:
            yield Case(["row"], f"for (var row : {self._spelled(enum)}.values())")
        yield from (Case([f"{self._spelled(enum)}.{name}"]) for name in names)


def _string(node: Node) -> str:
    text = syntax.text(node)
    if node.type != "string_literal" or text.startswith('"""'):
        raise UnsupportedError("arguments that are not plain strings")
    return text[1:-1]


def _cells(row: str, delimiter: str) -> Iterator[str | None]:
    """Single quotes protect a cell, and an empty one without them is null."""
    separator = re.escape(delimiter)
    cell = re.compile(rf" *(?:'((?:[^']|'')*)' *|(.*?))(?:{separator}|(\Z))")
    row, position = row.replace("\\'", "'"), 0
    while match := cell.match(row, position):
        yield match[1].replace("''", "'") if match[1] is not None else match[2].strip() or None
        if match[3] is not None:
            return
        position = match.end()
