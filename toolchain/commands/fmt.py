import sys
from pathlib import Path

import click

from pairc.isa import Diagnostic, Location, PaircError, read_text, write_files


@click.command("fmt")
@click.argument("files", metavar="FILE...", type=Path, nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Write nothing, and give status 1 if a file would change.")
def command(files: tuple[Path, ...], check: bool) -> None:
    """Lay out `.pair` files in the standard way.

    Comments and meaning are kept. A folder stands for all the `.pair` files under it.

    \b
    Example:
      pairc fmt main.pair
    """
    has_failed = False
    for path in _sources(files):
        try:
            if _reformat(path, check):
                click.echo(f"{path}: differs from the standard layout" if check else f"{path}: formatted")
                has_failed |= check
        except PaircError as error:
            click.echo(str(error), err=True)
            has_failed = True
    if has_failed:
        sys.exit(1)


def _sources(files: tuple[Path, ...]) -> list[Path]:
    """To find none is an error, or a check of the wrong folder would pass."""
    sources = []
    for each in files:
        sources += sorted(filter(Path.is_file, each.rglob("*.pair"))) if each.is_dir() else [each]
    if not sources:
        raise PaircError(f"there is no `.pair` file under {' or '.join(map(str, files))}")
    return list(dict.fromkeys(sources))


def _reformat(path: Path, check: bool) -> bool:
    """Whether the file was not in the standard layout. One whose lines end in CRLF keeps them."""
    from pairc.compiler import MAX_SOURCE_CHARACTERS, format_source

    if path.suffix.lower() != ".pair":
        raise PaircError(Diagnostic("only a `.pair` file can be formatted", Location(str(path))))
    text = read_text(path, MAX_SOURCE_CHARACTERS)
    formatted = format_source(text, path)
    if formatted != text and not check:
        line_end = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        write_files({path: formatted.replace("\n", line_end)})
    return formatted != text
