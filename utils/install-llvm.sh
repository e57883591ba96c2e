#!/bin/sh
# Installs the LLVM that `cargo xtask compare` and `cargo xtask bench` measure against.
# For Debian and Ubuntu, as root.
set -eu
apt-get update -qq
apt-get install -y -qq --no-install-recommends llvm-22 llvm-22-tools clang-22 python3-psutil
