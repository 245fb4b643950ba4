import contextlib
import signal
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pairc import PaircError
from pairc.isa import EXPRESSION_FILE, Diagnostic, Location, read_text, warn

from ._inputs import claim_standard_input
from ._inspection import inspection_options
from ._options import compressed_option

if TYPE_CHECKING:
    from pairc.simulator import Debugger

    from ..executable import Result
    from ..inspection import Inspection

PROMPT = "(pairc) "


@click.command("debug")
@inspection_options
@click.option("-x", "--script", metavar="FILE", type=Path, help="Carry out the commands in a file.")
@click.option(
    "-ex", "--execute", "commands", metavar="COMMAND", multiple=True, help="Carry out a command, after those."
)
@compressed_option
@click.option("--batch", is_flag=True, help="Then leave, even at a terminal.")
def command(inspection: "Inspection[Result]", script: Path | None, commands: tuple[str, ...], batch: bool) -> None:
    """Step through a program, forwards and backwards, with gdb's commands.

    At a terminal it prompts, and `help` lists the commands. Otherwise it takes them from -x and -ex or, without those,
    from standard input, and stops with status 1 at the first that fails.

    \b
    Examples:
      pairc debug pairing p=generator q=generator
      pairc debug pairing --batch -ex "break final_exponentiation" -ex run -ex backtrace
    """
    interactive = sys.stdin.isatty() and not batch
    lines = _numbered(str(script), read_text(script)) if script else []
    lines += [(None, line) for line in commands]
    if not (interactive or batch or script or commands):
        claim_standard_input("the debugger's commands")
        lines = _numbered("<stdin>", sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    debugger = inspection.debug()
    _tell_what_is_lost(inspection)
    try:
        inspection.check_assertions()
    except PaircError as error:
        warn(*error.diagnostics)
    for where, line in lines:
        if not debugger.has_quit and line.partition("#")[0].strip():
            click.echo(PROMPT + line.strip())
            try:
                _echo(debugger.execute(line))
            except PaircError as error:
                raise PaircError(*(_in_script(each, where, line) for each in error.diagnostics)) from None
    if interactive:
        _converse(debugger)


def _tell_what_is_lost(inspection: "Inspection[Result]") -> None:
    from pairc.compiler import DEBUGGING_HELD_BACK

    for remark in inspection.executable.explanation:
        if remark.startswith(DEBUGGING_HELD_BACK):
            click.echo(f"pairc: note: {remark}", err=True)


def _in_script(diagnostic: Diagnostic, where: Location | None, line: str) -> Diagnostic:
    """A fault in an expression is shown in the script's line that has it."""
    own, expression = diagnostic.location, diagnostic.source_line or ""
    if not (own and where and own.file == EXPRESSION_FILE):
        return replace(diagnostic, location=own or where)
    start = line.partition("#")[0].rfind(expression)
    column = start + own.column if start >= 0 else 0
    return replace(diagnostic, location=Location(where.file, where.line, column), source_line=line)


def _numbered(file: str, text: str) -> list[tuple[Location | None, str]]:
    return [(Location(file, number), line) for number, line in enumerate(text.splitlines(), 1)]


def _echo(text: str) -> None:
    click.echo(text, nl=bool(text))


def _converse(debugger: "Debugger") -> None:
    """An empty line repeats the last command, and Ctrl-C ends a move without ending the session."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401 (it gives `input` editing and history, where the platform has it)

    _echo(debugger.execute("frame"))
    line = ""
    while not debugger.has_quit:
        try:
            line = input(PROMPT).strip() or line
            with _interrupting(debugger):
                _echo(debugger.execute(line))
        except PaircError as error:
            click.echo(str(error), err=True)
        except KeyboardInterrupt:
            click.echo()
        except EOFError:
            click.echo()
            return


@contextlib.contextmanager
def _interrupting(debugger: "Debugger") -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, lambda *_: debugger.interrupt())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
