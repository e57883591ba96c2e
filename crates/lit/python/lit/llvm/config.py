"""`llvm_config`: the features, environment and substitutions that LLVM's suites share."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

import lit
from lit import TYPE_CHECKING, util
from lit.LitConfig import LitConfig
from lit.llvm.subst import FindTool, ToolSubst

if TYPE_CHECKING:
    from typing import Any

# The feature for each kind of target. The first match counts.
ARCHITECTURES = {
    "x86_64": "x86_64",
    "aarch64|arm64": "aarch64",
    "arm": "arm",
    "riscv64-.*-elf": "riscv64",
    "loongarch64": "loongarch64",
}
SANITIZERS = {
    "address": "asan",
    "hwaddress": "hwasan",
    "memory": "msan",
    "memorywithorigins": "msan",
    "thread": "tsan",
    "undefined": "ubsan",
}
# Variables that change what Clang does.
CLANG_VARIABLES = (
    "CINDEXTEST_PREAMBLE_FILE COMPILER_PATH CPATH CPLUS_INCLUDE_PATH C_INCLUDE_PATH INCLUDE "
    "LIBCLANG_BGPRIO_EDIT LIBCLANG_BGPRIO_INDEX LIBCLANG_CODE_COMPLETION_LOGGING LIBCLANG_LOGGING "
    "LIBCLANG_NOTHREADS LIBCLANG_OBJTRACKING LIBCLANG_RESOURCE_USAGE LIBCLANG_TIMING LIBRARY_PATH "
    "OBJCPLUS_INCLUDE_PATH OBJC_INCLUDE_PATH RC_DEBUG_OPTIONS"
)
# The C++ standards, newest first, and the ranges of them that have a `%std_cxx` substitution.
STANDARDS = ("23", "20", "17", "14", "11", "98")
STANDARD_RANGES = ("98-14", "98-", "11-14", "11-", "14-", "17-20", "17-", "20-", "23-")
# A test that names the compiler in one of these ways would get whichever one is installed.
BARE_CLANGS = (
    "clang",
    r"clang\+\+",
    "clang-cc",
    "clang-cl",
    "%clang-cc1",
    "%clang-cpp",
    "%clang-cl",
)


def user_is_root() -> bool:
    return os.getuid() == 0


def _standard_flag(span: str) -> str:
    """The flag for one standard of a range. `LIT_CLANG_STD_GROUP` counts back from the newest."""
    oldest, newest = span.split("-")
    choices = STANDARDS[STANDARDS.index(newest or STANDARDS[0]) : STANDARDS.index(oldest) + 1]
    chosen = choices[int(os.environ.get("LIT_CLANG_STD_GROUP", "0")) % len(choices)]
    return f"-std=c++{chosen.replace('23', '2b')}"


class LLVMConfig:
    def __init__(self, lit_config: LitConfig, config: Any) -> None:
        self.lit_config, self.config = lit_config, config
        self.use_lit_shell = util.pythonize_bool(os.environ.get("LIT_USE_INTERNAL_SHELL"))
        config.available_features.update(self._features())

    def _features(self) -> Iterable[str]:
        yield from (f"system-{os.uname().sysname.lower()}", "symlinks")
        if lit.__versioninfo__ < (22,) and not self.use_lit_shell:
            yield "shell"
        host, target = (getattr(self.config, f"{side}_triple", None) for side in ("host", "target"))
        if host:
            yield f"host={host}"
        if host and host == target:
            yield "native"
        if target:
            yield f"target={target}"
            kinds = [kind for start, kind in ARCHITECTURES.items() if re.match(start, target)]
            yield from (f"target-{kind}" for kind in kinds[:1])
            yield from (
                f"x86_64-{s}" for s in ("apple", "linux") if re.match(f"x86_64.*-{s}", target)
            )
            if re.match("ppc64le.*-linux", target):
                yield "target=powerpc64le-linux"
            if re.match("i.86", target):
                yield "target-x86"
        sanitizers = getattr(self.config, "llvm_use_sanitizer", "").lower().split(";")
        yield from (SANITIZERS[name] for name in sanitizers if name in SANITIZERS)
        yield from (name for name in ("zlib", "zstd") if getattr(self.config, f"have_{name}", None))
        if util.pythonize_bool(self.lit_config.params.get("run_long_tests")):
            yield "long_tests"

    def with_environment(self, variable: str, value: Any, append_path: bool = False) -> None:
        """Sets a variable. With `append_path`, folders go to the front of its list."""
        if append_path:
            new = [value] if isinstance(value, (str, os.PathLike)) else value
            old = filter(None, self.config.environment.get(variable, "").split(os.pathsep))
            value = os.pathsep.join(dict.fromkeys(map(os.path.normpath, [*new, *old])))
        self.config.environment[variable] = value

    def with_system_environment(
        self, variables: str | Iterable[str], append_path: bool = False
    ) -> None:
        for variable in [variables] if isinstance(variables, str) else variables:
            if value := os.environ.get(variable):
                self.with_environment(variable, value, append_path)

    def clear_environment(self, variables: Iterable[str]) -> None:
        for variable in variables:
            self.config.environment.pop(variable, None)

    def get_process_output(self, command: Sequence[str]) -> tuple[str, str]:
        try:
            return util.executeCommand(command, env=self.config.environment)[:2]
        except OSError as error:
            self.lit_config.fatal(f"cannot run {command}: {error}")

    def check_process_success(self, command: Sequence[str]) -> bool:
        return util.executeCommand(command, env=self.config.environment)[2] == 0

    def feature_config(self, features: Sequence[tuple[str, Any]]) -> None:
        """Adds features by what `llvm-config` prints for each flag."""
        program = os.path.join(self.config.llvm_tools_dir, "llvm-config")
        output, _ = self.get_process_output([program, *(flag for flag, _ in features)])
        for line, (_, patterns) in zip(output.splitlines(), features):
            if isinstance(patterns, Mapping):
                found = [name for regex, name in patterns.items() if re.search(regex, line)]
            else:
                found = patterns(line)
            self.config.available_features.update(found)

    def add_tool_substitutions(
        self, tools: Iterable[str | ToolSubst], search_dirs: str | Sequence[str] | None = None
    ) -> bool:
        folders = search_dirs or [self.config.llvm_tools_dir]
        path = folders if isinstance(folders, str) else os.pathsep.join(map(str, folders))
        substitutions = []
        for tool in (each if isinstance(each, ToolSubst) else ToolSubst(each) for each in tools):
            if resolved := tool.resolve(self, path):
                regex, pipe, command = resolved
                if not command:
                    return False
                substitutions.append((regex, pipe + command))
        self.config.substitutions += substitutions
        return True

    def add_err_msg_substitutions(self) -> None:
        names = ("ENOENT", "EISDIR", "EINVAL", "EACCES")
        given = getattr(self.config, "errc_messages", "")
        messages = given.split(";") if given else [os.strerror(getattr(errno, n)) for n in names]
        self.config.substitutions += [
            (f"%errc_{n}", f"'{text}'") for n, text in zip(names, messages)
        ]

    def use_default_substitutions(self) -> None:
        self.config.substitutions.append(("%python", f'"{sys.executable}"'))
        piped = [
            ToolSubst(rf"\| \b{name}\b", FindTool(name), verbatim=True, unresolved="fatal")
            for name in ("count", "not")
        ]
        self.add_tool_substitutions([ToolSubst("FileCheck", unresolved="fatal"), *piped])
        self.add_err_msg_substitutions()

    def use_llvm_tool(
        self,
        name: str,
        search_env: str | None = None,
        required: bool = False,
        quiet: bool = False,
        search_paths: Sequence[str] | None = None,
        use_installed: bool = False,
    ) -> str | None:
        environment = self.config.environment
        folders = [self.config.llvm_tools_dir] if search_paths is None else search_paths
        tool: str | None = environment.get(search_env) or util.which(name, os.pathsep.join(folders))
        if not tool and use_installed:
            tool = util.which(name, environment["PATH"])
        if not tool and required:
            self.lit_config.fatal(f"couldn't find '{name}' in {os.pathsep.join(folders)}")
        if tool and not quiet:
            self.lit_config.note(f"using {name}: {tool}")
        return tool and os.path.normpath(tool)

    def _use_folders(self, project: str, more: Sequence[str]) -> list[str]:
        """Puts a project's folders on the search paths, and returns those with its tools."""

        def folders(*kinds: str) -> list[str]:
            owners = (self.config.name.lower(), project, "llvm")
            names = (f"{owner}_{kind}_dir" for owner in owners for kind in kinds)
            return list(filter(None, (getattr(self.config, name, None) for name in names)))

        tools = [*more, *folders("tools")]
        self.with_environment("PATH", tools, append_path=True)
        self.with_environment("LD_LIBRARY_PATH", folders("shlib", "libs"), append_path=True)
        return tools

    def get_clang_builtin_include_dir(self, clang: str) -> str:
        return self.get_process_output([clang, "-print-file-name=include"])[0].strip()

    def clang_has_bounds_safety(self, additional_flags: Sequence[str] | None = None) -> bool:
        usage, _ = self.get_process_output([self.config.clang, "--help", *(additional_flags or ())])
        return "-fbounds-safety" in usage

    def get_clang_has_lsan(self, clang: str, triple: str) -> bool:
        return bool(clang and re.search("-linux|^x86_64.*-apple", triple))

    def normalize_triple(self, triple: str) -> str:
        """Pads a triple to four parts."""
        if triple.count("-") < 2:
            self.lit_config.fatal(f"'{triple}' is not a triple")
        return triple if triple.count("-") > 2 else f"{triple}-unknown"

    def make_itanium_abi_triple(self, triple: str) -> str:
        return re.sub(r"-windows(-msvc.*)?$", "-windows-gnu", triple)

    def make_msabi_triple(self, triple: str) -> str:
        architecture, vendor, system, _ = self.normalize_triple(triple).split("-", 3)
        if system == "windows" or re.match(r"i\d86|x86|amd64", architecture):
            return f"{architecture}-{vendor}-windows-msvc"
        return "i686-pc-windows-msvc"

    def clang_setup(self, additional_tool_dirs: Sequence[str] = ()) -> list[str]:
        config = self.config
        self.clear_environment(CLANG_VARIABLES.split())
        folders = self._use_folders("clang", additional_tool_dirs)
        for key, name in (("%llvmshlibdir", "llvm_shlib_dir"), ("%pluginext", "llvm_plugin_ext")):
            if getattr(config, name, None):
                config.substitutions.append((key, getattr(config, name)))
        if target := getattr(config, "target_triple", None):
            config.substitutions.append(
                ("%itanium_abi_triple", self.make_itanium_abi_triple(target))
            )
            config.substitutions.append(("%ms_abi_triple", self.make_msabi_triple(target)))
        host = getattr(config, "host_triple", None)
        flag = f"--target={self.make_itanium_abi_triple(host)}" if host else ""
        config.substitutions.append(("%target_itanium_abi_host_triple", flag))
        config.substitutions += [(f"%std_cxx{it}", _standard_flag(it)) for it in STANDARD_RANGES]
        return folders

    def use_clang(
        self,
        additional_tool_dirs: Sequence[str] = (),
        additional_flags: Sequence[str] = (),
        required: bool = True,
        use_installed: bool = False,
    ) -> None:
        config, folders = self.config, self.clang_setup(additional_tool_dirs)
        clang = self.use_llvm_tool("clang", "CLANG", required, False, folders, use_installed)
        config.clang = clang
        if clang:
            config.available_features.add("clang")
            headers = self.get_clang_builtin_include_dir(clang)
            commands = {
                "%clang": clang,
                "%clang_analyze_cc1": "%clang_cc1 -analyze -setup-static-analyzer",
                "%clang_cc1": f"{clang} -cc1 -internal-isystem {headers} -nostdsysteminc",
                "%clang_cpp": f"{clang} --driver-mode=cpp",
                "%clang_cl": f"{clang} --driver-mode=cl",
                "%clang_dxc": f"{clang} --driver-mode=dxc",
                "%clangxx": f"{clang} --driver-mode=g++",
            }
            tools = [
                ToolSubst(key, to, extra_args=additional_flags) for key, to in commands.items()
            ]
            self.add_tool_substitutions(tools, folders)
            config.substitutions.append(("%resource_dir", headers))
        refusal = '"error: use one of the %%clang substitutions"'
        config.substitutions += [(f" {name} ", refusal) for name in BARE_CLANGS]

    def use_lld(
        self,
        additional_tool_dirs: Sequence[str] = (),
        required: bool = True,
        use_installed: bool = False,
    ) -> bool:
        folders = self._use_folders("lld", additional_tool_dirs)
        names = ("ld.lld", "lld-link", "ld64.lld", "wasm-ld")
        paths = [
            self.use_llvm_tool(n, None, required, False, folders, use_installed) for n in names
        ]
        found = [ToolSubst(n.replace(".", r"\."), path) for n, path in zip(names, paths) if path]
        self.add_tool_substitutions(found, folders)
        self.config.available_features.update(name for name, path in zip(names, paths) if path)
        return all(paths)
