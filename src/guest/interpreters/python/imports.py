from __future__ import annotations

import ast
import importlib.util
import os
import site
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any


class Imports:
    """An import hook: it finds what was installed or edited since the start, and patches modules as they load."""

    def __init__(self, patches: dict[str, Callable[[Any], None]]) -> None:
        self.patches = patches
        self.folder_stamps: list[object] = []
        self.local_stamps: dict[str, tuple[str, object]] = {}
        self.module_count = len(sys.modules)
        self.finding: set[str] = set()
        self.see_new_packages()
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name in self.finding or target:
            return None
        if not path:
            self.see_new_packages()
        if name not in self.patches:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.discard(name)
        if spec and spec.loader:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: load(module) or self.patches[name](module)
        return spec

    def see_new_packages(self) -> None:
        folders = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
        stamps = [stamp(folder) for folder in folders]
        previous, self.folder_stamps = self.folder_stamps, stamps
        for folder, before, now in zip(folders, previous, stamps):
            if now != before:
                site.addsitedir(folder)
                importlib.invalidate_caches()

    def note_new_modules(self, root: str) -> None:
        if len(sys.modules) == self.module_count:
            return
        self.module_count = len(sys.modules)
        for name, module in list(sys.modules.items()):
            file = str(vars(module).get("__file__")) if type(module) is ModuleType else ""
            if file.startswith(f"{root}/") and file.endswith(".py") and "/lib/python3" not in file:
                self.local_stamps.setdefault(name, (file, stamp(file)))

    def forget_edited(self, cell: ast.Module) -> None:
        """If a cell imports one of the user's modules and any of them has changed, they all load afresh."""
        if all(stamp(file) == seen for file, seen in self.local_stamps.values()):
            return
        imports = [node for node in ast.walk(cell) if isinstance(node, (ast.Import, ast.ImportFrom))]
        wanted = [getattr(node, "module", None) or alias.name for node in imports for alias in node.names]
        packages = {name.partition(".")[0] for name in self.local_stamps}
        if any(name.partition(".")[0] in packages for name in wanted):
            for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
                del sys.modules[name]
            self.local_stamps, self.module_count = {}, 0


def prefer_fork(context: Any) -> None:
    """Only a forked worker has the functions that cells defined, and since 3.14 that is not the default."""
    context._default_context._default_context = context._concrete_contexts["fork"]


def stamp(path: str) -> object:
    with suppress(OSError):
        status = os.stat(path)
        return status.st_mtime_ns, status.st_size
    return None
