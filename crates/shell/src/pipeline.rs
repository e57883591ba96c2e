//! Running a pipeline on one thread.
//!
//! Commands start from left to right. A process runs alongside the rest and writes to a real
//! pipe. A tool in process runs to its end and leaves its output in memory for the next command.
//! Whenever this thread waits, it collects what the processes print, so none of them stalls.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Cursor, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use corolit_tool::{Cancellation, Invocation, ToolFn, describe_io_error};

use crate::process::{Children, Launch};
use crate::programs::Program;
use crate::redirect::Wiring;
use crate::stage::{Action, Negations, Stage};
use crate::streams::{Buffer, DATA_LIMIT, Sink, Source, Streams, pipe, too_much_data};
use crate::{Command, Error, Exit, Shell};

/// A command that has started, or has failed to.
struct Job {
    args: Vec<OsString>,
    stdout: Buffer,
    stderr: Buffer,
    negations: Negations,
    progress: Progress,
}

enum Progress {
    Ended(Exit),
    Running { child: usize, is_ours: bool },
}

/// What follows a command that has started.
enum Next {
    Input(Source),
    /// In lit, `env` with no command ends its pipeline.
    Nothing,
}

impl Shell {
    pub(crate) fn run_pipeline(
        &mut self,
        commands: &[Command],
        streams: &Streams,
    ) -> Result<Exit, Error> {
        let mut jobs = Vec::with_capacity(commands.len());
        let started = self.start_all(commands, streams, &mut jobs);
        let exits: Vec<Option<Exit>> =
            jobs.iter().map(|job| self.wait(job, started.is_ok())).collect();
        if exits.contains(&None) {
            self.children.terminate();
        }
        self.children.drain();
        for (job, &exit) in jobs.iter().zip(&exits) {
            self.transcript.command(&job.args, &job.stdout.take(), &job.stderr.take(), exit);
        }
        started?;
        if self.options.cancellation.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let mut from_last = exits.into_iter().flatten().rev();
        let exit = from_last.find(|exit| self.options.ignore_pipe_failures || !exit.is_success());
        Ok(exit.unwrap_or(Exit::SUCCESS))
    }

    fn start_all(
        &mut self,
        commands: &[Command],
        streams: &Streams,
        jobs: &mut Vec<Job>,
    ) -> Result<(), Error> {
        let mut stdin = streams.stdin.clone();
        for (index, command) in commands.iter().enumerate() {
            if self.options.cancellation.is_cancelled() {
                return Err(Error::Cancelled);
            }
            let mut job = Job {
                args: Vec::with_capacity(command.words.len()),
                stdout: Buffer::for_report(),
                stderr: Buffer::for_report(),
                negations: Negations::default(),
                progress: Progress::Ended(Exit::Code(127)),
            };
            let wiring = Wiring {
                stdin,
                stdout: streams.stdout.clone().unwrap_or_else(|| job.stdout.sink()),
                stderr: streams.stderr.clone().unwrap_or_else(|| job.stderr.sink()),
            };
            let is_last = index + 1 == commands.len();
            let next = self.start(command, wiring, &mut job, commands.len() == 1, is_last);
            if let Err(error) = &next {
                let _ = writeln!(job.stderr.sink(), "{error}");
            }
            jobs.push(job);
            match next? {
                Next::Input(source) => stdin = source,
                Next::Nothing => break,
            }
        }
        Ok(())
    }

    fn wait(&mut self, job: &Job, is_patient: bool) -> Option<Exit> {
        let exit = match job.progress {
            Progress::Ended(exit) => exit,
            Progress::Running { .. } if !is_patient => return None,
            Progress::Running { child, is_ours } => {
                match self.children.wait(child, &self.options.cancellation)? {
                    // The status of a Rust program that panicked.
                    Exit::Code(101) if is_ours => Exit::PANIC,
                    exit => exit,
                }
            }
        };
        Some(job.negations.apply(exit))
    }

    fn start(
        &mut self,
        command: &Command,
        mut wiring: Wiring,
        job: &mut Job,
        is_alone: bool,
        is_last: bool,
    ) -> Result<Next, Error> {
        for word in &command.words {
            self.expand(word, &mut job.args)?;
        }
        if job.args.is_empty() && command.subshell.is_none() {
            job.progress = Progress::Ended(self.assign(command, &mut job.args)?);
            return Ok(Next::Input(Source::Empty));
        }
        let mut stage = self.plan(command, &job.args, is_alone)?;
        let ends_pipeline = matches!(stage.action, Action::PrintEnvironment) && !self.is_extended();
        let (mut piped, mut buffered) = (None, None);
        if matches!(stage.action, Action::Spawn(_)) && !is_last {
            let (reader, writer) = pipe().map_err(broken)?;
            wiring.stdout = Sink::File(Arc::new(writer));
            piped = Some(Source::File(Arc::new(reader)));
        } else if !is_last && !ends_pipeline {
            wiring.stdout = buffered.insert(Buffer::for_data()).sink();
        }
        for redirect in command.redirects.iter().filter(|_| !stage.is_lit_builtin) {
            self.redirect(redirect, &mut wiring)?;
        }
        if stage.is_filecheck && self.options.short_reports && wiring.stderr.is(&job.stderr) {
            stage.env.set("COROLIT_FILECHECK_REPORT", "short");
        }
        if command.subshell.is_some() {
            job.args.push("subshell".into());
        }
        job.progress = self.perform(&stage, wiring)?;
        job.negations = stage.negations;
        let buffered = buffered.map(|buffer| Source::Bytes(buffer.take()));
        Ok(if ends_pipeline {
            Next::Nothing
        } else {
            Next::Input(piped.or(buffered).unwrap_or_default())
        })
    }

