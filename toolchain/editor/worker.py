"""A process for elaboration, which can be ended when a half-written program keeps it too long.

It takes pickled calls on its standard input and answers on its standard output, each after its length. It ends when
its input does, and so with the server.
"""

import asyncio
import pickle
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

# How long a call may take; and how long one whose answer nobody awaits may keep the next one waiting. To start anew
# costs about as much.
LIMIT_SECONDS = 120
ABANDONED_SECONDS = 4
_LENGTH = struct.Struct("<Q")

Answer = TypeVar("Answer")


class WorkerFailed(Exception):
    """Its text is for the user."""


class Worker:
    def __init__(self, limit_seconds: float = LIMIT_SECONDS) -> None:
        self._limit_seconds = limit_seconds
        self._turn = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._answer: asyncio.Task[tuple[Any, str | None]] | None = None
        self._asked_at = 0.0

    async def call(self, function: Callable[[], Answer]) -> Answer:
        async with self._turn:
            if self._answer and not self._answer.done():
                await asyncio.wait([self._answer], timeout=self._asked_at + ABANDONED_SECONDS - time.monotonic())
                if not self._answer.done():
                    await self.stop()
            process = await self._started()
            assert process.stdin and process.stdout
            process.stdin.write(_framed(function))
            self._answer, self._asked_at = asyncio.create_task(_received(process.stdout)), time.monotonic()
            await asyncio.wait([self._answer], timeout=self._limit_seconds)
            if not self._answer.done():
                await self.stop()
                raise WorkerFailed(f"it takes more than {self._limit_seconds:g} seconds")
            answer: Answer
            answer, failure = self._answer.result()
        if failure:
            raise WorkerFailed(failure)
        return answer

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    async def _started(self) -> asyncio.subprocess.Process:
        if self._process and self._process.stdout and self._process.stdout.at_eof():
            await self.stop()
        if not self._process:
            # With -P, no file of the folder that the user has opened can take the place of a module.
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe
            )
        return self._process


def _framed(value: object) -> bytes:
    data = pickle.dumps(value)
    return _LENGTH.pack(len(data)) + data


async def _received(stream: asyncio.StreamReader) -> tuple[Any, str | None]:
    """An answer, or why there is none."""
    try:
        (length,) = _LENGTH.unpack(await stream.readexactly(_LENGTH.size))
        outcome: tuple[Any, str | None] = pickle.loads(await stream.readexactly(length))
    except asyncio.IncompleteReadError:
        return None, "the compiler's process has ended"
    return outcome


def _serve() -> None:
    calls, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    while header := calls.read(_LENGTH.size):
        function = pickle.loads(calls.read(_LENGTH.unpack(header)[0]))
        try:
            outcome = _framed((function(), None))
        except Exception as error:
            outcome = _framed((None, f"pairc has a fault: {error!r}"))
        answers.write(outcome)
        answers.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError, KeyboardInterrupt):
        _serve()
