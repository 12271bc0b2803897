"""The `traceeval` command. Each subcommand is the `command` of a module here, imported when used."""

import os
import sys
import tempfile
from importlib import import_module

import click

from traceeval.common.text import printable_lines
from traceeval.common.textfiles.whole import NO_ROOM
from traceeval.errors import TraceEvalError
from traceeval.version import __version__

_COMMANDS = (
    *("run", "trace", "record", "score", "build", "verify", "vary", "questions", "split", "datasheet"),
    *("rebuild", "eval", "report", "export", "train", "to-parquet", "from-parquet", "doctor"),
)
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"traceeval.cli.{cmd_name.replace('-', '_')}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TraceEvalError as error:
            raise _failure(str(error), error.exit_status) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _explained(error) from error
        except MemoryError as error:
            raise _failure("The machine ran out of memory; free some, or use fewer --jobs.", 1) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Run the same command again to continue.", err=True)
            raise click.exceptions.Exit(_INTERRUPTED) from None


def _failure(message: str, status: int) -> click.ClickException:
    failure = click.ClickException(printable_lines(message))
    failure.exit_code = status  # type: ignore[misc, unused-ignore]
    return failure


def _explained(error: OSError) -> click.ClickException:
    if error.errno in NO_ROOM:
        # Where nothing says which file it was, these are the places that a command writes to.
        place = error.filename or f"the output, or a temporary file in {tempfile.tempdir or 'TMPDIR'}"
        return _failure(f"There is no room to write {place}; free some and run the same command again.", 1)
    place = error.filename or "a file"
    return _failure(f"Could not use {place} ({error.strerror or error}); check the path and its rights.", 2)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="traceeval")
def cli() -> None:
    """Measure whether a model understands what code does when it runs."""


def _replace_closed_streams() -> None:
    """Puts a harmless file in the place of each standard stream that is closed.

    After `2>&-`, the next file to be opened would become stderr, and get whatever is written there.
    """
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            _silence(number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", errors="backslashreplace"))


def _silence(descriptor: int) -> None:
    if (nowhere := os.open(os.devnull, os.O_RDWR)) != descriptor:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
    os.set_inheritable(descriptor, True)


def main() -> None:
    """Runs the command line, and ends the process at once after Ctrl-C. It is the console script's entry."""
    _replace_closed_streams()
    try:
        cli()
    except SystemExit as ending:
        try:
            sys.stderr.flush()
        except OSError:
            _silence(2)  # Python would end with status 120, because of notes that nobody reads.
        if ending.code == _INTERRUPTED:
            # Waiting for worker threads could take a whole timeout, and the wardens clean up without us.
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
