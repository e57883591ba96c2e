//! What Python asks of the runner: `lit.TestRunner` expands and runs commands through these.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use corolit_shell::{Exit, Failure, Shell};
use corolit_tool::Cancellation;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Python, texts};
use crate::config::Config;
use crate::outcome::timeout_message;
use crate::script::{self, Directive};
use crate::site::{Site, Step};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Call {
    Expand(Expand),
    Run(Run),
}

#[derive(Deserialize)]
pub(super) struct Expand {
    directives: Vec<Directive>,
    substitutions: Vec<(String, String)>,
    features: BTreeSet<String>,
    recursion_limit: Option<usize>,
}

#[derive(Deserialize)]
pub(super) struct Run {
    /// The origin, the line and the text of each.
    commands: Vec<(String, Option<usize>, String)>,
    test_name: String,
    cwd: PathBuf,
    temp_base: PathBuf,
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
    pub cancellation: &'run Cancellation,
    /// The one RUN line that the user wants run.
    pub run_line: Option<usize>,
    /// The line of the RUN directive that failed last.
    pub failed_line: Option<usize>,
}

impl Python {
    /// The answer to a call, or the message of the exception to raise.
    pub(super) fn answer(&self, call: Call, caller: &mut Caller<'_>) -> Result<Value, String> {
        match call {
            Call::Expand(call) => self.expand(call),
            Call::Run(call) => self.run(call, caller),
        }
    }

    fn expand(&self, call: Expand) -> Result<Value, String> {
        let config = Config {
            substitutions: self.substitutions(call.substitutions),
            features: call.features,
            recursion_limit: call.recursion_limit,
            ..Config::default()
        };
        let lines = script::expand_without_paths(call.directives, &config)
            .map_err(|fault| format!("line {}: {}", fault.line, fault.cause))?;
        Ok(lines.into_iter().map(|line| line.expanded).collect())
    }

    /// Answers with what `executeScript` returns, and with the commands that failed.
    fn run(&self, call: Run, caller: &mut Caller<'_>) -> Result<Value, String> {
        use corolit_shell::Error::{Cancelled, Refused};

        let site = Site {
            host: &self.host,
            test_name: call.test_name,
            cwd: call.cwd,
            temp_base: call.temp_base,
            environment: call.environment.into_iter().collect(),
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
        let limit = Duration::from_secs(call.timeout.into());
        let mut shell = site.shell(&match call.timeout {
            0 => caller.cancellation.clone(),
            _ => caller.cancellation.with_deadline(Instant::now() + limit),
        });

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
        let (status, timeout) = match ending {
            Ok(exit) => (status_of(exit), None),
            Err(Refused(cause)) => {
                stderr.extend(cause.bytes().filter(|_| !call.wants_transcript));
                (127, None)
            }
            Err(Cancelled) => (-9, Some(timeout_message(limit))),
            Err(error) => return Err(error.to_string()),
        };
        let failures: Value = shell.take_failures().iter().map(describe_failure).collect();
        let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
        Ok(json!([[stdout, stderr, status, timeout], failures]))
    }
}

/// As in Python, a signal is negative.
fn status_of(exit: Exit) -> i32 {
    match exit {
        Exit::Code(code) => code,
        Exit::Signal(signal) => -signal,
        _ => 1,
    }
}

fn describe_failure(failure: &Failure) -> Value {
    json!({
        "args": texts(&failure.args),
        "cwd": failure.cwd.to_string_lossy(),
        "status": status_of(failure.exit),
        "stdout": String::from_utf8_lossy(&failure.stdout),
        "stderr": String::from_utf8_lossy(&failure.stderr),
    })
}
