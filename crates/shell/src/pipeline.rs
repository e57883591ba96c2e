//! Running a pipeline on one thread.
//!
//! Commands start from left to right. A process runs alongside the rest and writes to a real
//! pipe. A tool in process runs to its end and leaves its output in memory for the next command.
//! Whenever this thread waits, it collects what the processes print, so none of them stalls.
//! As in lit, a reader that stops early, such as `head`, does not fail the command before it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use corolit_tool::describe_io_error;

use crate::negation::{LIMIT_IS_NO_FAILURE, LimitFile, Negations};
use crate::redirect::Wiring;
use crate::stage::{Action, Stage};
use crate::streams::{Buffer, Sink, Source, Streams, pipe, too_much_data};
use crate::{Command, Error, Exit, Failure, Group, Shell, ShortReports};

/// Asks our FileCheck for one kind of report.
const REPORT_VARIABLE: &str = "COROLIT_FILECHECK_REPORT";

/// A command that has started, or has failed to.
struct Job {
    args: Vec<OsString>,
    stdout: Buffer,
    stderr: Buffer,
    /// The reading end of its pipe, held so that it can finish after its reader has.
    pipe: Option<Arc<File>>,
    negations: Negations,
    limit_file: Option<LimitFile>,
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
        // Each reader is waited for before its writer.
        let mut exits: Vec<Option<Exit>> =
            jobs.iter_mut().rev().map(|job| self.wait(job, started.is_ok())).collect();
        exits.reverse();
        if exits.contains(&None) {
            self.children.terminate();
        }
        self.children.drain();
        let has_hit_limit =
            jobs.iter().any(|job| job.limit_file.as_ref().is_some_and(LimitFile::is_marked));
        for (job, &exit) in jobs.into_iter().zip(&exits) {
            self.record(job, exit);
        }
        started?;
        if self.options.cancellation.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if has_hit_limit {
            self.note(&format!("# error: {LIMIT_IS_NO_FAILURE}"));
            return Err(Error::Broken(LIMIT_IS_NO_FAILURE.into()));
        }
        let mut from_last = exits.into_iter().flatten().rev();
        let exit = from_last.find(|exit| self.options.ignore_pipe_failures || !exit.is_success());
        Ok(exit.unwrap_or(Exit::SUCCESS))
    }

    fn record(&mut self, job: Job, exit: Option<Exit>) {
        let (stdout, stderr) = (job.stdout.take(), job.stderr.take());
        self.transcript.command(&job.args, &stdout, &stderr, exit);
        if let Some(exit) = exit.filter(|exit| self.options.keeps_failures && !exit.is_success()) {
            let cwd = self.state.cwd.clone();
            self.failures.push(Failure { args: job.args, cwd, exit, stdout, stderr });
        }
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
                pipe: None,
                negations: Negations::default(),
                limit_file: None,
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

    fn wait(&mut self, job: &mut Job, is_patient: bool) -> Option<Exit> {
        let exit = match job.progress {
            Progress::Ended(exit) => exit,
            Progress::Running { .. } if !is_patient => return None,
            Progress::Running { child, is_ours } => {
                // Where no status is at stake and lit is not the model, the pipe just closes.
                let closes = self.is_extended() && self.options.ignore_pipe_failures;
                if let Some(pipe) = job.pipe.take().filter(|_| !closes) {
                    self.children.discard_rest(child, pipe);
                }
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
        if job.args.is_empty() && command.group.is_none() {
            job.progress = Progress::Ended(self.assign(command, &mut job.args)?);
            return Ok(Next::Input(Source::Empty));
        }
        let mut stage = self.plan(command, &job.args, is_alone)?;
        let ends_pipeline = matches!(stage.action, Action::PrintEnvironment) && !self.is_extended();
        let mut buffered = None;
        if matches!(stage.action, Action::Spawn(_)) && !is_last {
            let (reader, writer) = pipe().map_err(broken)?;
            wiring.stdout = Sink::File(Arc::new(writer));
            job.pipe = Some(Arc::new(reader));
        } else if !is_last && !ends_pipeline {
            wiring.stdout = buffered.insert(Buffer::for_data()).sink();
        }
        for redirect in command.redirects.iter().filter(|_| !stage.is_lit_builtin) {
            self.redirect(redirect, &mut wiring)?;
        }
        let is_short = match self.options.short_reports {
            ShortReports::Never => false,
            ShortReports::InProcess => matches!(stage.action, Action::Tool(_)),
            ShortReports::Always => true,
        };
        if stage.is_filecheck && is_short && wiring.stderr.is(&job.stderr) {
            let chosen = stage.env.get(REPORT_VARIABLE).unwrap_or("short".as_ref()).to_owned();
            stage.env.set(REPORT_VARIABLE, chosen);
        }
        let is_negated = self.has_hidden_negations || !stage.negations.is_empty();
        if matches!(stage.action, Action::Spawn(_)) && is_negated {
            job.limit_file = LimitFile::announce(&mut stage.env);
        }
        if command.group.is_some() {
            job.args.push("group".into());
        }
        job.progress = self.perform(&stage, wiring, is_alone)?;
        if buffered.as_ref().is_some_and(Buffer::has_overflowed) {
            return Err(broken(too_much_data()));
        }
        job.negations = stage.negations;
        Ok(match (&job.pipe, buffered) {
            _ if ends_pipeline => Next::Nothing,
            (Some(pipe), _) => Next::Input(Source::File(Arc::clone(pipe))),
            (None, Some(buffer)) => Next::Input(Source::Bytes(buffer.take())),
            (None, None) => Next::Input(Source::Empty),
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

    fn perform(
        &mut self,
        stage: &Stage<'_>,
        mut wiring: Wiring,
        is_alone: bool,
    ) -> Result<Progress, Error> {
        let exit = match &stage.action {
            Action::Spawn(program) => {
                let child = self.spawn(program, stage, wiring)?;
                return Ok(Progress::Running { child, is_ours: program.is_ours });
            }
            Action::Tool(tool) => match self.call(*tool, stage, wiring)? {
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
            Action::Group(group) => {
                // As a file, the input is read once by all of the group's commands together.
                let stdin =
                    wiring.stdin.into_file().map_err(broken)?.map_or(Source::Empty, Source::File);
                let streams =
                    Streams { stdin, stdout: Some(wiring.stdout), stderr: Some(wiring.stderr) };
                match group {
                    Group::Braces(list) if is_alone => self.run_list(list, &streams)?,
                    Group::Braces(list) | Group::Subshell(list) => {
                        self.run_subshell(list, &streams)?
                    }
                }
            }
        };
        Ok(Progress::Ended(exit))
    }
}

fn broken(error: io::Error) -> Error {
    Error::Broken(describe_io_error(&error))
}