    /// Runs a command that has only assignments. Its status is that of its last `$(...)`.
    fn assign(&mut self, command: &Command, shown: &mut Vec<OsString>) -> Result<Exit, Error> {
        let mut exit = Exit::SUCCESS;
        for (name, word) in &command.assignments {
            let value = self.expand_value(word)?;
            if word.runs_a_command() {
                exit = self.state.last_exit;
            }
            shown.push(format!("{name}={}", value.display()).into());
            match self.state.env.get(name) {
                Some(_) => self.state.env.set(name, value),
                None => self.state.variables.set(name, value),
            }
        }
        Ok(exit)
    }

    fn perform(&mut self, stage: &Stage<'_>, mut wiring: Wiring) -> Result<Progress, Error> {
        let exit = match &stage.action {
            Action::Spawn(program) => return self.spawn(program, stage, wiring),
            Action::Tool(tool) => match self.call(*tool, stage, wiring) {
                Exit::Code(127) if stage.is_lit_builtin => {
                    return Err(Error::Refused("a builtin that is misused ends the test".into()));
                }
                exit => exit,
            },
            Action::Builtin(builtin) => {
                builtin(self, &stage.args[1..]).map_err(Error::Refused)?;
                Exit::SUCCESS
            }
            Action::PrintEnvironment => {
                for (name, value) in stage.env.iter() {
                    writeln!(wiring.stdout, "{}={}", name.display(), value.display())
                        .map_err(broken)?;
                }
                Exit::SUCCESS
            }
            Action::Subshell(list) => {
                // As a file, the input is read once by all of the subshell's commands together.
                let stdin =
                    wiring.stdin.into_file().map_err(broken)?.map_or(Source::Empty, Source::File);
                let streams =
                    Streams { stdin, stdout: Some(wiring.stdout), stderr: Some(wiring.stderr) };
                self.run_subshell(list, &streams)?
            }
        };
        Ok(Progress::Ended(exit))
    }

    fn spawn(
        &mut self,
        program: &Program,
        stage: &Stage<'_>,
        wiring: Wiring,
    ) -> Result<Progress, Error> {
        let mut args = self.options.wrapper.clone();
        if !self.state.process_setup.is_empty() {
            let script = format!("{}exec \"$0\" \"$@\"", self.state.process_setup);
            args.splice(..0, ["/bin/sh".into(), "-c".into(), script.into()]);
        }
        let outermost =
            args.first().map_or(Ok(program.clone()), |name| self.find(name, &stage.env))?;
        args.push(program.path.as_os_str().to_owned());
        args.extend_from_slice(&stage.args[1..]);
        let launch =
            Launch { program: &outermost.path, args: &args, cwd: &self.state.cwd, env: &stage.env };
        match self.children.spawn(&launch, wiring.stdin, [wiring.stdout, wiring.stderr]) {
            Ok(child) => Ok(Progress::Running { child, is_ours: program.is_ours }),
            Err(error) => Err(Error::Refused(format!(
                "cannot run {} in {}: {}",
                program.path.display(),
                self.state.cwd.display(),
                describe_io_error(&error)
            ))),
        }
    }

    fn call(&mut self, tool: ToolFn, stage: &Stage<'_>, wiring: Wiring) -> Exit {
        let name = Path::new(&stage.args[0]).file_name().unwrap_or_default().to_string_lossy();
        let cancellation = &self.options.cancellation;
        let mut invocation = Invocation::new(&name, &stage.args[1..]);
        invocation.cwd.clone_from(&self.state.cwd);
        invocation.env = stage.env.clone();
        invocation.cancellation = cancellation.clone();
        invocation.toolbox = self.options.programs.toolbox.clone();
        invocation.stdout = Box::new(wiring.stdout);
        invocation.stderr = Box::new(wiring.stderr);
        match wiring.stdin {
            Source::Empty => {}
            Source::Bytes(bytes) => invocation.stdin = Box::new(Cursor::new(bytes)),
            Source::File(file) => {
                let children = &mut self.children;
                invocation.stdin = Box::new(Input { file, children, cancellation, total: 0 });
            }
        }
        match catch_unwind(AssertUnwindSafe(|| tool(&mut invocation))) {
            Ok(status) => Exit::Code(status.into()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                let _ = writeln!(invocation.stderr, "{name} panicked: {cause}");
                Exit::PANIC
            }
        }
    }
}

fn broken(error: io::Error) -> Error {
    Error::Broken(describe_io_error(&error))
}

/// A tool's standard input, when a process may be writing it.
struct Input<'shell> {
    file: Arc<File>,
    children: &'shell mut Children,
    cancellation: &'shell Cancellation,
    total: usize,
}

impl Read for Input<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.total > DATA_LIMIT {
            return Err(too_much_data());
        }
        if !self.children.wait_readable(&self.file, self.cancellation) {
            return Err(io::Error::other(Error::Cancelled));
        }
        let count = self.file.read(bytes)?;
        self.total += count;
        Ok(count)
    }
}
