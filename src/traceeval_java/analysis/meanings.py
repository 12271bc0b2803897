"""Tells what the names and calls in some code stand for, and the types of its expressions."""

from tree_sitter import Node, Query, QueryCursor

from traceeval_java.analysis.bodies import read_every_method, read_program
from traceeval_java.analysis.declarations import SourceClass, class_around
from traceeval_java.analysis.facts import Body
from traceeval_java.analysis.model import UNKNOWN, Type
from traceeval_java.analysis.outline import Definitions
from traceeval_java.analysis.place import Place, Reading
from traceeval_java.parsing import syntax

_ANNOTATION_VALUES = Query(
    syntax.LANGUAGE,
    "(annotation arguments: (_) @value) (annotation_type_element_declaration value: (_) @value)",
)


class Meanings:
    """What reading some files found out about each node. Code that nests too deeply to read has none."""

    def __init__(self, definitions: Definitions) -> None:
        reading = read_program(definitions)
        read_every_method(reading)
        for file in definitions.files:
            for value in QueryCursor(_ANNOTATION_VALUES).captures(file.root).get("value", []):
                if scope := definitions.scope_around(value):
                    _place_in(class_around(scope), reading).read(value)
        self.types = {node: value.type for node, value in reading.values.items()}
        self.type_names = {node for node, value in reading.values.items() if value.is_type_name}
        """The names that are no variable or field: of classes and packages, and of what cannot be found."""
        self.fields = reading.named_fields
        self.overloads = reading.overloads

    def type_of(self, node: Node | None) -> Type:
        return self.types.get(node, UNKNOWN) if node else UNKNOWN

    def qualified_class(self, node: Node) -> list[str]:
        """The segments of `a.b.C`, if the expression is a class that is named with its package."""
        if node.type != "field_access" or node not in self.type_names:
            return []
        *package, name = syntax.dotted(node)
        holder = self.type_of(node.child_by_field_name("object"))
        is_package = holder.is_unknown and all(part[:1].islower() for part in package)
        return [*package, name] if is_package and name[:1].isupper() else []


def _place_in(cls: SourceClass, reading: Reading) -> Place:
    outer = _place_in(class_around(cls.parent), reading) if cls.parent else None
    return Place(reading, cls, outer, cls, Body())
