//! A shell's state, and the running of lists.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::{fmt, mem};

use corolit_tool::{Cancellation, Environment};

use crate::process::Children;
use crate::streams::{Buffer, Streams, too_much_data};
use crate::transcript::Transcript;
use crate::{Command, Connector, Dialect, List, Prefork, Programs};

/// How a shell behaves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The syntax of its lines. [`Dialect::Lit`] also keeps the restrictions of lit's builtins.
    pub dialect: Dialect,
    /// Whether a pipeline's status is that of its last command alone.
    pub ignore_pipe_failures: bool,
    /// When a `FileCheck` whose errors go to the transcript is asked for its short report.
    pub short_reports: ShortReports,
    /// Whether to keep each command that fails for [`Shell::take_failures`].
    pub keeps_failures: bool,
    /// A command, such as `valgrind`, to run every program under.
    pub wrapper: Vec<OsString>,
    /// The programs to call.
    pub programs: Arc<Programs>,
    /// Ends whatever is running.
    pub cancellation: Cancellation,
    /// The held programs to fork, in place of starting each anew.
    pub prefork: Option<Arc<Prefork>>,
    /// Who cleans up if this process dies.
    pub supervisor: Option<Arc<dyn Supervisor>>,
}

/// Which FileChecks are asked for their short report.
#[derive(Clone, Copy, Debug, Default)]
pub enum ShortReports {
    /// None.
    #[default]
    Never,
    /// Those that run in process.
    InProcess,
    /// All.
    Always,
}

/// Another process, which ends what a shell has started if the shell cannot.
pub trait Supervisor: fmt::Debug + Send + Sync {
    /// The shell has started this process group.
    fn note_process_group(&self, group: i32);
}

/// How a command ended. It displays as in lit, where a signal is negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// This signal ended it. A panic in one of corolit's tools counts as `SIGABRT`.
    Signal(i32),
}

impl Exit {
    pub(crate) const SUCCESS: Self = Self::Code(0);
    pub(crate) const PANIC: Self = Self::Signal(6);

    /// The status as lit gives it, where a signal is negative.
    pub fn status(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => -signal,
        }
    }

    /// Whether the status is 0.
    pub fn is_success(self) -> bool {
        self == Self::SUCCESS
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or(Self::Code(status.code().unwrap_or(1)), Self::Signal)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.status().fmt(f)
    }
}

/// Why a script cannot go on. Neither `||` nor `not` recovers from these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program is missing or a builtin is misused, which fails a test.
    #[error("{0}")]
    Refused(String),
    /// A command could not be set up, which leaves a test unresolved.
    #[error("{0}")]
    Broken(String),
    /// The time ran out, or the run was interrupted.
    #[error("stopped before the command ended")]
    Cancelled,
}

/// What a pipeline printed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub exit: Exit,
    /// All of the last command's standard output.
    pub stdout: Vec<u8>,
    /// Every command's standard error, without the middle of a flood.
    pub stderr: Vec<u8>,
}

/// A command that failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// Its words, with any `not` or `env` before the program.
    pub args: Vec<OsString>,
    /// The folder that it ran in.
    pub cwd: PathBuf,
    /// How it ended.
    pub exit: Exit,
    /// What the transcript has of its standard output.
    pub stdout: Vec<u8>,
    /// What the transcript has of its standard error.
    pub stderr: Vec<u8>,
}

/// What a subshell copies.
#[derive(Clone)]
pub(crate) struct State {
    pub cwd: PathBuf,
    pub env: Environment,
    /// The variables that are not exported.
    pub variables: Environment,
    pub folder_stack: Vec<PathBuf>,
    /// The `umask` and `ulimit` commands that each process starts with.
    pub process_setup: String,
    pub last_exit: Exit,
}

/// Runs the lines of one script. Dropping it kills every process that they left behind.
pub struct Shell {
    pub(crate) options: Options,
    pub(crate) state: State,
    pub(crate) initial_env: Environment,
    pub(crate) children: Children,
    pub(crate) transcript: Transcript,
    pub(crate) failures: Vec<Failure>,
    pub(crate) has_forked: bool,
    pub(crate) has_hidden_negations: bool,
}

