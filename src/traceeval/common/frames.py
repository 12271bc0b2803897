"""Makes pandas tables. pandas is an extra, so it is imported only when one is asked for."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from traceeval.common.installing import how_to_add_extra
from traceeval.errors import UnavailableError
from traceeval.program import count_lines

if TYPE_CHECKING:
    from traceeval.corpus.corpus import Corpus
    from traceeval.corpus.instance import Instance

_CORPUS_COLUMNS = (
    *("language", "id", "split", "repository", "variant", "licence", "verified"),
    *("hardness", "files", "lines", "nodes", "edges", "family", "in_place"),
)


def data_frame(rows: Iterable[Mapping[str, Any]], columns: Iterable[str] | None = None) -> Any:
    """Makes a `DataFrame` of some rows. Without pandas, it raises an error that says how to add it."""
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise UnavailableError(f"This needs pandas; {how_to_add_extra('pandas')}.") from None
    return pandas.DataFrame(rows, columns=columns)


def corpus_frame(corpus: "Corpus") -> Any:
    """Makes a `DataFrame` with one row for each instance of a corpus."""
    rows = (_row(instance, corpus.split_of(instance)) for instance in corpus)
    return data_frame(rows, _CORPUS_COLUMNS).astype({"hardness": float})


def _row(instance: "Instance", split: str | None) -> dict[str, Any]:
    sources = {path: instance.program.files[path] for path in instance.texts}
    derived = {
        "split": split,
        "files": len(sources),
        "lines": count_lines(sources),
        "nodes": len(instance.nodes),
        "edges": len(instance.graph.edges),
    }
    return {name: derived[name] if name in derived else getattr(instance, name) for name in _CORPUS_COLUMNS}
