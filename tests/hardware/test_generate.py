"""`pairc hardware generate`, its two files, and the timing `generated`."""

import gc
import re
import shutil
import subprocess

import msgspec
import pytest
from click.testing import CliRunner
from systemrdl import RDLCompiler

import pairc
from pairc.commands import main
from pairc.isa import load_machine, read_rom, serialise
from pairc.isa.registers import REGISTERS, FaultCode
from pairc.simulator import check, run
from support.cores import assembled


def generate(*arguments):
    return CliRunner().invoke(main, ["hardware", "generate", *map(str, arguments)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("rtl")
    assert generate("-o", path, "--timing", "generated", "--bus", "axi4-lite").exit_code == 0
    return path


def lint(*arguments):
    if not shutil.which("verilator"):
        pytest.skip("Verilator is not installed")
    return subprocess.run(["verilator", "--lint-only", "-Wall", *arguments], capture_output=True, text=True)


def test_the_verilog_has_a_module_for_each_sram_and_no_other_array_but_m0(folder):
    text = (folder / "pairc_core.v").read_text()
    arrays = [
        (module, *ranges)
        for module, body in re.findall(r"(?ms)^module (\w+)(.*?)^endmodule", text)
        for ranges in re.findall(r"reg \[(\d+:0)\] \S+ +\[(\d+:\d+)\]", body)
    ]
    assert arrays == [
        ("pairc_core_data_path_m0", "383:0", "7:0"),
        ("pairc_sram_instructions", "31:0", "0:255"),
        ("pairc_sram_m1", "383:0", "0:63"),
        ("pairc_sram_m2", "383:0", "0:255"),
    ]
    assert {"pairc_core", "pairc_sram_m1", "pairc_core_data_path_multiplier"} < set(re.findall(r"module (\w+)", text))


def test_verilators_lint_is_clean(folder):
    done = lint(folder / "pairc_core.v")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_srams_can_be_left_to_the_user(folder):
    missing = re.findall(
        r"Cannot find file containing module: '(\w+)'", lint("-DPAIRC_EXTERNAL_SRAMS", folder / "pairc_core.v").stderr
    )
    assert set(missing) == {"pairc_sram_instructions", "pairc_sram_m1", "pairc_sram_m2"}


def test_the_systemrdl_compiles_to_the_register_map(folder):
    compiler = RDLCompiler()
    compiler.compile_file(str(folder / "pairc_core.rdl"))
    top = compiler.elaborate().top
    found = {
        each.inst_name: (each.raw_address_offset, "r" * each.has_sw_readable + "w" * each.has_sw_writable)
        for each in top.registers()
    }
    own = [each for each in REGISTERS if each.unit == "coprocessor" and not each.if_loadable]
    assert found == {each.name: (each.offset, each.access) for each in own}
    assert top.find_by_path("word").array_dimensions == [12]
    assert top.find_by_path("rom.value").get_property("reset") == read_rom("bls12-381-v1").identity
    assert top.find_by_path("fault_cause.value").get_property("encode")["ADDRESS"].value == FaultCode.ADDRESS


@pytest.mark.filterwarnings("ignore:.*created but never used")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--machine eta-t-2-239 --set miller.setup=1", "takes 2 cycles to hand over"),
        ("--set slow-multiplier.multiplication=50", "gives a product 50 cycles, and the core needs 79"),
        ("--set slow-multiplier.transfer=0", "gives a transfer 0 cycles"),
        ("--set call_stack=1000", "`call_stack` is 1000, and a core can have at most 256"),
        ("--set multiply_adds=0", "multiply_adds"),
        ("--set microcode=10", "microcode words, and the machine has room for 10"),
        ("--timing generate", "did you mean `generated`"),
        ("--microcode missing.rom", "missing.rom"),
    ],
)
def test_what_cannot_be_built_is_refused(arguments, message, tmp_path):
    result = generate("-o", tmp_path / "rtl", *arguments.split())
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / "rtl").exists()
    # Amaranth warns of a half-built core as it is collected.
    del result
    gc.collect()


@pytest.mark.parametrize(
    ("settings", "cycles"),
    [({}, 79), ({"multiply_adds": 2}, 43), ({"multiply_adds": 99}, 19), ({"multiplier_word_bits": 128}, 22)],
)
def test_a_products_cycles_follow_the_parameters(settings, cycles):
    assert load_machine(timing="generated", settings=settings).multiplication_cycles == cycles


def test_fitted_timings_and_stored_descriptions_know_nothing_of_the_core():
    assert load_machine(settings={"multiply_adds": 2}).multiplication_cycles == 210
    assert load_machine().host_cycles("receive", 0) == 0
    assert not {"multiply_adds", "counted_streams"} & set(msgspec.to_builtins(load_machine().description))


def test_an_image_keeps_the_cores_parameters(tmp_path):
    program = pairc.random_program(0, timing="generated", settings={"multiply_adds": 2})
    (tmp_path / "p.pimg").write_text(serialise(program.image), encoding="utf-8")
    assert pairc.load(tmp_path / "p.pimg").machine.multiplication_cycles == 43


def test_the_engines_and_the_checker_all_count_an_empty_receive():
    machine = load_machine(timing="generated")
    image = assembled(machine, ".input xs: Fp, stream\nagain: receive m2[0], xs\nbranch again\nhalt")
    expected = 3 * (2 + 10) + 2 * 60 + 1
    for engine in ("reference", "native"):
        assert run(image, {"xs": [[1], [2]]}, machine=machine, engine=engine).counters.cycles == expected
    assert check(image, machine).timing.cycles(2) == (expected, expected)
