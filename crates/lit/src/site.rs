//! Where and how one script runs: in the internal shell, or as a file given to bash.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use corolit_shell::{Dialect, Exit, Failure, List, Shell, ShortReports, quote};
use corolit_tool::{Cancellation, Environment, escape_os, unescape_bytes};

use crate::Error;
use crate::config::ShellKind;
use crate::flags::Manner;
use crate::host::Host;
use crate::lifeline::Note;
use crate::outcome::{Attempt, timeout_message};

/// How a script ended, or why it could not go on.
pub(crate) type Ending = Result<Exit, corolit_shell::Error>;

/// A command line, and where it came from.
pub(crate) struct Step<'script> {
    /// What the transcript calls it.
    pub origin: String,
    pub line: Option<usize>,
    pub command: &'script str,
}

/// What the run asks of each script of a test.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'run> {
    pub cancellation: &'run Cancellation,
    pub limit: Option<Duration>,
    /// Whether commands may be forks of held programs.
    pub may_fork: bool,
    /// Whether a FileCheck that fails is for our updater to mend, and not for the suite's.
    pub has_generated_checks: bool,
}

impl<'run> Terms<'run> {
    pub fn plain(cancellation: &'run Cancellation, limit: Option<Duration>) -> Self {
        Self { cancellation, limit, may_fork: false, has_generated_checks: false }
    }

    /// `ending` as lit reports it, without the output.
    pub fn attempt(&self, ending: &Ending) -> Attempt {
        let mut attempt = Attempt::default();
        match ending {
            Ok(exit) => attempt.status = exit.status(),
            Err(corolit_shell::Error::Refused(_)) => attempt.status = 127,
            Err(corolit_shell::Error::Cancelled) => {
                attempt.status = -9;
                attempt.timeout = Some(timeout_message(self.limit.unwrap_or_default()));
            }
            Err(_) => (attempt.status, attempt.is_broken) = (1, true),
        }
        attempt
    }

    /// The failed commands to offer to the suite's `test_updaters`.
    pub fn failures_to_offer(&self, shell: &mut Shell) -> Vec<Failure> {
        let is_filecheck = |arg: &OsStr| Path::new(arg).ends_with("FileCheck");
        let mut failures = shell.take_failures();
        if self.has_generated_checks {
            failures.retain(|failure| !failure.args.iter().any(|arg| is_filecheck(arg)));
        }
        // After a fork, the test runs again before its failure counts.
        if shell.has_forked() { Vec::new() } else { failures }
    }
}

pub(crate) struct Site<'run> {
    pub host: &'run Host,
    pub test_name: String,
    pub cwd: PathBuf,
    /// `%t` without its `.tmp`.
    pub temp_base: PathBuf,
    pub environment: Environment,
    pub kind: ShellKind,
    pub ignore_pipe_failures: bool,
    /// Whether the suite is a `lit.toml` one, which need not keep lit's quirks.
    pub is_native: bool,
}

