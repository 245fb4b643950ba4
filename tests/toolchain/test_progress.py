import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from uuid import uuid4

import pytest

COMMAND = [sys.executable, "-c", "from pairc.commands import main; main()"]


@pytest.fixture
def batch(tmp_path):
    unseen = f"use core; // {uuid4()}\n"
    (tmp_path / "[b].pair").write_text(unseen + "program f(x: Word) -> (y: Word) { y = x + 1; print(y); }\n")
    (tmp_path / "inputs.json").write_text('[{"x": 1}, {"x": 2}]')
    return [*COMMAND, "run", tmp_path / "[b].pair", "--inputs", tmp_path / "inputs.json", "--json"]


def on_a_terminal(command):
    """Standard output, and what the terminal of standard error gets."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as file:
            while chunk := file.read(4096):
                shown += chunk
        return child.stdout.read(), shown.decode()


def test_only_a_terminal_sees_progress_and_only_of_work_that_is_done(batch):
    output, shown = on_a_terminal(batch)
    assert "Compiling [b].pair" in shown and "Running" in shown and "100%" in shown
    assert "Compiling" not in on_a_terminal(batch)[1]
    piped = subprocess.run(batch, capture_output=True, env=os.environ | {"FORCE_COLOR": "1"}, check=True)
    assert piped.stdout == output and len(json.loads(output)["outputs"]) == 2
    prints = piped.stderr.decode().splitlines()
    assert len(prints) == 2 and all(line in shown for line in prints)
