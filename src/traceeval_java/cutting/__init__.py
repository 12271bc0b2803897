"""Outlines Java files: a part for each import, and for each member of a class at any depth."""

from collections.abc import Mapping, Sequence

from traceeval.backend import Part, Program, Span
from traceeval_java.analysis import jdk_api
from traceeval_java.analysis.outline import Outline
from traceeval_java.cutting.library import JavaOutline
from traceeval_java.cutting.parts import Outliner
from traceeval_java.cutting.symbols import providers
from traceeval_java.parsing.syntax import SUFFIXES


class JavaCutter:
    """Tells the core into which parts Java files and libraries can be cut. It implements `ProgramCutter`."""

    language = "java"

    def outline(self, code: Program) -> Mapping[str, Sequence[Part]]:
        sources = code.sources(SUFFIXES)
        with jdk_api.LOCK:
            outline = Outline(code)
            named = providers(outline)
            parted = {
                file.path: Outliner(file, outline, named).top_level()
                for file in outline.files
                if not file.root.has_error
                and len(file.source.splitlines()) == len(sources[file.path].splitlines())
            }
        return {
            path: parted.get(path) or ([Part(lines=Span(1, len(content.splitlines())))] if content else [])
            for path, content in sources.items()
        }

    def outline_library(self, library: Program) -> JavaOutline:
        return JavaOutline(library)

    def mark(self, text: str) -> str:
        return f"// ... {text}"
