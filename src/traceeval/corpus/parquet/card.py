"""The dataset card, whose header tells `datasets` which files are which split."""

import json
import re
from collections import Counter
from collections.abc import Mapping

from traceeval.common.markup import markdown_table
from traceeval.corpus.parquet.columns import FORMAT, MEANINGS
from traceeval.source.licence import UNKNOWN
from traceeval.version import __version__

_HUB_LICENCES = frozenset(
    {"mit", "isc", "apache-2.0", "bsd-2-clause", "bsd-3-clause", "bsl-1.0", "zlib", "unlicense", "cc0-1.0"}
    | {"mpl-2.0", "epl-1.0", "epl-2.0", "gpl-2.0", "gpl-3.0", "lgpl-2.1", "lgpl-3.0", "agpl-3.0"}
)

_CARD = """\
---
{header}
---

# Call graphs of small programs

Each row is a program with its call graph: which functions call which when it runs. The task is to predict
`edges` from `sources` and `nodes`. An edge that is absent was not witnessed on that input, no more.

{facts}

To get scores that compare with others, restore the corpus and evaluate on that:

```sh
traceeval from-parquet THIS-FOLDER -o corpus
traceeval eval corpus --model MODEL -o run
```

## Splits

{splits}

`unassigned` holds what is in no split. It may repeat code under test, so do not train on it unchecked.
Splits that end in `_renamed` or `_twin` hold altered copies, which are scored apart from the originals.

## Licences

The code is its authors', under these licences. Each row carries the `notices` that were found with it.

{licences}

## Columns

{columns}
"""


def dataset_card(
    splits: Mapping[str, Counter[str]], licences: Counter[str], corpus_hash: str, unverified: int
) -> str:
    """Writes a dataset's README.md. `splits` counts the rows of each language in each split."""
    data_files = [{"split": name, "path": f"data/{name}-*.parquet"} for name in splits]
    header = {
        "license": sorted({_hub_name(part) for spdx in licences for part in re.split(" AND | OR ", spdx)}),
        "task_categories": ["text-generation"],
        "tags": ["code", "call-graph", "traceeval"],
        "configs": [{"config_name": "default", "data_files": data_files}],
    }
    languages = sorted(set().union(*splits.values()))
    counts = ([name, *(f"{rows[language]:,}" for language in languages)] for name, rows in splits.items())
    facts = [f"Corpus hash: `{corpus_hash}`", f"Format version {FORMAT}, written by traceeval {__version__}"]
    if unverified:
        facts.append(f"Unverified, with no record of how the graph was made: {unverified:,} of the rows")
    return _CARD.format(
        header="\n".join(f"{name}: {json.dumps(value)}" for name, value in header.items()),
        facts="\n".join(f"- {fact}" for fact in facts),
        splits=markdown_table(["Split", *languages], counts, text_columns=1),
        licences=markdown_table(
            ["Licence", "Rows"],
            ([spdx, f"{rows:,}"] for spdx, rows in licences.most_common()),
            text_columns=1,
        ),
        columns=markdown_table(["Column", "Holds"], MEANINGS.items()),
    )


def _hub_name(spdx: str) -> str:
    """The Hub refuses a card that names a licence outside its own list."""
    name = spdx.lower().removesuffix("-only").removesuffix("-or-later")
    return name if name in _HUB_LICENCES else "unknown" if spdx == UNKNOWN else "other"
