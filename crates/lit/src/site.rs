//! Where and how one script runs: in the internal shell, or as a file given to bash.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use corolit_shell::{Dialect, Exit, List, Shell, quote};
use corolit_tool::{Cancellation, Environment};

use crate::Error;
use crate::config::ShellKind;
use crate::host::Host;

/// How a script ended, or why it could not go on.
pub(crate) type Ending = Result<Exit, corolit_shell::Error>;

/// A command line, and where it came from.
pub(crate) struct Step<'script> {
    /// What the transcript calls it.
    pub origin: String,
    pub line: Option<usize>,
    pub command: &'script str,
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
    /// A fresh shell, where `%t` can be written.
    pub fn shell(&self, cancellation: &Cancellation) -> Shell {
        let mut options = corolit_shell::Options::default();
        options.dialect = self.kind.dialect();
        options.ignore_pipe_failures = self.ignore_pipe_failures;
        options.short_reports = self.is_native;
        options.keeps_failures = self.host.updates_tests && !self.is_native;
        options.wrapper.clone_from(&self.host.wrapper);
        options.programs = Arc::clone(&self.host.programs);
        options.cancellation = cancellation.clone();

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
        if let Err(error) = fs::create_dir_all(output) {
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
        fs::write(&path, script).map_err(|error| Error::io("write", &path, &error))?;

        let search_path = self.environment.get("PATH").unwrap_or_default();
        let bash = corolit_shell::find_program("bash".as_ref(), &self.cwd, search_path);
        let words = [bash.unwrap_or_else(|| "/bin/bash".into()), path];
        let call = words.map(|word| quote(&word.to_string_lossy()).into_owned()).join(" ");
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
