"""`evaluate`: from a corpus and a model to a run."""

from typing import Any

from traceeval.answering.evaluation import Evaluation
from traceeval.answering.options import Options
from traceeval.answering.run import Run
from traceeval.common.textfiles import StrPath
from traceeval.corpus.corpus import Corpus
from traceeval.models import ModelLike


def evaluate(
    corpus: Corpus | StrPath, model: ModelLike | None = None, output: StrPath | None = None, **options: Any
) -> Run:
    """Asks a model for each instance's call graph, or another `question`. `run.summary()` has the scores.

    `model` is a name such as `baseline:static` or `openai:gpt-5`, or a callable from chat messages to text.
    A callable that requires an argument `key` is also given the instance's.
    With an `output` folder, replies are kept as they arrive, and calling again asks only for the rest.
    A callable's replies are reused only if you give it a `name`.

    The options are those of `traceeval eval`, and docs/evaluating.md describes them:

    - which instances: `split`, `languages`, `licences`, `variants`, `min_hardness`, `limit`, `seed`
    - the prompt and score: `question`, `protocol`, `step_by_step`, `examples`, `template`, `profile`
    - the model: `name`, `samples`, `temperature`, `max_tokens`, `reasoning_effort`, `extra`, `base_url`,
      or a file of `replies` that were made elsewhere; `tools=True` declares that it could use tools
    - a `command:...`: `readable`, `confine`
    - the requests: `jobs`, `retries`, `timeout`, `token_budget`, `request_budget`
    """
    return Evaluation(corpus, model, Options(**options)).run(output)
