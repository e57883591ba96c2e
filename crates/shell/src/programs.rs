//! Finding programs, and deciding which of them run in process.
//!
//! A command runs in process only if it resolves to this very executable, or if it is one of
//! [`REPLACEABLE`] and the user asked for that. Anyone else's `opt` is always spawned.

use std::collections::HashMap;
use std::env::split_paths;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use corolit_tool::{Environment, ToolFn, Toolbox};

/// Outside tools that ours may stand in for.
const REPLACEABLE: [&str; 4] = ["FileCheck", "not", "count", "split-file"];
/// Tools of ours that need a process, for its signals, threads or streams.
const NEED_A_PROCESS: [&str; 4] = ["lit", "llvm-lit", "libtest", "not"];

/// The programs that the shells of one run can call. It remembers where it found them.
#[derive(Debug, Default)]
pub struct Programs {
    pub(crate) toolbox: Toolbox,
    own_file: Option<(u64, u64)>,
    isolate: bool,
    replace_outside_tools: bool,
    found: Mutex<HashMap<(OsString, OsString), Program>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub path: Arc<Path>,
    pub is_ours: bool,
}

impl Program {
    pub fn name(&self) -> &str {
        self.path.file_name().and_then(OsStr::to_str).unwrap_or_default()
    }
}

impl Programs {
    /// Runs the tools of `toolbox` in process wherever a command resolves to its executable.
    pub fn new(toolbox: Toolbox) -> Self {
        let own_file = toolbox.executable().and_then(|path| fs::metadata(path).ok());
        Self { own_file: own_file.as_ref().map(identity), toolbox, ..Self::default() }
    }

    /// Whether to spawn the toolbox's tools too.
    #[must_use]
    pub fn isolate(self, isolate: bool) -> Self {
        Self { isolate, ..self }
    }

    /// Whether to stand in for an outside `FileCheck`, `not`, `count` and `split-file`.
    #[must_use]
    pub fn replace_outside_tools(self, replace_outside_tools: bool) -> Self {
        Self { replace_outside_tools, ..self }
    }

    /// Finds a program. Only a search path that `is_stable`, as a suite's is, is searched once.
    pub(crate) fn find(
        &self,
        name: &OsStr,
        cwd: &Path,
        env: &Environment,
        is_stable: bool,
    ) -> Option<Program> {
        let search_path = env.get("PATH").unwrap_or_default();
        if !is_stable || name.as_encoded_bytes().contains(&b'/') {
            return self.search(name, cwd, search_path);
        }
        let key = (search_path.to_owned(), name.to_owned());
        let found = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = found().get(&key) {
            return Some(program.clone());
        }
        let program = self.search(name, cwd, search_path)?;
        if split_paths(search_path).all(|folder| folder.is_absolute()) {
            found().insert(key, program.clone());
        }
        Some(program)
    }

    fn search(&self, name: &OsStr, cwd: &Path, search_path: &OsStr) -> Option<Program> {
        let Some(path) = find_program(name, cwd, search_path) else {
            let program = Program { path: Path::new(name).into(), is_ours: false };
            return (self.replaces(&program) && !self.isolate).then_some(program);
        };
        let is_ours = fs::metadata(&path).is_ok_and(|file| Some(identity(&file)) == self.own_file);
        Some(Program { path: path.into(), is_ours })
    }

    fn replaces(&self, program: &Program) -> bool {
        self.replace_outside_tools
            && REPLACEABLE.contains(&program.name())
            && self.toolbox.link(program.name()).is_some()
    }

    /// Whether `program` needs no process of its own.
    pub(crate) fn is_internal(&self, program: &Program) -> bool {
        !self.isolate && (program.is_ours || self.replaces(program))
    }

    /// The function that does what `program` does with `args`, if it may run in process.
    pub(crate) fn tool(&self, program: &Program, args: &[OsString]) -> Option<ToolFn> {
        let needs_a_process = NEED_A_PROCESS.contains(&self.tool_name(program, args));
        (self.is_internal(program) && !needs_a_process)
            .then(|| self.toolbox.program(program.name()))
    }

    /// The name of the link, or else the subcommand, that a command calls.
    pub(crate) fn tool_name<'a>(&self, program: &'a Program, args: &'a [OsString]) -> &'a str {
        match program.is_ours && self.toolbox.link(program.name()).is_none() {
            true => args.get(1).and_then(|arg| arg.to_str()).unwrap_or_default(),
            false => program.name(),
        }
    }
}

/// Whether an argument names a stream: one of the process's own, a FIFO, or a device. Reading
/// one may never end, and only a process can then be stopped.
pub(crate) fn names_a_stream(arg: &OsStr, cwd: &Path) -> bool {
    let text = arg.to_string_lossy();
    let path = match text.strip_prefix('-') {
        Some(flag) => flag.split_once('=').map_or("", |(_, value)| value),
        None => &text,
    };
    let is_special =
        |file: Metadata| file.file_type().is_fifo() || file.file_type().is_char_device();
    path.contains("/dev/std")
        || path.contains("/dev/fd/")
        || !matches!(path, "" | "/dev/null") && fs::metadata(cwd.join(path)).is_ok_and(is_special)
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// The file that a shell in `cwd` runs for `name`, given the value of `PATH`.
pub fn find_program(name: &OsStr, cwd: &Path, search_path: &OsStr) -> Option<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Some(cwd.join(name)).filter(|path| path.is_file());
    }
    split_paths(search_path).map(|folder| cwd.join(folder).join(name)).find(|path| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    })
}
