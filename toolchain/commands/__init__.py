"""The `pairc` command. Each module here whose name has no leading underscore is a subcommand, and defines `command`.

`pairc --help` imports them all, so each imports the compiler and the simulator's heavy parts only as it runs.
"""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from pairc.isa import Diagnostic, PaircError, PaircWarning, abridged

from ._collector import own_the_process
from ._progress import showing_progress

INTERNAL_ERROR = 70


@contextmanager
def _printing_warnings() -> Iterator[None]:
    """Print each of pairc's warnings as a diagnostic, and once, though several programs of a file may raise it."""
    shown: set[str] = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, *arguments: Any, **options: Any) -> None:
        if not isinstance(message, PaircWarning):
            show_other(message, *arguments, **options)
        elif str(message) not in shown:
            shown.add(str(message))
            click.echo(str(message), err=True)

    with warnings.catch_warnings(action="always", category=PaircWarning):
        warnings.showwarning = show
        yield


def _prepare_streams() -> None:
    """Escape what the terminal's encoding lacks, as Python does on standard error. A closed stream is an empty one."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115 (it stays open, as the stream would)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _drop_unwritten_output() -> None:
    """Python would try again as it exits, and then change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Commands(click.Group):
    def main(self, args: Any = None, *arguments: Any, **options: Any) -> Any:
        """A full disk is no fault of pairc's. It is caught here, since `--help` prints before `invoke` begins."""
        if args is None:
            own_the_process()
        _prepare_streams()
        try:
            return super().main(args, *arguments, **options)
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            with suppress(OSError):
                click.echo(PaircError(f"cannot read or write: {where}{error.strerror or error}"), err=True)
            _drop_unwritten_output()
            sys.exit(1)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        names = self.list_commands(ctx)
        if cmd_name in names:
            command: click.Command = import_module(f"{__name__}.{cmd_name}").command
            return command
        if not ctx.resilient_parsing and (close := get_close_matches(cmd_name, names, n=1)):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {close[0]!r}?")
        return None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _printing_warnings(), showing_progress():
                result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except PaircError as error:
            click.echo(str(error), err=True)
            ctx.exit(1)
        except UnicodeEncodeError as error:
            text = error.object[max(error.start - 30, 0) : error.end + 30]
            hint = "names of files, and values on the command line, must be UTF-8"
            click.echo(Diagnostic(f"cannot write {text!r} as {error.encoding}", hint=hint).render(), err=True)
            ctx.exit(1)
        except click.UsageError as error:
            if abridged(error.format_message()) == error.format_message():
                raise
            raise click.UsageError(abridged(error.format_message()), error.ctx) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort, OSError):
            raise
        except Exception as error:
            if os.environ.get("PAIRC_TRACEBACK"):
                raise
            click.echo(f"pairc: internal error: {error!r}", err=True)
            click.echo("    hint: this is a fault in pairc; PAIRC_TRACEBACK=1 shows where", err=True)
            ctx.exit(INTERNAL_ERROR)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="pairc", prog_name="pairc")
def main() -> None:
    """Compile, assemble and simulate programs for pairing coprocessors.

    \b
    Example:
      pairc run pairing p=generator q=generator
    """
