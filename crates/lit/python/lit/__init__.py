"""What lit's configuration files import. The runner itself is corolit's, in Rust."""

import sys

# Importing `typing` takes longer than loading a suite, so annotations are never evaluated.
TYPE_CHECKING = False

__versioninfo__ = (0, 0, 0)
__version__ = ""


def __getattr__(name: str) -> object:
    """Configurations use `lit.util` and the like after importing only `lit.formats`."""
    try:
        __import__(f"lit.{name}")
    except ModuleNotFoundError:
        raise AttributeError(f"module 'lit' has no attribute '{name}'") from None
    return sys.modules[f"lit.{name}"]
