"""Each file in cases/ is assembly, with the words (`;=`) or the error (`;!`) of a line in its comment."""

import re
from pathlib import Path

import pytest

from pairc.assembler import assemble, disassemble
from pairc.isa import PaircError

CASES = sorted(Path(__file__).with_name("cases").glob("*.s"))


@pytest.mark.parametrize("path", [path for path in CASES if "errors" not in path.name], ids=lambda path: path.stem)
def test_words(path):
    text = path.read_text()
    image = assemble(text, path)
    codes = [*image.program.overlays, *([image.rom.code] if ".microcode" in text else [])]
    expected = " ".join(re.findall(r";= (.*)", text)).split()
    assert [f"{word:08x}" for code in codes for word in code.words] == [word.zfill(8) for word in expected]
    assert assemble(disassemble(image)) == image


@pytest.mark.parametrize("path", [path for path in CASES if "errors" in path.name], ids=lambda path: path.stem)
def test_errors(path):
    text = path.read_text()
    marks = {number: re.search(r";! (\d+) (.*)", line) for number, line in enumerate(text.split("\n"), 1)}
    with pytest.raises(PaircError) as caught:
        assemble(text, path)
    found = {each.location.line: each for each in caught.value.diagnostics}
    assert {line: each.location.column for line, each in found.items()} == {
        line: int(mark[1]) for line, mark in marks.items() if mark
    }
    for line, diagnostic in found.items():
        assert marks[line][2] in diagnostic.message
