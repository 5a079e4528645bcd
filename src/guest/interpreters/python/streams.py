from __future__ import annotations

import fcntl
import io
import os
import sys
from contextlib import suppress
from typing import Any


class Streams:
    """Gives each cell working standard streams, whatever the one before did to them."""

    def __init__(self) -> None:
        self.fds = [set_aside(os.open(os.devnull, os.O_RDONLY)), set_aside(1), set_aside(2)]
        self.files: list[Any] = [None, None, None]

    def restore(self) -> None:
        for fd, name in enumerate(("stdin", "stdout", "stderr")):
            os.dup2(self.fds[fd], fd)
            # This comes first, since dropping a wrapper of the user's closes the file under it.
            setattr(sys, name, self.files[fd])
            if getattr(getattr(self.files[fd], "buffer", None), "closed", True):
                raw = io.FileIO(fd, "w" if fd else "r", closefd=False)
                self.files[fd] = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
                setattr(sys, name, self.files[fd])

    def flush(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()


def set_aside(fd: int) -> int:
    """Moves a descriptor out of the way of the user's code, and out of reach of programs that it starts."""
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 200)
    if fd > 2:
        os.close(fd)
    return moved
