"""Reads names, literals and operators."""

from tree_sitter import Node

from traceeval_java.analysis.calls import call_named
from traceeval_java.analysis.declarations import STRING
from traceeval_java.analysis.facts import Value
from traceeval_java.analysis.jdk_api import jdk_type
from traceeval_java.analysis.model import NULL, UNKNOWN, Type
from traceeval_java.analysis.overloads import boxed, is_subtype
from traceeval_java.analysis.place import NOTHING, Place, reads
from traceeval_java.analysis.scopes import raw
from traceeval_java.parsing import primitives, syntax
from traceeval_java.parsing.signatures import dimensions

_BOOLEAN, _INT = Type("boolean"), Type("int")


@reads(*primitives.LITERALS)
def _primitive(node: Node, at: Place, expected: Type) -> Value:
    return Value(Type(primitives.of_literal(node)))


@reads("null_literal")
def _null(node: Node, at: Place, expected: Type) -> Value:
    return Value(NULL)


@reads("string_literal")
def _string(node: Node, at: Place, expected: Type) -> Value:
    return Value(jdk_type(STRING))


@reads("class_literal")
def _class_literal(node: Node, at: Place, expected: Type) -> Value:
    meta = jdk_type("java.lang.Class")
    return Value(Type(meta.name, meta.cls, (boxed(at.scope.resolve(syntax.parts(node)[0])),)))


@reads("type_identifier", "scoped_type_identifier", "generic_type", "array_type")
def _type_name(node: Node, at: Place, expected: Type) -> Value:
    return Value(at.scope.resolve(node), is_type_name=True)


@reads("this")
def _this(node: Node, at: Place, expected: Type) -> Value:
    return at.this


@reads("super")
def _super(node: Node, at: Place, expected: Type) -> Value:
    return at.this.typed(at.cls.bases[0])


@reads("identifier")
def _name(node: Node, at: Place, expected: Type) -> Value:
    name = syntax.text(node)
    for place, _ in at.enclosing():
        if name in place.variables:
            return place.variables[name]
        if field := place.cls.field(name):
            return at.field_value(field, place.cls.type, node)
    for holder in at.scope.file.static_imports(name):
        if field := holder.field(name):
            return at.field_value(field, raw(holder), node)
    named = at.scope.simple_type(name, node.start_byte)
    if not (named and named.cls and named.cls.is_in_program) and (named or name[:1].isupper()):
        at.reading.foreign.add(node)
    return Value(named or UNKNOWN, is_type_name=True)


@reads("field_access")
def _selection(node: Node, at: Place, expected: Type) -> Value:
    holder = at.read(node.child_by_field_name("object"))
    selected = node.child_by_field_name("field") or node
    name, cls = syntax.text(selected), holder.type.cls
    if name == "this":
        return next((this for place, this in at.enclosing() if place.cls is cls), NOTHING)
    if holder.type.dimensions:
        at.reading.foreign.add(selected)
        return Value(_INT)
    if cls and (field := cls.field(name)):
        return at.field_value(field, holder.type, selected)
    if not holder.is_type_name:
        if holder.type is not UNKNOWN:
            at.reading.foreign.add(selected)
        return NOTHING
    named = cls.member_class(name) if cls else at.reading.outline.universe.qualified(syntax.dotted(node))
    return Value(raw(named) if named else UNKNOWN, is_type_name=True)


@reads("parenthesized_expression", "update_expression")
def _operand(node: Node, at: Place, expected: Type) -> Value:
    return at.read(next(iter(syntax.parts(node)), None), expected)


@reads("cast_expression")
def _cast(node: Node, at: Place, expected: Type) -> Value:
    target = at.scope.resolve(node.child_by_field_name("type"))
    return at.read(node.child_by_field_name("value"), target).typed(target)


@reads("assignment_expression")
def _assignment(node: Node, at: Place, expected: Type) -> Value:
    target = at.read(node.child_by_field_name("left"))
    source = at.read(node.child_by_field_name("right"), target.type)
    if syntax.text(node.child_by_field_name("operator")) == "=":
        at.assign(target, source)
    elif target.type.erased == STRING:
        _convert_to_text(source, at)
    return target


