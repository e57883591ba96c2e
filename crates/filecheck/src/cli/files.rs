//! Reads the check file and the input.

use std::io;
use std::path::Path;
use std::thread::{Builder, Scope, ScopedJoinHandle};

use corolit_tool::{Invocation, describe_io_error};

use crate::source::Source;

/// A smaller input is read sooner than a thread starts.
const WORTH_A_THREAD: u64 = 256 << 10;

/// What reports call the file at `path`.
pub(super) fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub(super) fn cannot_open(role: &str, path: &Path, error: &io::Error) -> String {
    format!("Could not open {role} file '{}': {}\n", name(path), describe_io_error(error))
}

/// The input. A large file is read on another core while the checks are parsed.
pub(super) struct Input<'a> {
    path: &'a Path,
    strict_whitespace: bool,
    reader: Option<ScopedJoinHandle<'a, io::Result<Source>>>,
}

impl<'a> Input<'a> {
    pub fn start(
        scope: &'a Scope<'a, '_>,
        invocation: &Invocation<'_>,
        path: &'a Path,
        strict_whitespace: bool,
    ) -> Self {
        let file = invocation.resolve(path);
        let is_large = || file.metadata().is_ok_and(|file| file.len() >= WORTH_A_THREAD);
        let is_early = invocation.owns_process && path != "-" && is_large();
        let read = move || Ok(Source::new(&name(path), std::fs::read(file)?, strict_whitespace));
        let reader = is_early.then(|| Builder::new().spawn_scoped(scope, read).ok()).flatten();
        Self { path, strict_whitespace, reader }
    }

    pub fn finish(self, invocation: &mut Invocation<'_>) -> io::Result<Source> {
        if let Some(reader) = self.reader {
            return reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        let text = invocation.read_input(self.path)?;
        Ok(Source::new(&name(self.path), text, self.strict_whitespace))
    }
}
