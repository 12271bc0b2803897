"""The toy instances of the answering tests, filed under Python so that the paper's protocol takes them."""

import functools
import json

from tests.answering import helpers

add_instance = functools.partial(helpers.add_instance, language="python")


def write_splits(corpus, **names):
    (corpus / "splits.json").write_text(json.dumps({split: {"python": ids} for split, ids in names.items()}))
