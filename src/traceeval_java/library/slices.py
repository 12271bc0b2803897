"""Writes the library code that a driver needs, and finds the third-party classes that this code needs."""

from collections.abc import Iterable, Iterator, Mapping

from traceeval.backend import Slice
from traceeval_java.analysis import jdk_api
from traceeval_java.library.catalog import Catalog
from traceeval_java.library.classpath import Classpath
from traceeval_java.library.declarations import File, Part
from traceeval_java.library.imports import members_named_by
from traceeval_java.library.reach import Reach
from traceeval_java.library.render import render
from traceeval_java.library.uses import uses_of


def every_part(files: Iterable[File]) -> Iterator[Part]:
    """Yields the parts of files that are kept whole, and what their static imports name, used or not."""
    for file in files:
        for line in file.import_parts:
            yield line
            yield from members_named_by(line)[:1]
        for top in file.types:
            for declared in top.with_nested():
                yield declared
                yield from declared.members


def cut(reach: Reach, catalog: Catalog) -> Slice:
    """Writes the kept parts of every file that is not kept whole.

    `catalog` is the driver's, with stand-ins.
    """
    requirements, missing = third_party(reach.foreign, catalog)
    files = {file.program_path: render(file, reach.kept) for file in reach.files if not file.whole}
    return Slice(files=dict(sorted(files.items())), requirements=requirements, missing_imports=missing)


def names_third_party(program: Mapping[str, bytes]) -> bool:
    """Whether these files need anything besides each other and the JDK."""
    catalog = Catalog(Classpath(None))
    with jdk_api.LOCK:
        files = [File(path, content, catalog) for path, content in program.items() if path.endswith(".java")]
        for file in files:
            catalog.add(file)
        return any(third_party(uses_of(part).foreign, catalog)[1] for part in every_part(files))


def third_party(foreign: Iterable[str], catalog: Catalog) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The requirements that the classpath meets, and the imports that nothing meets."""
    requirements, missing = set(), set()
    for name in foreign:
        if catalog.declares(name.split(".")) or catalog.has_package(name.removesuffix(".*")):
            continue
        if provider := catalog.classpath.provider(name):
            requirements.add(provider)
        else:
            missing.add(name)
    return tuple(sorted(requirements)), tuple(sorted(missing))
