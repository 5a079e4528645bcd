"""Runs Python cells as a notebook does. The guest's side of the protocol is in ../protocol.ts."""

from __future__ import annotations

import ast
import builtins
import fcntl
import importlib
import io
import json
import linecache
import os
import signal
import sys
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

from .images import Images
from .imports import Imports, prefer_fork
from .streams import Streams, set_aside
from .values import describe, json_or_repr

CELL_FD, INTERRUPT_FD = 3, 4
MAX_SOURCES = 1000
CO_COROUTINE = 0x80
RESULT = "<result>"


class Notebook:
    def __init__(self) -> None:
        self.pid = os.getpid()
        self.cells, self.interrupts = set_aside(CELL_FD), set_aside(INTERRUPT_FD)
        self.streams = Streams()
        self.images = Images()
        patches = {"matplotlib.pyplot": self.images.patch_pyplot, "PIL.Image": self.images.patch_pil}
        self.imports = Imports({**patches, "multiprocessing.context": prefer_fork})
        self.running = self.interrupted = 0
        self.cwd = ""
        self.loop: Any = None
        self.notices: list[str] = []
        # pickle and multiprocessing look the user's classes and functions up in __main__.
        sys.modules["__main__"] = ModuleType("__main__")
        self.names = vars(sys.modules["__main__"])
        vars(builtins)["display"] = self.display
        sys.argv = [""]
        # A cached .pyc hides an edit of the same size within the same second.
        sys.dont_write_bytecode = True
        # The kernel sends SIGIO when the guest writes. os.system() would swallow a SIGINT from outside.
        signal.signal(signal.SIGINT, self.on_sigint)
        signal.signal(signal.SIGIO, self.on_interrupt)
        fcntl.fcntl(self.interrupts, fcntl.F_SETOWN, self.pid)
        fcntl.fcntl(self.interrupts, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        self.on_interrupt()

    def serve(self) -> None:
        decode, encode = json.JSONDecoder().decode, json.JSONEncoder(check_circular=False).encode
        with open(self.cells, "rb") as requests, open(self.cells, "wb", closefd=False) as replies:
            for line in requests:
                reply = self.answer(decode(line.decode()))
                if os.getpid() != self.pid:  # The child of an os.fork() has reached the end of the cell.
                    break
                replies.write(encode(reply).encode() + b"\n")
                replies.flush()
                self.run_background_tasks()
        os._exit(0)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        reply: dict[str, Any] = {"unparsed": True}
        self.notices = []
        try:
            try:
                self.running = request["id"]
                if self.interrupted == self.running:
                    raise KeyboardInterrupt
                self.streams.restore()
                tree, code = compile_cell(request["code"], request["id"])
                reply = {}
                self.prepare(request, tree)
                self.execute(code)
                if RESULT in self.names:
                    reply["result"] = self.present(self.names.pop(RESULT))
            finally:
                if not reply.get("unparsed") and self.interrupted != self.running:
                    self.images.add_open_figures()
                self.running = 0
        except BaseException as error:  # noqa: BLE001 - Whatever a cell raises is its result.
            self.running = 0
            if os.getpid() != self.pid:
                status = exit_status(error)
                self.streams.flush()
                os._exit(status)
            if isinstance(error, SystemExit) and error.code in (0, None):
                self.notices.append("The code exited with status 0; the interpreter and its variables remain.")
            else:
                reply["exception"] = describe(error)
            if reply.get("unparsed") and any(line[:1] in ("!", "%") for line in request["code"].splitlines()):
                self.notices.append("There are no ! or % commands here; use the terminal tool.")
        self.streams.flush()
        self.imports.note_new_modules(self.cwd)
        return {**reply, "images": self.images.take(self.notices), "notices": self.notices}

    def prepare(self, request: dict[str, Any], tree: ast.Module) -> None:
        try:
            if request["cwd"] != self.cwd or not has_cwd():
                os.chdir(request["cwd"])
                self.cwd = request["cwd"]
        except OSError as error:
            self.notices.append(f"Cannot enter the working directory {request['cwd']}: {error.strerror}.")
        if "import" in request["code"]:
            self.imports.forget_edited(tree)
        if request.get("extended_imports"):
            self.names.update(np=importlib.import_module("numpy"), pd=importlib.import_module("pandas"))

    def execute(self, code: CodeType) -> None:
        """Only a cell that awaits runs in the event loop, so that any other can call asyncio.run()."""
        outcome = eval(code, self.names)
        if not code.co_flags & CO_COROUTINE:
            return
        import asyncio
        import contextvars

        # A task has a context of its own, but what a cell sets there, as numpy does its options, must last.
        left: dict[Any, object] = {}

        async def run() -> None:
            try:
                await outcome
            finally:
                left.update(contextvars.copy_context())

        if not self.loop or self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        task = self.loop.create_task(run())
        try:
            self.loop.run_until_complete(task)
        finally:
            if task.cancel():
                self.loop.run_until_complete(asyncio.wait([task]))
            for variable, value in left.items():
                variable.set(value)

    def run_background_tasks(self) -> None:
        """Lets the event loop's tasks and servers go on until the next request."""
        if self.loop and not self.loop.is_closed():
            self.loop.add_reader(self.cells, self.loop.stop)
            with suppress(BaseException):
                self.loop.run_forever()
            self.loop.remove_reader(self.cells)

    def present(self, value: object) -> object:
        if value is None:
            return None
        vars(builtins)["_"] = value
        self.images.add(value)
        return json_or_repr(value)

    def display(self, *values: object) -> None:
        for value in values:
            if not self.images.add(value):
                print(repr(value))

    def on_interrupt(self, *_: object) -> None:
        with suppress(BlockingIOError):
            ids = os.read(self.interrupts, 4096).split()
            if not ids:  # The guest is gone.
                os._exit(0)
            self.interrupted = int(ids[-1])
            if self.interrupted == self.running:
                signal.raise_signal(signal.SIGINT)

    def on_sigint(self, *_: object) -> None:
        if self.running:
            raise KeyboardInterrupt


def compile_cell(source: str, number: int) -> tuple[ast.Module, CodeType]:
    """The code stores its last expression as RESULT, unless a semicolon hides it."""
    name, flags = f"<cell {number}>", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    linecache.cache[name] = (len(source), None, io.StringIO(source + "\n", None).readlines(), name)
    linecache.cache.pop(f"<cell {number - MAX_SOURCES}>", None)
    tree = compile(source, name, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr) and not source.rstrip().endswith(";"):
        place = {key: getattr(last, key) for key in last._attributes}
        tree.body[-1] = ast.Assign([ast.Name(RESULT, ast.Store(), **place)], last.value, **place)
    return tree, compile(tree, name, "exec", flags, dont_inherit=True)


def exit_status(error: BaseException) -> int:
    """Does for the child of an os.fork() what Python does at the end of a script that raised."""
    if isinstance(error, SystemExit) and isinstance(error.code or 0, int):
        return error.code or 0
    print(error.code if isinstance(error, SystemExit) else describe(error)["traceback"].rstrip(), file=sys.stderr)
    return 1


def has_cwd() -> bool:
    with suppress(FileNotFoundError):
        return bool(os.getcwd())
    return False


Notebook().serve()
