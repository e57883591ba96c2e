//! Everything that one run of a tool may depend on.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Cancellation, Environment, Toolbox, describe_io_error, ignore_closed_pipe, to_utf8};

/// An exit status: 0 for success.
pub type Status = u8;

/// Which of the standard streams are terminals.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Terminals {
    /// Standard input.
    pub stdin: bool,
    /// Standard output.
    pub stdout: bool,
    /// Standard error.
    pub stderr: bool,
}

/// One run of a tool. Tools use this and never the state of the process.
#[non_exhaustive]
pub struct Invocation<'io> {
    /// What to call the tool in messages: `FileCheck`, or `corolit filecheck`.
    pub name: String,
    /// The arguments, without the tool's name.
    pub args: Vec<OsString>,
    /// The folder that relative paths start from.
    pub cwd: PathBuf,
    /// The environment variables.
    pub env: Environment,
    /// Standard input.
    pub stdin: Box<dyn Read + Send + 'io>,
    /// Standard output. It may be unbuffered.
    pub stdout: Box<dyn Write + Send + 'io>,
    /// Standard error. It may be unbuffered.
    pub stderr: Box<dyn Write + Send + 'io>,
    /// Which streams a person is looking at.
    pub terminals: Terminals,
    /// Polled by work that may take long.
    pub cancellation: Cancellation,
    /// Whether the tool has the process to itself. Only then may it start threads for speed.
    pub owns_process: bool,
    /// The other tools of this program.
    pub toolbox: Toolbox,
    /// Set by a tool that fails because of a limit of its own, and not because of a fault in its
    /// input. Such a failure does not satisfy a `not`.
    pub has_hit_limit: bool,
}

impl Invocation<'_> {
    /// An invocation with no environment, no input, and output that goes nowhere.
    pub fn new(name: &str, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            name: name.to_owned(),
            args: args.into_iter().map(Into::into).collect(),
            cwd: PathBuf::new(),
            env: Environment::default(),
            stdin: Box::new(io::empty()),
            stdout: Box::new(io::sink()),
            stderr: Box::new(io::sink()),
            terminals: Terminals::default(),
            cancellation: Cancellation::default(),
            owns_process: false,
            toolbox: Toolbox::default(),
            has_hit_limit: false,
        }
    }

    /// The path that the user means by `path`.
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.cwd.join(path)
    }

    /// Reads a whole file, or standard input for `-`.
    pub fn read_input(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if path != Path::new("-") {
            return std::fs::read(self.resolve(path));
        }
        let mut bytes = Vec::new();
        self.stdin.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Like [`Self::read_input`], for text that a person may have saved. See [`to_utf8`].
    pub fn read_text(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_input(path).map(to_utf8)
    }

    /// Like [`Self::read_text`], but fails on more than `limit` bytes: at once for a file, and for a
    /// stream without reading the rest.
    pub fn read_text_within(&mut self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let mut too_large = || {
            self.has_hit_limit = true;
            io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20))
        };
        let mut bytes = Vec::new();
        if path == Path::new("-") {
            self.stdin.by_ref().take(limit as u64 + 1).read_to_end(&mut bytes)?;
        } else {
            let file = std::fs::File::open(self.cwd.join(path))?;
            let length = usize::try_from(file.metadata()?.len()).ok().filter(|&it| it <= limit);
            bytes.reserve_exact(length.ok_or_else(&mut too_large)?);
            file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        }
        if bytes.len() > limit { Err(too_large()) } else { Ok(to_utf8(bytes)) }
    }

    /// Whether to colour a stream, by `NO_COLOR`, `CLICOLOR_FORCE` and `TERM`.
    pub fn wants_color(&self, is_terminal: bool) -> bool {
        let is_set = |name| self.env.get(name).is_some_and(|value| !value.is_empty());
        let is_forced = self.env.get("CLICOLOR_FORCE").is_some_and(|v| !v.is_empty() && v != "0");
        let is_dumb = self.env.get("TERM").is_some_and(|term| term == "dumb");
        !is_set("NO_COLOR") && (is_forced || (is_terminal && !is_dumb))
    }

    /// Prints a tool's whole output, and returns `status`. A failure to write is reported, and
    /// returns 1, unless the reader has only closed the pipe.
    pub fn finish(&mut self, output: &[u8], status: Status) -> Status {
        let written = self.stdout.write_all(output).and_then(|()| self.stdout.flush());
        self.finish_writing(written, status)
    }

    /// Like [`Self::finish`], for a tool that has printed by itself, with the result `written`.
    pub fn finish_writing(&mut self, written: io::Result<()>, status: Status) -> Status {
        match ignore_closed_pipe(written) {
            Ok(()) => status,
            Err(error) => {
                self.fail(1, format_args!("cannot write the output: {}", describe_io_error(&error)))
            }
        }
    }

    /// Prints help or the version, and returns 0, or a mistake, and returns `usage_status`.
    pub(crate) fn explain_usage(&mut self, error: &clap::Error, usage_status: Status) -> Status {
        let text = error.render().to_string();
        if !error.use_stderr() {
            return self.finish(text.as_bytes(), 0);
        }
        let _ = self.stderr.write_all(text.as_bytes());
        usage_status
    }

    /// Prints `NAME: error: MESSAGE` on standard error, and passes `status` on.
    pub fn fail(&mut self, status: Status, message: impl Display) -> Status {
        // There is nowhere left to report a failure to report.
        let _ = self.stderr.write_all(format!("{}: error: {message}\n", self.name).as_bytes());
        status
    }
}
