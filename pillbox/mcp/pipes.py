"""Standard input and output, read and written by the event loop itself.

The SDK hands each read, write and flush to a thread, and those three hand-overs cost more than finding a pill does.
"""

import os
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

import anyio


class _Pipe:
    """As much of a text file as the SDK uses."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    async def __aiter__(self) -> AsyncIterator[str]:
        unfinished = bytearray()
        while data := await self._read():
            *ends, rest = data.split(b"\n")
            for end in ends:
                yield (unfinished + end).decode(errors="replace") + "\n"
                unfinished.clear()
            unfinished += rest
        if unfinished:
            yield unfinished.decode(errors="replace")

    async def _read(self) -> bytes:
        await anyio.wait_readable(self._descriptor)
        return os.read(self._descriptor, 1 << 16)

    async def write(self, text: str) -> None:
        data = memoryview(text.encode())
        while data:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:
                await anyio.wait_writable(self._descriptor)

    async def flush(self) -> None:
        """`write` keeps nothing back."""


@contextmanager
def standard_streams() -> Iterator[tuple[Any, Any]]:
    """For `stdio_server`. Where they are not pipes that the loop can wait for, None leaves them to the SDK."""
    if sys.platform == "win32" or not (_is_pipe(0) and _is_pipe(1)):
        yield None, None
        return
    # As in the SDK: a child process must not read the client's messages, nor a stray `print` pass for a reply.
    with open(os.devnull, "rb") as nothing, _diverted(0, nothing.fileno()) as reading, _diverted(1, 2) as writing:
        os.set_blocking(writing, False)
        try:
            yield _Pipe(reading), _Pipe(writing)
        finally:
            os.set_blocking(writing, True)
            sys.stdout.flush()  # While it still leads to standard error.


def _is_pipe(descriptor: int) -> bool:
    """Node gives its children sockets."""
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


@contextmanager
def _diverted(descriptor: int, to: int) -> Iterator[int]:
    """Gives a private copy of what the descriptor was."""
    private = os.dup(descriptor)
    os.dup2(to, descriptor)
    try:
        yield private
    finally:
        os.dup2(private, descriptor)
        os.close(private)
