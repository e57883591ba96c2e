"""Starts the configuration process: receives the `lit` package on standard input, and serves it.

Start-up time is most of a small run, so this imports only what is built in.
"""

import builtins
import os
import sys
from _frozen_importlib import ModuleSpec

reader = os.fdopen(os.dup(0), "rb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
# JSON as the runner writes it is also Python, given these three names.
start = eval(reader.readline(), {"true": True, "false": False, "null": None})


class EmbeddedPackage:
    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        for ending in (".py", "/__init__.py"):
            file = name.replace(".", "/") + ending
            if file in start["sources"]:
                return ModuleSpec(name, self, origin=file, is_package=ending != ".py")  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: object) -> None:
        names = vars(module)
        file = names["__spec__"].origin
        names["__file__"] = f"<corolit>/{file}"
        exec(compile(start["sources"][file], names["__file__"], "exec"), names)


sys.argv = ["lit"]
sys.path[:] = filter(None, sys.path)
sys.meta_path.insert(0, EmbeddedPackage())  # type: ignore[arg-type]
vars(builtins).update(exit=sys.exit, quit=sys.exit)
__import__("lit._bridge")._bridge.serve(reader, start)
