import errno
import hashlib
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from pairc import PaircError
from pairc.isa.cache import cached

SLOW_MAKER = """
import sys, time
from pairc.isa.cache import cached

def make():
    print("made")
    time.sleep(1)
    return b"whole"

print("ready", flush=True)
sys.stdin.read()
print(cached("entry-" + 64 * "0", make).decode())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path))
    return tmp_path


def is_made(number, size=50_000):
    made = []
    name = f"entry-{hashlib.sha256(bytes([number])).hexdigest()}"
    assert cached(name, lambda: made.append(1) or bytes([number]) * size) == bytes([number]) * size
    return bool(made)


def test_the_entries_that_were_used_last_stay_within_the_limit(folder, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE_MEGABYTES", "1")
    assert is_made(0)
    for number in range(1, 60):
        assert is_made(number) and not is_made(0)
        assert sum(path.stat().st_size for path in folder.iterdir()) <= 1 << 20
    assert not is_made(58) and is_made(1)


def test_an_entry_larger_than_the_limit_is_not_kept(monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE_MEGABYTES", "1")
    assert is_made(0, 2 << 20) and is_made(0, 2 << 20)


def test_the_users_files_in_the_folder_are_never_removed(folder, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE_MEGABYTES", "1")
    own = [folder / "notes.txt", folder / f"{64 * 'a'}.png"]
    for path in own:
        path.write_text("mine")
        os.utime(path, (0, 0))
    for number in range(30):
        is_made(number)
    assert [path.read_text() for path in own] == ["mine", "mine"]


def test_a_limit_of_0_turns_it_off(folder, monkeypatch):
    is_made(0)
    before = sorted(folder.iterdir())
    monkeypatch.setenv("PAIRC_CACHE_MEGABYTES", "0")
    assert is_made(0) and is_made(1)
    assert sorted(folder.iterdir()) == before


def test_a_limit_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE_MEGABYTES", "1G")
    with pytest.raises(PaircError, match="PAIRC_CACHE_MEGABYTES is a whole number from 0 up, not `1G`"):
        is_made(0)


def test_of_processes_that_want_one_entry_only_one_makes_it(folder):
    command = [sys.executable, "-c", SLOW_MAKER]
    children = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [child.stdout.readline() for child in children] == ["ready\n"] * 3
    for child in children:
        child.stdin.close()
    said = []
    for child in children:
        with child:
            said += child.stdout.read().split()
    assert sorted(said) == ["made", "whole", "whole", "whole"]
    assert not list(folder.glob("*.lock"))


@pytest.mark.parametrize("kept", [0, 20, 40_000])
def test_an_entry_that_is_cut_short_is_made_again(folder, kept):
    assert is_made(0)
    (entry,) = folder.glob("entry-*")
    os.truncate(entry, kept)
    assert is_made(0) and not is_made(0)


def test_a_folder_that_cannot_be_made_is_done_without(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setenv("PAIRC_CACHE", str(folder / "file" / "cache"))
    assert is_made(0) and is_made(0)


def test_a_read_only_folder_serves_what_it_has(folder):
    """Permissions do not bind root, so each call that would write is refused as such a file system does."""
    assert is_made(0)
    before, refusal = sorted(folder.iterdir()), OSError(errno.EROFS, "Read-only file system")

    def reading_only(path, mode="r", *arguments, plain=Path.open, **options):
        if "r" not in mode:
            raise refusal
        return plain(path, mode, *arguments, **options)

    with (
        mock.patch.multiple(os, **dict.fromkeys(["open", "utime", "unlink", "mkdir"], mock.Mock(side_effect=refusal))),
        mock.patch.object(Path, "open", reading_only),
    ):
        assert not is_made(0) and is_made(1) and is_made(1)
    assert sorted(folder.iterdir()) == before


def test_a_write_that_runs_out_of_room_leaves_nothing_behind(folder):
    script = """
import resource
from pairc.isa.cache import cached

resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
print([len(cached(f"entry-{size:064}", lambda: bytes(size))) for size in (2000, 50_000)])
"""
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr, list(folder.iterdir())) == ("[2000, 50000]\n", "", [])
