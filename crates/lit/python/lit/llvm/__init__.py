"""Helpers for the suites of LLVM and of projects built on it."""

from lit.LitConfig import LitConfig
from lit.llvm import config as _config
from lit.TestingConfig import TestingConfig

llvm_config: "_config.LLVMConfig | None" = None


def initialize(lit_config: LitConfig, test_config: TestingConfig) -> None:
    global llvm_config
    llvm_config = _config.LLVMConfig(lit_config, test_config)