@reads("unary_expression")
def _unary(node: Node, at: Place, expected: Type) -> Value:
    return Value(_promoted(at.read(node.child_by_field_name("operand")).type))


@reads("binary_expression")
def _binary(node: Node, at: Place, expected: Type) -> Value:
    # In a loop, since a long concatenation nests deeply on the left.
    chain = [node]
    while (inner := chain[-1].child_by_field_name("left")) and inner.type == node.type:
        chain.append(inner)
    left = at.read(inner)
    for link in reversed(chain):
        operator = syntax.text(link.child_by_field_name("operator"))
        right = at.read(link.child_by_field_name("right"))
        if operator in primitives.TESTS:
            left = Value(_BOOLEAN)
        elif STRING in (left.type.erased, right.type.erased):
            _convert_to_text(left, at)
            _convert_to_text(right, at)
            left = Value(jdk_type(STRING))
        else:
            left = Value(
                _promoted(left.type) if operator in primitives.SHIFTS else _promoted(left.type, right.type)
            )
    return left


def _convert_to_text(value: Value, at: Place) -> None:
    if value.cells and not (value.type.unboxed or value.type.dimensions or value.type.erased == STRING):
        call_named("toString", value, at)


def _promoted(*operands: Type) -> Type:
    name = primitives.promoted(*(operand.unboxed for operand in operands))
    return Type(name) if name else UNKNOWN


@reads("ternary_expression")
def _ternary(node: Node, at: Place, expected: Type) -> Value:
    at.read(node.child_by_field_name("condition"))
    return either(
        [at.read(node.child_by_field_name(part), expected) for part in ("consequence", "alternative")]
    )


def either(values: list[Value]) -> Value:
    """Merges the values of several branches. The type is the one of theirs that fits all, or else unknown."""
    types = [value.type for value in values if value.type is not NULL]
    common = next((wide for wide in types if all(is_subtype(narrow, wide) for narrow in types)), UNKNOWN)
    return Value(common, tuple(cell for value in values for cell in value.cells))


@reads("instanceof_expression")
def _instance_test(node: Node, at: Place, expected: Type) -> Value:
    tested = at.read(node.child_by_field_name("left"))
    if name := syntax.name(node):
        at.declare(name, at.scope.resolve(node.child_by_field_name("right")), tested)
    elif pattern := node.child_by_field_name("pattern"):
        bind_pattern(pattern, tested, at)
    return Value(_BOOLEAN)


def bind_pattern(pattern: Node, tested: Value, at: Place) -> None:
    """Declares the variables of a pattern. Each is taken to last until the end of the block."""
    parts = [part for part in syntax.parts(pattern) if part.type != "modifiers"]
    if len(parts) == 1:
        bind_pattern(parts[0], tested, at)
    elif pattern.type == "record_pattern":
        record = at.scope.resolve(parts[0])
        components = (
            [name for name, field in record.cls.fields.items() if not field.is_static] if record.cls else []
        )
        for name, inner in zip(components, syntax.parts(parts[-1]), strict=False):
            bind_pattern(inner, call_named(name, tested.typed(record), at), at)
    elif parts:
        type_ = tested.type if syntax.text(parts[0]) == "var" else at.scope.resolve(parts[0])
        at.declare(syntax.text(parts[-1]), type_, tested)


@reads("array_access")
def _element(node: Node, at: Place, expected: Type) -> Value:
    array = at.read(node.child_by_field_name("array"))
    at.read(node.child_by_field_name("index"))
    return array.typed(array.type.array(-1) if array.type.dimensions else UNKNOWN)


@reads("array_creation_expression")
def _new_array(node: Node, at: Place, expected: Type) -> Value:
    for size in node.children_by_field_name("dimensions"):
        at.read(size)
    type_ = at.scope.resolve(node.child_by_field_name("type")).array(dimensions(node))
    return at.read(node.child_by_field_name("value"), type_).typed(type_)


@reads("array_initializer")
def _elements(node: Node, at: Place, expected: Type) -> Value:
    elements = [at.read(element, expected.array(-1)) for element in syntax.parts(node)]
    return Value(expected, tuple(cell for element in elements for cell in element.cells))
