#!/bin/sh
# Installs the LLVM that `cargo xtask compare` and `cargo xtask bench` measure against, and the
# build tools that the launcher's tests drive.
# For Debian and Ubuntu, as root.
set -eu
apt-get update -qq
apt-get install -y -qq --no-install-recommends llvm-22 llvm-22-tools clang-22 libclang-rt-22-dev \
  python3-psutil valgrind cmake ninja-build make ccache csmith libcsmith-dev
