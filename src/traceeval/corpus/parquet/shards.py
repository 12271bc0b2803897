"""Writes and reads Parquet files, holding few rows in memory."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from traceeval.common.textfiles.versions import check_format
from traceeval.corpus.parquet.columns import FORMAT, LATER_COLUMNS, Row, arrow, schema
from traceeval.errors import InputError

GROUP_BYTES = 16 << 20
GROUPS_PER_FILE = 64
_ROWS_AT_ONCE = 16
_READ_BUFFER = 1 << 20


def write_shards(rows: Iterator[Row], folder: Path, name: str) -> None:
    """Writes rows to numbered, compressed Parquet files whose names start with `name`."""
    folder.mkdir(exist_ok=True)
    numbered = enumerate(_row_groups(rows))
    for number, groups in itertools.groupby(numbered, lambda pair: pair[0] // GROUPS_PER_FILE):
        with (
            (folder / f"{name}-{number:05}.parquet").open("wb") as stream,
            arrow().parquet.ParquetWriter(
                stream, schema(), compression="zstd", write_page_checksum=True
            ) as writer,
        ):
            for _, group in groups:
                writer.write_table(group)


def _row_groups(rows: Iterator[Row]) -> Iterator[Any]:
    table = arrow().Table.from_batches
    batches, size = [], 0
    while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        batches.append(_batch(some))
        size += batches[-1].get_total_buffer_size()
        if size >= GROUP_BYTES:
            yield table(batches)
            batches, size = [], 0
    if batches:
        yield table(batches)


def _batch(rows: list[Row]) -> Any:
    try:
        return arrow().RecordBatch.from_pylist(rows, schema())
    except UnicodeEncodeError as error:
        raise InputError(
            f"The name {error.object!a:.200} is not valid Unicode, which Parquet cannot hold; "
            "change it, or leave its instance out."
        ) from None


def find_shards(place: Path) -> list[Path]:
    """Lists the Parquet files of a dataset, given as one file or as a folder."""
    if not place.exists():
        raise InputError(f"{place} does not exist; check the path.")
    if place.is_file():
        return [place]
    paths = (path for path in place.rglob("*.parquet") if path.is_file())
    found = [path for path in paths if not any(part[0] == "." for part in path.relative_to(place).parts)]
    if not found:
        raise InputError(f"{place} has no .parquet file; give the folder that `traceeval to-parquet` wrote.")
    return sorted(found)


def read_shard(path: Path) -> Iterator[Row]:
    """Yields the rows of one Parquet file.

    Other tools may have reordered the rows or the columns, added columns, or widened the types.
    """
    pa, columns = arrow(), schema().names
    with path.open("rb") as stream:
        try:
            shard = pa.parquet.ParquetFile(stream, buffer_size=_READ_BUFFER, page_checksum_verification=True)
            present = [name for name in columns if name in shard.schema_arrow.names]
            # One reader for a whole file keeps what it has read.
            for group in range(shard.num_row_groups):
                for batch in shard.iter_batches(_ROWS_AT_ONCE, [group], present, use_threads=False):
                    for row in batch.to_pylist():
                        check_format(row.get("format"), FORMAT, path)
                        if absent := [
                            name for name in columns if name not in row and name not in LATER_COLUMNS
                        ]:
                            raise InputError(f"{path} has no column {absent[0]!r}; keep every column.")
                        yield row
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            cause = " ".join(str(error).split()).rstrip(".")
            raise InputError(f"{path} is damaged, or is not Parquet ({cause}); fetch it again.") from None
