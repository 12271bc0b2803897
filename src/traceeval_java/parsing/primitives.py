"""The language's rules for primitive types, by name."""

from tree_sitter import Node

from traceeval_java.parsing import syntax

BOXES = {
    "boolean": "Boolean",
    "byte": "Byte",
    "char": "Character",
    "double": "Double",
    "float": "Float",
    "int": "Integer",
    "long": "Long",
    "short": "Short",
}
"""Each primitive type, with the class in `java.lang` that wraps it."""
UNBOXED = {box: primitive for primitive, box in BOXES.items()}
NUMERIC = ("byte", "short", "int", "long", "float", "double")
"""Each widens to those after it."""

TESTS = frozenset({"==", "!=", "<", "<=", ">", ">=", "&&", "||"})
SHIFTS = frozenset({"<<", ">>", ">>>"})

LITERALS = {
    "true": "boolean",
    "false": "boolean",
    "character_literal": "char",
    **{f"{base}_integer_literal": "int" for base in ("decimal", "hex", "octal", "binary")},
    **{f"{base}_floating_point_literal": "double" for base in ("decimal", "hex")},
}
"""Each kind, with its type when it has no suffix."""
_SUFFIXED = {("int", "l"): "long", ("double", "f"): "float"}


def of_literal(literal: Node) -> str:
    """Names the type of a literal, taking account of a suffix such as `L` or `f`."""
    plain = LITERALS[literal.type]
    return _SUFFIXED.get((plain, syntax.text(literal)[-1:].lower()), plain)


def widens(source: str, target: str) -> bool:
    """Says whether one primitive type converts to another without a cast."""
    if source == target:
        return True
    source = "int" if source == "char" else source
    return source in NUMERIC and target in NUMERIC[NUMERIC.index(source) :]


def promoted(*operands: str | None) -> str | None:
    """Names the type that an operator gives for these operands. None is a type that is not primitive or
    known.
    """
    if None in operands:
        return None
    if "boolean" in operands:
        return "boolean"
    return next((name for name in ("double", "float", "long") if name in operands), "int")
