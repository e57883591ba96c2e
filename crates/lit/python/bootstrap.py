"""Starts the configuration process: receives the `lit` package on standard input, and serves it.

Start-up time is most of a small run, so this imports only what is built in. Installed packages
are looked for the first time that an import fails without them.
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


class InstalledPackages:
    is_loaded = False

    def find_spec(self, name: str, path: "list[str] | None", target: object = None) -> object:
        if self.is_loaded or path is not None:
            return None
        self.is_loaded = True
        import site

        site.main()
        return next(filter(None, (finder.find_spec(name, path) for finder in sys.meta_path)), None)


sys.argv = ["lit"]
sys.path[:] = filter(None, sys.path)
sys.meta_path[:] = [EmbeddedPackage(), *sys.meta_path, InstalledPackages()]  # type: ignore[list-item]
vars(builtins).update(exit=sys.exit, quit=sys.exit)
__import__("lit._bridge")._bridge.serve(reader, start)
