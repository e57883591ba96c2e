"""Finds installed packages only when a configuration could tell that they are missing.

Python starts with `-S`, since `site` can take longer than a small suite does.
"""

import sys

# What this package itself needs to load a suite.
OWN_IMPORTS = ("__future__", "_json", "_signal", "_thread")
is_loaded = False


def load() -> None:
    global is_loaded
    if not is_loaded:
        is_loaded = True
        import site

        site.main()


def find_spec(name: str, path: object, target: object = None) -> None:
    """Makes this module a finder for `sys.meta_path`, which finds nothing itself."""
    if name not in OWN_IMPORTS:
        load()


sys.meta_path.insert(1, sys.modules[__name__])
