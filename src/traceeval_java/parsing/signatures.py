"""Reads the parts of declarations and calls as they are written, with no name resolved."""

from tree_sitter import Node

from traceeval_java.parsing import syntax

CONSTRUCTOR = "<init>"


def parameters_of(declaration: Node) -> list[Node]:
    """Returns the parameters of a method, constructor, lambda or record, without a receiver parameter."""
    written = declaration.child_by_field_name("parameters")
    if written is not None and written.type == "identifier":
        return [written]
    return [part for part in syntax.parts(written) if not _is_receiver(part)]


def _is_receiver(parameter: Node) -> bool:
    # The grammar takes one with an annotation for an ordinary parameter.
    return parameter.type == "receiver_parameter" or syntax.name(parameter) == "this"


def parameter_name(parameter: Node) -> str:
    """Returns a parameter's name, whether it has a type, is varargs or is a lambda's bare name."""
    if parameter.type == "identifier":
        return syntax.text(parameter)
    return syntax.name(syntax.child_of_type(parameter, "variable_declarator") or parameter)


def declared_type(variable: Node) -> tuple[Node | None, int]:
    """The type before a parameter or variable, and the dimensions that `...` or later brackets add."""
    if variable.type == "spread_parameter":
        return next(part for part in syntax.parts(variable) if part.type != "modifiers"), 1
    return variable.child_by_field_name("type"), dimensions(variable)


def dimensions(node: Node) -> int:
    """Counts the pairs of brackets that follow a type, a variable's name or a method's parameters."""
    return sum(
        1 if part.type == "dimensions_expr" else sum(token.type == "[" for token in part.children)
        for part in node.children_by_field_name("dimensions")
    )


def type_parameters(declaration: Node) -> dict[str, Node]:
    """Maps the name of each type parameter of a class or method to its syntax."""
    written = syntax.parts(declaration.child_by_field_name("type_parameters"))
    return {syntax.text(syntax.child_of_type(each, "type_identifier")): each for each in written}


def interfaces_of(declaration: Node) -> list[Node]:
    """Returns the interfaces that a type implements, or that an interface extends."""
    clause = syntax.child_of_type(declaration, "super_interfaces", "extends_interfaces")
    return [interface for listed in syntax.parts(clause) for interface in syntax.parts(listed)]


def class_body(node: Node) -> Node | None:
    """Returns the body of a type's declaration, of a `new` or of an enum constant, if it has one."""
    return node.child_by_field_name("body") or syntax.child_of_type(node, "class_body")


def arguments_of(call: Node) -> list[Node]:
    """Returns the arguments of a call, a `new` or an annotation, without comments."""
    return syntax.parts(call.child_by_field_name("arguments"))


def delegates_to_this(invocation: Node) -> bool:
    """Whether it is `this(...)` and not `super(...)`."""
    return syntax.text(invocation.child_by_field_name("constructor")) == "this"
