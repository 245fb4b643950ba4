from pathlib import Path

from pairc.isa import load_machine
from pairc.isa.manual import manual


def test_the_manual_is_current():
    committed = (Path(__file__).parents[2] / "docs" / "isa.md").read_text(encoding="utf-8")
    assert committed == manual(load_machine()), "run `python -m pairc.isa.manual > docs/isa.md`"


def test_the_manual_follows_the_description():
    text = manual(load_machine(settings={"m2": 99, "slow-memory.transfer": 77}))
    assert "| 99 words |" in text
    assert "| 77 |" in text
    assert "| `mul2 d, a, b` | `00110 ddddddddd aaaaaaaaa bbbbbbbbb` |" in text
    assert "| 1 M / 3 M + 5 A |" in text
