"""The flags that `export` and `train` share. Those that `eval` has too are its own, so they cannot drift."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import click

from traceeval.cli.eval import command as evaluation
from traceeval.cli.options import run_options
from traceeval.tracing.settings import RunSettings
from traceeval.training.teacher import DEFAULT_MIN_F1

_AS_IN_EVAL = (
    *("languages", "licences", "variants", "min_hardness", "limit", "seed"),
    *("question", "protocol", "step_by_step", "examples", "template"),
)
_OF_THE_TEACHER = (
    *("base_url", "temperature", "max_tokens", "reasoning_effort", "extra"),
    *("samples", "token_budget", "request_budget", "retries"),
)


def example_command(function: Callable[..., None]) -> click.Command:
    """Makes a command whose further arguments are those of `ExampleSet`."""

    @functools.wraps(function)
    def flattened(settings: RunSettings, **arguments: Any) -> None:
        function(
            limits=settings.limits, confine=settings.confine, environments=settings.environments, **arguments
        )

    own = len(getattr(function, "__click_params__", ()))
    command = click.command()(run_options()(flattened))
    of_eval = {option.name: option for option in evaluation.params if isinstance(option, click.Option)}
    teacher = [copy.copy(of_eval[name]) for name in _OF_THE_TEACHER]
    for option in teacher:
        option.help = f"Teacher: {option.help}"
    shared = [
        click.Option(["--split"], metavar="S", default="train", show_default=True, help="Which split."),
        *(of_eval[name] for name in _AS_IN_EVAL),
        click.Option(["--walk"], is_flag=True, help="Reason through the calls in the order they happen."),
        click.Option(["--teacher"], metavar="M", help="Take the reasoning from this model."),
        click.Option(
            ["--min-f1"], metavar="F", default=DEFAULT_MIN_F1, show_default=True, help="Teacher: to be kept."
        ),
        *teacher,
        click.Option(["--jobs", "-j"], type=int, metavar="N", help="Requests or traced programs at once."),
    ]
    of_runs = len(command.params) - own
    command.params = [*command.params[of_runs:], *shared, *command.params[:of_runs]]
    return command
