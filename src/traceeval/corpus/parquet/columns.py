"""The columns of the Parquet format."""

from importlib import import_module
from typing import Any

from traceeval.common.installing import how_to_add_extra
from traceeval.errors import UnavailableError

FORMAT = 1

Row = dict[str, Any]

MEANINGS = {
    "id": "The instance's name, unique within its language.",
    "language": "The programming language.",
    "split": "The corpus's split, or null.",
    "variant": "renamed, twin or longer, or null for an original.",
    "family": "Shared, within a language, by the instances that show the same library code; or null.",
    "in_place": "Whether it is an excerpt of a project, whose test was traced where it stands.",
    "repository": "Where the code is from. No repository is in two splits that traceeval made.",
    "licence": "An SPDX expression, or null if the instance is unverified.",
    "verified": "Whether the instance records how its graph was witnessed.",
    "hardness": "One minus the F1 of a static analysis.",
    "sources": "The files that a model is shown: path, role, text, and raw bytes if they are not UTF-8.",
    "nodes": "The names that a model is asked about, sorted.",
    "edges": "The label: each caller and callee that was witnessed, sorted.",
    "notices": "The licence notices that must travel with this code.",
    "content_hash": "Of the sources and the graph.",
    "folder": "The instance's place in the corpus.",
    "other_files": "The rest of that folder, such as callgraph.json and instance.json.",
    "corpus_files": "Pieces of the corpus's own files, such as splits.json. Empty in most rows.",
    "corpus_hash": "Of all the originals that were exported.",
    "corpus_rows": "How many rows were exported.",
    "format": "The version of this format.",
}
LATER_COLUMNS = ("family", "in_place")
"""Earlier exports lack these. Nothing is lost by that, as they repeat what `instance.json` says."""


def arrow() -> Any:
    """Imports `pyarrow` and its `parquet` module.

    Without them, it raises an error that says how to add them.
    """
    try:
        import_module("pyarrow.parquet")
    except ImportError:
        raise UnavailableError(f"This needs pyarrow; {how_to_add_extra('parquet')}.") from None
    return import_module("pyarrow")


def schema() -> Any:
    """Returns the Arrow schema of a dataset's rows."""
    pa = arrow()
    text, raw = pa.string(), pa.binary()

    def records(**fields: Any) -> Any:
        return pa.list_(pa.struct(list(fields.items())))

    files = records(path=text, text=text, raw=raw)
    types = {
        "verified": pa.bool_(),
        "in_place": pa.bool_(),
        "hardness": pa.float64(),
        "sources": records(path=text, role=text, text=text, raw=raw),
        "nodes": pa.list_(text),
        "edges": records(caller=text, callee=text),
        "notices": files,
        "other_files": files,
        "corpus_files": records(path=text, sha256=text, number=pa.int64(), raw=raw),
        "corpus_rows": pa.int64(),
        "format": pa.int64(),
    }
    return pa.schema([(name, types.get(name, text)) for name in MEANINGS])


def file_cell(path: str, content: bytes, readable: str | None = None) -> Row:
    """Stores a file in a cell: as text if it is UTF-8, and else as bytes with `readable` for its text."""
    try:
        return {"path": path, "text": content.decode(), "raw": None}
    except UnicodeDecodeError:
        return {"path": path, "text": readable, "raw": content}


def file_content(cell: Row) -> bytes:
    """Returns the exact bytes of the file that `file_cell` stored."""
    return bytes(cell["text"].encode() if cell["raw"] is None else cell["raw"])
