import click

from ._options import Recipe, program_options


@click.command("disasm")
@program_options
def command(recipe: Recipe) -> None:
    """Print assembly that assembles to the same image.

    \b
    Example:
      pairc disasm build/pairing.pimg > pairing.s
    """
    click.echo(recipe.build().assembly.encode(), nl=False)
