"""Writes the model card that goes with a trained model."""

import json
from pathlib import Path

from traceeval.training.folder import Record

TEMPLATE_FILE = "prompt-template.md"

_CARD = """\
---
{header}
---

# A model that predicts call graphs

Fine-tuned with traceeval to say which functions call which when a program runs.
Evaluate it from this folder, under the prompt that it was trained with:

```
traceeval eval CORPUS --model hf:.{flags} -o RUN
```
{rewritten}
A score on the `repositories` below flatters it. Their licences and the base model's may bind its use.

## Training

```yaml
{facts}
```
"""
_REWRITTEN = "\nIts examples went through the `rewrite` named below, which that command does not apply.\n"


def model_card(record: Record) -> str:
    """Writes a model card from a training's record, with the `eval` flags that match its prompt."""
    plan = record["plan"]
    header = {
        "library_name": "transformers" if plan["settings"]["full"] else "peft",
        "pipeline_tag": "text-generation",
        "tags": ["traceeval", "trl", "sft"],
    }
    if not Path(plan["model"]).is_absolute():
        header["base_model"] = plan["model"]
    facts = plan | {name: value for name, value in record.items() if name not in ("format", "plan", "losses")}
    prompt = plan["prompt"]
    flags = (
        prompt.get("question") and f" --question {prompt['question']}",
        plan["protocol"] != "default" and f" --protocol {plan['protocol']}",
        prompt.get("step_by_step") and " --step-by-step",
        prompt.get("examples") and f" --examples {prompt['examples']} --seed {prompt['examples_seed']}",
        prompt.get("template") and f" --template {TEMPLATE_FILE}",
    )
    return _CARD.format(
        header=_yaml(header),
        flags="".join(filter(None, flags)),
        rewritten=_REWRITTEN if "rewrite" in plan else "",
        facts=_yaml(facts),
    )


def _yaml(fields: Record) -> str:
    """Each value is JSON on one line, so no name can end the block that it stands in."""
    return "\n".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
