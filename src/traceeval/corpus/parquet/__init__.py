"""A corpus as a Parquet dataset with a card, and back. docs/other-tools.md describes the format."""

from traceeval.corpus.parquet.exporting import to_parquet
from traceeval.corpus.parquet.importing import from_parquet

__all__ = ["from_parquet", "to_parquet"]
