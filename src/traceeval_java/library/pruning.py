"""Makes a whole library compile, by leaving out what needs a missing package or a broken file."""

from collections import defaultdict
from collections.abc import Iterator

import attrs

from traceeval.backend import Slice, reasons
from traceeval.backend.edits import Edit, edited
from traceeval.backend.reasons import SkipError
from traceeval_java.library.declarations import Declaration, File, Import, Member, Part, TypeDeclaration
from traceeval_java.library.layout import Layout
from traceeval_java.library.slices import every_part, third_party
from traceeval_java.library.uses import Uses, uses_of, uses_of_signature
from traceeval_java.parsing import syntax
from traceeval_java.parsing.stubs import stub_for

OTHER_ENTRY = "needs another main method, which hides the driver's"
LOMBOK = "needs the members that Lombok generates (use --in-place)"


@attrs.frozen
class Pruned:
    """The library that every driver runs against, less what cannot compile. Usually nothing is missing."""

    whole: Slice
    obstacles: dict[Part, SkipError]
    """Why each part that is gone, or has lost its body, could not stay."""


def prune(layout: Layout) -> Pruned:
    """Leaves out of a library what cannot compile. Of several modules' classes with one name, the first
    stays.
    """
    catalog = layout.catalog
    files = [
        file
        for file in layout.library
        if all(catalog.declared(top.qualified) is top for top in file.types) and file.types
    ]
    pruner = _Pruner(files)
    kept = {file.program_path: pruner.text(file) for file in files if not file.problem}
    foreign = (name for part in pruner.parts if part not in pruner.gone for name in uses_of(part).foreign)
    whole = Slice(files=kept, requirements=third_party(foreign, catalog)[0], is_whole=True)
    return Pruned(whole, pruner.emptied | pruner.gone)


class _Pruner:
    def __init__(self, files: list[File]) -> None:
        self.parts = [part for file in files for part in every_part([file]) if part.file is file]
        self.gone: dict[Part, SkipError] = {}
        self.emptied: dict[Part, SkipError] = {}
        self._gone_names: defaultdict[str, list[Member]] = defaultdict(list)
        self._has_rival = any(
            isinstance(part, TypeDeclaration) and part.name == "Main" for part in self.parts
        )
        count = -1
        while count < (count := len(self.gone)):
            for part in self.parts:
                if part not in self.gone:
                    self._judge(part)

    def _judge(self, part: Part) -> None:
        why = self._own_fault(part)
        if why is None and (why := self._lack(uses_of(part), part)) and self._can_be_stub(part):
            self.emptied.setdefault(part, why)
        elif why:
            self.gone[part] = why
            if isinstance(part, Member):
                for name in (part.name, *part.declarators):
                    self._gone_names[name].append(part)

    def _own_fault(self, part: Part) -> SkipError | None:
        file = part.file
        if file.problem:
            return SkipError(reasons.DOES_NOT_PARSE, file.problem)
        if b"lombok" in file.source and any(line.names[0] == "lombok" for line in file.imports):
            return SkipError(LOMBOK, file.path)
        if isinstance(part, Member) and part.is_main and self._has_rival:
            return SkipError(OTHER_ENTRY, file.path)
        if (
            isinstance(part, TypeDeclaration)
            and part.constructors
            and all(map(self.gone.get, part.constructors))
        ):
            return self.gone[part.constructors[0]]
        if isinstance(part, Import) and part.is_static:
            named = self._gone_names.get(part.names[-1], ())
            return next((self.gone[one] for one in named if one.owner.qualified == part.imported), None)
        return None

    def _lack(self, uses: Uses, part: Part) -> SkipError | None:
        if missing := third_party(uses.foreign, part.file.universe)[1]:
            return SkipError(reasons.THIRD_PARTY, ", ".join(missing))
        unsure = (
            member
            for name, count in uses.loose
            for member in self._gone_names.get(name, ())
            if member.owner not in self.gone and (count is None or member.takes(count))
        )
        return next(filter(None, map(self.gone.get, (*uses.parts, *unsure))), None)

    def _can_be_stub(self, part: Part) -> bool:
        return (
            isinstance(part, Member)
            and (part.is_method or part.is_constructor)
            and stub_for(part.node) is not None
            and not self._lack(uses_of_signature(part), part)
        )

    def text(self, file: File) -> bytes:
        return edited(file.source, self._edits(file))

    def _edits(self, file: File) -> Iterator[Edit]:
        for part in every_part([file]):
            if part.file is not file:
                continue
            if part in self.gone:
                comment = part.node.prev_sibling
                is_documented = (
                    comment and syntax.text(comment)[:3] == "/**" and isinstance(part, Declaration)
                )
                start = comment.start_byte if comment and is_documented else part.start
                yield start, part.node.end_byte, "/* ... left out */"
            elif part in self.emptied:
                yield part.start, part.node.end_byte, stub_for(part.node) or ""
