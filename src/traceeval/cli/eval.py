"""The `eval` command, which asks a model about a corpus and scores its answers."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from traceeval.answering.evaluation import Evaluation
from traceeval.answering.options import Options
from traceeval.answering.prompts import PROTOCOLS
from traceeval.cli.options import json_option, print_json, show
from traceeval.common.progress import note
from traceeval.common.textfiles.json_text import parse_json
from traceeval.errors import InputError, TraceEvalError
from traceeval.scoring import PROFILES

_DEFAULTS = Options()
_ESTIMATE = """\
{instances:,} instances need {requests:,} requests, besides {stored:,} stored replies.
Input: about {input_tokens:,} tokens, and {longest_prompt:,} in the longest prompt.
Output: at most {max_output_tokens:,} tokens."""


def _option(flag: str, *names: str, **details: Any) -> Callable[[Any], Any]:
    """A flag that sets the field of `Options` of the same name."""
    field = names[0] if names else flag.removeprefix("--").replace("-", "_")
    if type(default := getattr(_DEFAULTS, field)) in (int, float, str):
        details |= {"default": default, "show_default": True}
    return click.option(flag, field, **details)


def _extra_fields(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for text in map(str.strip, given):
        if text.startswith("{"):
            fields |= parse_json(text, "--extra")
            continue
        name, equals, value = map(str.strip, text.partition("="))
        if not name or not equals:
            raise InputError(f"--extra is {text!r}; write FIELD=VALUE, or a JSON object.")
        try:
            fields[name] = json.loads(value)
        except (ValueError, RecursionError):
            fields[name] = parse_json(value, f"--extra {name}") if value.startswith(("{", "[")) else value
    return fields


@click.command()
@click.argument("corpus")
@click.option("--model", "-m", metavar="M", help="baseline:static, openai:NAME, hf:NAME, command:...")
@click.option("--output", "-o", metavar="RUN", help="The folder that keeps the replies and the answers.")
@_option("--name", help="What reports call the model.")
@_option("--split", metavar="S", help="A split, or all.  [default: test where there is one]")
@_option("--language", "languages", metavar="L", multiple=True, help="Only these languages.")
@_option("--licence", "licences", metavar="SPDX", multiple=True, help="Only these licences.")
@_option("--variants", metavar="KIND", multiple=True, help="Also these: renamed, twin or longer.")
@_option(
    "--min-hardness", type=float, metavar="H", help="Only where the static baseline's F1 is 1-H or less."
)
@_option("--limit", type=int, metavar="N", help="A seeded sample of N instances.")
@_option("--seed", type=int, metavar="N", help="Of the sample and of the examples.")
@_option("--question", metavar="K", help="What to ask: graph, count, order or chain.")
@_option("--protocol", type=click.Choice(PROTOCOLS), help="paper asks and parses as the release does.")
@_option("--step-by-step", is_flag=True, help="Ask for reasoning before the answer.")
@_option("--examples", type=int, metavar="N", help="Worked examples from the train split.")
@_option("--template", type=Path, metavar="FILE", help="Your own prompt, with $sources and $nodes.")
@_option("--profile", type=click.Choice(PROFILES), help="How names match.  [default: the protocol's]")
@_option("--base-url", metavar="URL", help="Of a compatible server.")
@_option("--temperature", type=float, metavar="T", help="Of sampling.")
@_option("--max-tokens", type=int, metavar="N", help="Of one reply.  [default: 16384; paper: 4096]")
@_option("--reasoning-effort", metavar="E", help="Such as low or high.")
@_option(
    "--extra", metavar="FIELD=JSON", multiple=True, callback=_extra_fields, help="One more request field."
)
@_option("--samples", type=int, metavar="N", help="Replies for each instance.")
@_option("--token-budget", type=int, metavar="N", help="Stop asking after N tokens.")
@_option("--request-budget", type=int, metavar="N", help="Stop after N requests; 0 scores what is stored.")
@click.option(
    "--jobs", "-j", type=int, metavar="N", help="Requests at once, or the batch size.  [default: 8]"
)
@_option("--retries", type=int, metavar="N", help="Of a request that may pass next time.")
@_option("--timeout", type=float, metavar="S", help="Seconds to wait for one reply.")
@_option("--tools", is_flag=True, help="Declare that the model could use tools, such as running code.")
@_option("--readable", metavar="PATH", multiple=True, help="What a command: may read besides itself.")
@_option("--unconfined", "confine", flag_value=False, default=True, help="Run a command: with your rights.")
@click.option("--dry-run", is_flag=True, help="Estimate the tokens, and ask nothing.")
@click.option("--export-prompts", metavar="FILE", help="Write the prompts as JSON Lines, and ask nothing.")
@_option("--import-replies", "replies", metavar="FILE", help="Score replies to exported prompts.")
@json_option
def command(
    corpus: str,
    model: str | None,
    output: str | None,
    dry_run: bool,
    export_prompts: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Ask a model for the call graphs of a corpus, or another question, and score it."""
    if sum(map(bool, (dry_run, export_prompts, options["replies"]))) > 1:
        raise InputError("--dry-run, --export-prompts and --import-replies exclude each other; give one.")
    evaluation = Evaluation(corpus, model, Options(**options))
    if export_prompts:
        counts = evaluation.export_prompts(export_prompts)
        _show(counts, as_json, f"Wrote {counts['requests']:,} prompts to {export_prompts}.")
    elif dry_run:
        counts = evaluation.estimate(output)
        _show(counts, as_json, _ESTIMATE.format(**counts))
    else:
        summary = evaluation.run(output).summary()
        if as_json:
            print_json(summary.to_dict())
            for sentence in summary.notes:
                note(sentence)
        else:
            show(summary)
        if not summary.complete:
            fix = (
                "run the same command again to ask for only those" if output else "give -o to keep the others"
            )
            unanswered = evaluation.prompter.kind.unanswered
            raise TraceEvalError(f"Some instances have no reply and count as {unanswered}; {fix}.")


def _show(counts: dict[str, Any], as_json: bool, text: str) -> None:
    for sentence in counts["notes"]:
        note(sentence)
    if as_json:
        print_json(counts)
    else:
        show(text)
