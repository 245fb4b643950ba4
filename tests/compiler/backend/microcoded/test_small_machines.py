"""With any memory or stack made small, a program is right or is refused for lack of room."""

import re

import pytest

import pairc
from support.programs import compiled

PROGRAMS = {
    "tower": (
        """program t(a: Fp12, b: Fp6, n: Word) -> (y: Fp12, z: Fp6) {
            (y, z) = (a * a, b);
            for _ in 0..n { rolled for _ in 0..2 { z = z * b * z; } }
        }""",
        {"a": [*range(1, 13)], "b": [6, 5, 4, 3, 2, 1], "n": 2},
    ),
    "curve": ("program t(p: G1) -> (y: G1) { y = double(p) + p; }", {"p": "generator"}),
}
# For each, sizes that must do, and sizes that may be too small.
SIZES = {
    "m1": ([1, 7, 24], []),
    "m2": ([128], [1, 30]),
    "call_stack": ([1, 2, 3], []),
    "loop_stack": ([2], [1]),
    "instructions": ([24], [1, 9]),
    "microcode": ([], [100]),
    "constants": ([], [1]),
}
NO_ROOM = "too small|and the machine holds|the machine allows"


@pytest.mark.slow_except("tower-m1", "tower-m2", "tower-instructions", "tower-microcode")
@pytest.mark.parametrize("memory", SIZES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_small_memory_gives_the_same_or_a_clear_error(tmp_path, name, memory):
    source, inputs = PROGRAMS[name]
    (tmp_path / "t.pair").write_text(f"use bls12_381; {source}")
    wanted = compiled(source).run(inputs).outputs
    enough, doubtful = SIZES[memory]
    for size in enough:
        assert pairc.compile(tmp_path / "t.pair", settings={memory: size}).run(inputs).outputs == wanted
    for size in doubtful:
        try:
            executable = pairc.compile(tmp_path / "t.pair", settings={memory: size})
        except pairc.PaircError as error:
            assert re.search(NO_ROOM, error.diagnostics[0].message)
        else:
            assert executable.run(inputs).outputs == wanted


@pytest.mark.parametrize("settings", [{"m1": 24}, {"call_stack": 1}, {"call_stack": 2, "instructions": 40}])
def test_the_check_of_an_input_does_without_the_routines_that_lack_room(tmp_path, settings):
    (tmp_path / "t.pair").write_text("use bls12_381; program t(a: GT) -> (y: GT) { y = a; }")
    executable = pairc.compile(tmp_path / "t.pair", settings=settings)
    one = [1, *[0] * 11]
    assert executable.run(a=one).integers == {"y": one}
    with pytest.raises(pairc.PaircError, match="GT"):
        executable.run(a=[2, *[0] * 11])
