"""Lets an engine see each generator expression as it is made.

Its calls belong to the call that made it, whoever advances it, and nothing on the stack says which that was.
"""

import ast
from types import FrameType
from typing import Any

from .probe import place_of, placeholder_of, quoted_annotations

ADOPTER = placeholder_of(" adopter")
"""A constant of the compiled code, which the engine replaces with an object that has an `adopt` method."""
CODE_NAME = "<genexpr>"


def hand_over_generators(tree: ast.Module) -> None:
    """Rewrites each `(x for x in xs)` as `ADOPTER.adopt((x for x in xs))`."""
    quoted = quoted_annotations(tree)

    def rewritten(part: Any) -> Any:
        if not isinstance(part, ast.GeneratorExp) or part in quoted:
            return part
        return method_call(ADOPTER, "adopt", [part], place_of(part))

    for node in list(ast.walk(tree)):
        for name, value in ast.iter_fields(node):
            setattr(node, name, list(map(rewritten, value)) if isinstance(value, list) else rewritten(value))


def method_call(placeholder: bytes, name: str, arguments: list[ast.expr], at: dict[str, Any]) -> ast.expr:
    """A call of a method of the object that will replace the placeholder."""
    return ast.Call(
        ast.Attribute(ast.Constant(placeholder, **at), name, ast.Load(), **at), arguments, [], **at
    )


def frame_of(generator: Any) -> FrameType:
    """Returns a generator's frame, which stays the same object for as long as the generator can run."""
    frame: FrameType = getattr(generator, "gi_frame", None) or generator.ag_frame
    return frame
