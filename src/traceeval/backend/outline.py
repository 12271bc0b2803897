"""A file as the parts that an excerpt can show or leave out. The core decides which are shown."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

import attrs

from traceeval.backend.records import Candidate
from traceeval.index import Span
from traceeval.program import Program


@attrs.frozen(kw_only=True)
class Stub:
    """What stands for a function that a program needs to exist and does not run. It must be no node."""

    text: bytes
    """Whole lines, indented: the signature, and a body that says `left out` and ends the run if it starts."""
    uses: frozenset[str] = frozenset()
    """The symbols that must exist for this text to load or compile."""
    is_required: bool = False
    """Whether it must exist whenever its parent is shown, as when it implements an abstract method."""


@attrs.frozen(kw_only=True, eq=False)
class Part:
    """Whole lines of a file that stand or fall together: a statement, a function, a class.

    Parts refer to each other by symbols, which are any strings that the backend likes: a resolved name
    such as `shop.cart.TAX`, or a bare member name such as `.total` where the receiver is unknown.
    """

    lines: Span
    """With the comments and decorators above it. No line belongs to two siblings."""
    is_function: bool = False
    """A function is shown if it ran, or as a decoy. Any other part is shown if shown code uses it."""
    name: str = ""
    """What a mark calls it when it is left out."""
    defines: frozenset[str] = frozenset()
    """The symbols that lead to it. A constructor or an implicit method also defines its class's."""
    uses: frozenset[str] = frozenset()
    """The symbols that it refers to outside its children."""
    uses_on_loading: frozenset[str] = frozenset()
    """Those of `uses` that are evaluated when the file is loaded, such as a decorator."""
    changes: frozenset[str] = frozenset()
    """The symbols of top-level variables that its function's body stores to or alters."""
    registers: frozenset[str] = frozenset()
    """The symbols of objects that loading it adds to. It is shown where they are used, function or not."""
    is_always_shown: bool = False
    """Whenever its parent or file is: a package declaration, a dataclass's field."""
    children: tuple["Part", ...] = ()
    """What can be left out of it separately. Showing a child shows its parent."""
    prose: tuple[Span, ...] = ()
    """Its own lines that hold only comments or documentation, and can go when lines are short."""
    stub: Stub | None = None
    """Only for programs that run alone. There, a function without one is shown whole if it must exist."""


class Cutter(Protocol):
    """Tells the core into which parts a language's files divide, and how to mark one that is left out."""

    language: str

    def outline(self, code: Program) -> Mapping[str, Sequence[Part]]:
        """The top-level parts of each source file, in order. They cover every line that is not blank."""

    def mark(self, text: str) -> str:
        """One line, without indentation, that says `text` and is valid wherever a part or prose was."""


class LibraryOutline(Protocol):
    """A library, read once, from which programs that run alone are cut."""

    @property
    def parts(self) -> Mapping[str, Sequence[Part]]:
        """As `Cutter.outline` gives them, with stubs. Their prose is dropped without a mark."""

    def used_by(self, driver: Program) -> frozenset[str]:
        """The library's symbols that a driver's files refer to or import."""

    def finish(self, family: Sequence[Candidate]) -> Sequence[Candidate]:
        """Mends freshly cut programs, so that their imports resolve. All keep the same library files."""


@runtime_checkable
class ProgramCutter(Cutter, Protocol):
    """What a `Cutter` adds so that a whole library can be cut down to what its candidates need."""

    def outline_library(self, library: Program) -> LibraryOutline: ...
