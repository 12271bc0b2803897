"""Rows and a reward in the forms that verl takes. verl itself is not needed here."""

import itertools
from pathlib import Path
from typing import Any

from traceeval.adapters import episodes
from traceeval.common.installing import how_to_add_extra
from traceeval.common.textfiles import StrPath
from traceeval.common.textfiles.whole import writing_whole
from traceeval.corpus.corpus import Corpus
from traceeval.errors import UnavailableError

_ROWS_IN_A_GROUP = 256


def write_rows(corpus: Corpus | StrPath, output: StrPath, **options: Any) -> int:
    """Writes a Parquet file for `data.train_files` or `data.val_files`, and returns its number of rows.

    The options are those of `reward_rows`, and `contrast=False` for `graph_reward` on every instance.
    """
    try:
        import pyarrow  # type: ignore[import-untyped]
        import pyarrow.parquet  # type: ignore[import-untyped]
    except ImportError:
        raise UnavailableError(f"This needs pyarrow; {how_to_add_extra('parquet')}.") from None

    rows = itertools.starmap(_row, enumerate(episodes.rows(corpus, **options)))
    groups = iter(lambda: list(itertools.islice(rows, _ROWS_IN_A_GROUP)), [])
    tables = map(pyarrow.Table.from_pylist, groups)
    first, count = next(tables), 0
    target = Path(output).expanduser()
    target.parent.mkdir(parents=True, exist_ok=True)
    with writing_whole(target) as stream, pyarrow.parquet.ParquetWriter(stream, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
            count += len(table)
    return count


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: Any = None, **_: Any
) -> float:
    """The reward of one response to a row of `write_rows`."""
    return episodes.reward(solution_str, ground_truth)


def _row(index: int, row: dict[str, Any]) -> dict[str, Any]:
    return {
        "data_source": f"traceeval/{row['language']}",
        "prompt": row["prompt"],
        "ability": "code",
        "reward_model": {"style": "rule", "ground_truth": row["gold"]},
        "extra_info": {"index": index, "language": row["language"], "id": row["id"]},
    }
