import click

from ._options import Recipe, json_option, program_options
from ._reports import echo_json


@click.command("check")
@program_options
@click.option("--length", type=click.IntRange(0, 1 << 64), metavar="N", help="Count cycles for streams of N elements.")
@json_option
def command(recipe: Recipe, length: int | None, as_json: bool) -> None:
    """Prove an image constant-time and within its memories, and count its cycles.

    The proof reads the encoded words, microcode included, and needs no inputs.

    \b
    Example:
      pairc check pairing
    """
    executable = recipe.build()
    proof = executable.check()
    timing = proof.timing
    least, most = timing.cycles(length or 0) if length is not None or timing.is_flat else (None, None)
    if as_json:
        echo_json(
            {
                "secrets": proof.secrets,
                "cycles": least if least == most else None,
                "min_cycles": least,
                "max_cycles": most,
                "formula": str(timing),
                "declassified": [{"location": str(each.location), "word": each.word} for each in proof.declassified],
            }
        )
        return
    lines = [
        f"{executable.name}: constant-time, within its memories and stacks, and reads only what was written",
        f"secrets       {', '.join(proof.secrets) or 'none'}",
        f"cycles        {timing}" + ("" if timing.is_flat else ", for streams of n elements"),
    ]
    if length is not None:
        lines.append(f"{f'at n = {length}':13} {timing.at(length)}")
    lines += [
        f"declassified  {each.location} ({each.word}) {(each.source_line or '').strip()}".rstrip()
        for each in proof.declassified
    ]
    click.echo("\n  ".join(lines))