impl Site<'_> {
    /// A fresh shell, where `%t` can be written. Its time starts now.
    pub fn shell(&self, terms: Terms<'_>) -> Shell {
        let mut options = corolit_shell::Options::default();
        options.dialect = self.kind.dialect();
        options.ignore_pipe_failures = self.ignore_pipe_failures;
        options.short_reports = match self.host.manner {
            _ if self.is_native => ShortReports::Always,
            Manner::Own => ShortReports::InProcess,
            Manner::AsLit => ShortReports::Never,
        };
        options.keeps_failures = self.host.updates_tests && !self.is_native;
        options.wrapper.clone_from(&self.host.wrapper);
        options.programs = Arc::clone(&self.host.programs);
        options.prefork = self.host.prefork.clone().filter(|_| terms.may_fork);
        options.supervisor = self.host.lifeline.get().map(|lifeline| Arc::clone(lifeline) as _);
        options.cancellation = terms.cancellation.clone();
        if let Some(limit) = terms.limit {
            options.cancellation = terms.cancellation.with_deadline(Instant::now() + limit);
            self.host.note(Note::Limit(Some(limit)));
        }

        let mut env = self.environment.clone();
        env.set("LIT_CURRENT_TESTCASE", &self.test_name);
        for (name, folder) in self.host.temporary_variables() {
            env.set(name, folder);
        }
        if self.host.per_test_coverage {
            let stem = self.temp_base.file_stem().unwrap_or_default().display();
            env.set("LLVM_PROFILE_FILE", format!("{stem}-%p-%m.profraw"));
        }
        let mut shell = Shell::new(options, self.cwd.clone(), env);

        // A test that writes nothing runs in a read-only tree, so this is only a note.
        let output = self.temp_base.parent().unwrap_or(&self.cwd);
        if !output.is_dir()
            && let Err(error) = fs::create_dir_all(output)
        {
            shell.note(&format!(
                "# note: {}; --exec-root moves it",
                Error::io("make", output, &error)
            ));
        }
        shell
    }

    /// Has `run` run the steps until one fails. Also returns the line of the last that was tried.
    pub fn run(
        &self,
        shell: &mut Shell,
        steps: &[Step<'_>],
        mut run: impl FnMut(&mut Shell, &List) -> Ending,
    ) -> (Ending, Option<usize>) {
        let broken = |shell: &mut Shell, cause: String| {
            shell.note(&format!("# {cause}"));
            Err(corolit_shell::Error::Broken(cause))
        };
        if self.kind == ShellKind::Bash {
            let mut words =
                steps.iter().flat_map(|step| step.command.split([' ', '\t', '|', '(', '/']));
            if words.any(|word| matches!(word, "not" | "!")) {
                shell.expect_hidden_negations();
            }
            return match self.write_bash_script(steps) {
                Ok(call) => (run(shell, &call), None),
                Err(Error(cause)) => (broken(shell, cause), None),
            };
        }
        // As in lit, nothing runs unless every line parses.
        let mut lists = Vec::with_capacity(steps.len());
        for Step { origin, line, command } in steps {
            match corolit_shell::parse(command, shell.dialect()) {
                Ok(list) => lists.push(list),
                Err(error) => {
                    let cause =
                        format!("shell parser error on {origin}: {command}\n# error: {error}");
                    return (broken(shell, cause), *line);
                }
            }
        }
        for (step, list) in steps.iter().zip(&lists) {
            shell.note(&format!("# {}\n{}", step.origin, step.command));
            if let Some(line) = step.line {
                self.host.note(Note::Line(line));
            }
            let ending = run(shell, list);
            if !ending.as_ref().is_ok_and(|exit| exit.is_success()) {
                return (ending, step.line);
            }
        }
        (Ok(Exit::Code(0)), None)
    }

    /// Returns the command that runs the script.
    fn write_bash_script(&self, steps: &[Step<'_>]) -> Result<List, Error> {
        // In lit, a line that ends with `;`, `&` or a comment is a syntax error.
        let end = if self.is_native { '\n' } else { ';' };
        let blocks = steps.iter().map(|step| {
            let command = if step.command.is_empty() { ":" } else { step.command };
            format!("{{ : {}; {}{end} }}", quote(&step.origin), with_cat_for_readfile(command))
        });
        let pipefail = if self.ignore_pipe_failures { "" } else { "set -o pipefail; " };
        let script = format!("{pipefail}set -x\n{}\n", blocks.collect::<Vec<_>>().join(" &&\n"));
        let path = self.temp_base.with_added_extension("script");
        fs::write(&path, unescape_bytes(&script))
            .map_err(|error| Error::io("write", &path, &error))?;

        let search_path = self.environment.get("PATH").unwrap_or_default();
        let bash = corolit_shell::find_program("bash".as_ref(), &self.cwd, search_path);
        let words = [bash.unwrap_or_else(|| "/bin/bash".into()), path];
        let call = words.map(|word| quote(&escape_os(&word)).into_owned()).join(" ");
        corolit_shell::parse(&call, Dialect::Lit).map_err(|error| Error(error.to_string()))
    }
}

/// Spells `%{readfile:PATH}` for bash.
fn with_cat_for_readfile(mut command: &str) -> String {
    let mut spelled = String::new();
    while let Some((before, after)) = command.split_once("%{readfile:")
        && let Some((path, rest)) = after.split_once('}')
    {
        spelled.extend([before, "$(cat ", &quote(path), ")"]);
        command = rest;
    }
    spelled + command
}
