//! What Python asks of the runner. The calls here need the run; those in `services` are pure.

use std::collections::{BTreeMap, BTreeSet};

use corolit_shell::{Failure, Shell};
use corolit_tool::escape_os;
use serde::Deserialize;
use serde_json::{Value, json};

use super::described::{DescribedPath, environment};
use super::services::Service;
use super::{Python, texts};
use crate::config::Config;
use crate::lifeline::Note;
use crate::script::{self, Directive, Paths};
use crate::site::{Site, Step, Terms};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Call {
    Expand(Expand),
    Run(Run),
    PathSubstitutions { source: DescribedPath, temp_base: DescribedPath },
    Service(Service),
}

#[derive(Deserialize)]
struct Expand {
    directives: Vec<Directive>,
    substitutions: Vec<(String, String)>,
    features: BTreeSet<String>,
    recursion_limit: Option<usize>,
}

#[derive(Deserialize)]
struct Run {
    /// The origin, the line and the text of each.
    commands: Vec<(String, Option<usize>, String)>,
    test_name: String,
    cwd: DescribedPath,
    temp_base: DescribedPath,
    environment: BTreeMap<String, String>,
    external_shell: bool,
    shell_extensions: bool,
    pipefail: bool,
    /// In seconds. 0 is no limit.
    timeout: u32,
    /// Whether to answer with the transcript, and not with what the commands printed.
    wants_transcript: bool,
}

/// The state of one conversation, as far as calls read or change it.
pub(super) struct Caller<'run> {
    pub terms: Terms<'run>,
    /// The one RUN line that the user wants run.
    run_line: Option<usize>,
    /// The line of the RUN directive that failed last.
    pub failed_line: Option<usize>,
    pub has_forked: bool,
    pub scripts_run: usize,
}

impl<'run> Caller<'run> {
    pub fn new(terms: Terms<'run>, run_line: Option<usize>) -> Self {
        Self { terms, run_line, failed_line: None, has_forked: false, scripts_run: 0 }
    }
}

impl Python {
    /// The answer to a call, or the message of the exception to raise.
    pub(super) fn answer(&self, call: Value, caller: &mut Caller<'_>) -> Result<Value, String> {
        let call = serde_json::from_value(call)
            .map_err(|error| format!("an argument has the wrong type: {error}"))?;
        match call {
            Call::Expand(call) => self.expand(call),
            Call::Run(call) => self.run(call, caller),
            Call::PathSubstitutions { source, temp_base } => {
                let (source, temp_base, release) = (source.0, temp_base.0, self.host.release);
                Ok(json!(Paths { source, temp_base, protects: false, release }.table()))
            }
            Call::Service(service) => service.answer(),
        }
    }

    fn expand(&self, call: Expand) -> Result<Value, String> {
        let config = Config {
            substitutions: self.substitutions(call.substitutions),
            features: call.features,
            recursion_limit: call.recursion_limit,
            ..Config::default()
        };
        let lines = script::expand_without_paths(call.directives, &config, self.host.release)
            .map_err(|fault| format!("line {}: {}", fault.line, fault.cause))?;
        Ok(lines.into_iter().map(|line| line.expanded).collect())
    }

    /// Answers with what `executeScript` returns, and with the commands that failed.
    fn run(&self, call: Run, caller: &mut Caller<'_>) -> Result<Value, String> {
        let site = Site {
            host: &self.host,
            test_name: call.test_name,
            cwd: call.cwd.0,
            temp_base: call.temp_base.0,
            environment: environment(&call.environment),
            kind: self.shell_kind(call.external_shell, call.shell_extensions),
            ignore_pipe_failures: !call.pipefail,
            is_native: false,
        };
        let steps: Vec<Step<'_>> = (call.commands.iter())
            .filter(|(_, line, _)| {
                caller.run_line.is_none() || line.is_none() || *line == caller.run_line
            })
            .map(|(origin, line, command)| Step { origin: origin.clone(), line: *line, command })
            .collect();
        let limit = (call.timeout > 0).then(|| std::time::Duration::from_secs(call.timeout.into()));
        let terms = Terms { limit, ..caller.terms };
        let mut shell = site.shell(terms);

        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let ending;
        if call.wants_transcript {
            (ending, caller.failed_line) = site.run(&mut shell, &steps, Shell::run);
            stdout = shell.take_transcript().into_bytes();
        } else {
            (ending, caller.failed_line) = site.run(&mut shell, &steps, |shell, list| {
                shell.run_into(list, &mut stdout, &mut stderr)
            });
        }
        self.host.note(Note::Limit(None));
        caller.has_forked |= shell.has_forked();
        caller.scripts_run += 1;
        let attempt = terms.attempt(&ending);
        match ending {
            Err(error) if attempt.is_broken => return Err(error.to_string()),
            Err(corolit_shell::Error::Refused(cause)) if !call.wants_transcript => {
                stderr.extend(cause.bytes())
            }
            _ => {}
        }
        let failures: Value =
            terms.failures_to_offer(&mut shell).iter().map(describe_failure).collect();
        let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
        Ok(json!([[stdout, stderr, attempt.status, attempt.timeout], failures]))
    }
}

pub(super) fn describe_failure(failure: &Failure) -> Value {
    json!({
        "args": texts(&failure.args),
        "cwd": escape_os(&failure.cwd),
        "status": failure.exit.status(),
        "stdout": String::from_utf8_lossy(&failure.stdout),
        "stderr": String::from_utf8_lossy(&failure.stderr),
    })
}
