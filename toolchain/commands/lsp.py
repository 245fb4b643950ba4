from importlib.util import find_spec

import click

from pairc.isa import Diagnostic, PaircError, load_machine


@click.command("lsp")
@click.option("--machine", metavar="NAME|FILE", help="Check every file for this machine, and not for its usual one.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False, help="Some editors always pass this.")
def command(machine: str | None) -> None:
    """Serve an editor, on standard input and output.

    It speaks the Language Server Protocol: diagnostics, hover, go to definition, completion and formatting.

    \b
    Example:
      pairc lsp --machine universal
    """
    if not find_spec("pygls"):
        raise PaircError(Diagnostic("the language server needs pygls", hint="install pairc with the extra `editor`"))
    if machine:
        load_machine(machine)
    from pairc.editor.server import serve

    serve(machine)
