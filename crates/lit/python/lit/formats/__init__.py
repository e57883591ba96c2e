"""Test formats: how tests are found and run."""

from lit.formats.base import ExecutableTest, FileBasedTest, TestFormat
from lit.formats.shtest import ShTest

__all__ = ["ExecutableTest", "FileBasedTest", "GoogleTest", "ShTest", "TestFormat"]


def __getattr__(name: str) -> object:
    """Most suites have no use for GoogleTest, and need not wait for it to load."""
    if name not in ("GoogleTest", "googletest"):
        raise AttributeError(f"module 'lit.formats' has no attribute '{name}'")
    from lit.formats.googletest import GoogleTest

    return GoogleTest if name == "GoogleTest" else globals()[name]