impl Shell {
    /// A shell in the folder `cwd`. The thread that uses it needs [`corolit_tool::STACK_SIZE`].
    pub fn new(options: Options, cwd: PathBuf, env: Environment) -> Self {
        let state = State {
            cwd,
            env: env.clone(),
            variables: Environment::default(),
            folder_stack: Vec::new(),
            process_setup: String::new(),
            last_exit: Exit::SUCCESS,
        };
        let (children, transcript, failures) = Default::default();
        Self {
            options,
            state,
            initial_env: env,
            children,
            transcript,
            failures,
            has_forked: false,
            has_hidden_negations: false,
        }
    }

    /// The folder that relative paths start from.
    pub fn cwd(&self) -> &Path {
        &self.state.cwd
    }

    /// Says that the programs which follow negate commands of their own, as a bash script may. A
    /// tool of ours that stops at a limit within them then ends the script.
    pub fn expect_hidden_negations(&mut self) {
        self.has_hidden_negations = true;
    }

    /// Whether a command has run as a fork of a held program.
    pub fn has_forked(&self) -> bool {
        self.has_forked
    }

    /// The syntax to parse this shell's lines in.
    pub fn dialect(&self) -> Dialect {
        self.options.dialect
    }

    /// Runs a line. What it prints goes to the transcript.
    pub fn run(&mut self, list: &List) -> Result<Exit, Error> {
        self.run_list(list, &Streams::default())
    }

    /// Runs a line, and appends what it prints, without the middle of a flood, to the two buffers.
    pub fn run_into(
        &mut self,
        list: &List,
        stdout: &mut Vec<u8>,
        stderr: &mut Vec<u8>,
    ) -> Result<Exit, Error> {
        let buffers = [Buffer::for_large_report(), Buffer::for_report()];
        let ending = self.run_list(list, &Streams::into_buffers(&buffers[0], &buffers[1]));
        stdout.extend(buffers[0].take());
        stderr.extend(buffers[1].take());
        ending
    }

    /// Runs `commands` as one pipeline, and returns what they print.
    pub fn capture(&mut self, commands: &[Command]) -> Result<Output, Error> {
        let (stdout, stderr) = (Buffer::for_data(), Buffer::for_report());
        let exit = self.run_pipeline(commands, &Streams::into_buffers(&stdout, &stderr))?;
        if stdout.has_overflowed() {
            return Err(Error::Broken(too_much_data().to_string()));
        }
        Ok(Output { exit, stdout: stdout.take(), stderr: stderr.take() })
    }

    /// Adds a line to the transcript.
    pub fn note(&mut self, line: &str) {
        self.transcript.note(line);
    }

    /// Each command run since the last call, with its output and any failure.
    pub fn take_transcript(&mut self) -> String {
        self.transcript.take()
    }

    /// The commands that failed since the last call, given [`Options::keeps_failures`].
    pub fn take_failures(&mut self) -> Vec<Failure> {
        mem::take(&mut self.failures)
    }

    pub(crate) fn is_extended(&self) -> bool {
        self.options.dialect == Dialect::Extended
    }

    pub(crate) fn run_list(&mut self, list: &List, streams: &Streams) -> Result<Exit, Error> {
        let mut exit = Exit::SUCCESS;
        for pipeline in &list.pipelines {
            let is_wanted = match pipeline.connector {
                Connector::Always => true,
                Connector::IfSucceeded => exit.is_success(),
                Connector::IfFailed => !exit.is_success(),
            };
            if is_wanted {
                exit = self.run_pipeline(&pipeline.commands, streams)?;
                self.state.last_exit = exit;
            }
        }
        Ok(exit)
    }

    pub(crate) fn run_subshell(&mut self, list: &List, streams: &Streams) -> Result<Exit, Error> {
        let outer = self.state.clone();
        let exit = self.run_list(list, streams);
        self.state = outer;
        exit
    }
}
