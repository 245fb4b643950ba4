"""`pairc fmt`; and what `pairc lsp` does apart from the protocol."""

import asyncio
import os
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from pairc.catalogue import PROGRAMS
from pairc.commands import main
from pairc.compiler.editing.symbols import BUILT_IN
from pairc.compiler.frontend.intrinsics import INTRINSICS
from pairc.editor.questions import Snapshot
from pairc.editor.worker import Worker, WorkerFailed

UNTIDY, TIDY = "const  N=1;// é", "const N = 1; // é\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, status=0):
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == status, result.output
    return result.output


def test_check_writes_nothing_and_fmt_only_what_changes():
    Path("folder/inner").mkdir(parents=True)
    untidy, tidy = Path("folder/inner/a.pair"), Path("folder/b.pair")
    untidy.write_text(UNTIDY)
    tidy.write_text(TIDY)
    os.utime(tidy, (0, 0))
    assert run("fmt --check folder", 1) == f"{untidy}: differs from the standard layout\n"
    assert untidy.read_text() == UNTIDY
    assert run(f"fmt folder {untidy}") == f"{untidy}: formatted\n"
    assert (untidy.read_text(), tidy.stat().st_mtime) == (TIDY, 0)
    assert run("fmt --check folder") == ""


def test_to_find_no_file_is_an_error():
    Path("empty").mkdir()
    assert "no `.pair` file under empty" in run("fmt --check empty", 1)


def test_a_file_keeps_its_line_ends_its_permissions_and_its_links():
    path = Path("a.pair")
    path.write_bytes(f"\ufeff{UNTIDY}\r\n".encode())
    path.chmod(0o600)
    Path("link.pair").symlink_to(path)
    run("fmt link.pair")
    assert path.read_bytes() == TIDY.replace("\n", "\r\n").encode()
    assert path.stat().st_mode & 0o777 == 0o600
    assert run("fmt --check a.pair") == ""


def test_a_bad_file_is_left_alone_and_the_others_are_formatted():
    files = {"bad.pair": b"const  A = ;\nconst B = ;", "wide.pair": UNTIDY.encode("utf-16"), "p.s": b"halt"}
    for name, content in files.items():
        Path(name).write_bytes(content)
    Path("good.pair").write_text(UNTIDY)
    output = run("fmt bad.pair wide.pair p.s missing.pair good.pair", 1)
    for message in ("bad.pair:1:12: error", "bad.pair:2:11: error", "not UTF-8", "only a `.pair`", "cannot read"):
        assert message in output
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == files | {"good.pair": TIDY.encode()}


def test_the_server_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert "the extra `editor`" in run("lsp", 1)


def test_the_server_takes_a_machine():
    assert "nowhere" in run("lsp --machine nowhere", 1)
    path = Path("a.pair").resolve()
    texts = {path: "use machine;\nconst ONE = Fp(1);"}
    (warning,) = Snapshot(path, texts, None).analysis()[0].warnings
    assert "`--machine` must name one" in warning.message
    assert Snapshot(path, texts, "bls12-381").analysis()[0].errors == []


@pytest.mark.parametrize("name", ["operations/bn_ate.pair", "operations/p256_verify.pair"])
def test_shipped_programs_have_no_diagnostics(name):
    path = (PROGRAMS / name).resolve()
    analysis, _ = Snapshot(path, {path: path.read_text("utf-8")}, None).analysis()
    assert analysis.errors == analysis.warnings == []
    assert analysis.facts


def test_each_built_in_function_is_described():
    assert set(filter(str.isidentifier, INTRINSICS)) <= {symbol.name for symbol in BUILT_IN}


def test_a_worker_outlives_what_goes_wrong_in_it():
    async def calls():
        worker = Worker()
        for call, reason in ((partial(int, "x"), "has a fault: ValueError"), (partial(os._exit, 1), "has ended")):
            with pytest.raises(WorkerFailed, match=reason):
                await worker.call(call)
        assert await worker.call(partial(abs, -1)) == 1
        await worker.stop()
        with pytest.raises(WorkerFailed, match=r"more than 0\.1 seconds"):
            await Worker(limit_seconds=0.1).call(partial(time.sleep, 100))

    asyncio.run(calls())
