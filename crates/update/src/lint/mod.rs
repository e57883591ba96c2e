//! `corolit lint`: reports mistakes that leave a test green while it checks less than it seems to.
//!
//! A rule stays quiet when in doubt, because a lint that cries wolf gets switched off.

mod behaviour;
mod pipelines;
mod spelling;

use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use corolit_tool::{Invocation, Status, describe_io_error};

use crate::suite::{self, Test, UNABLE};
use crate::text::TestFile;

/// What a comment says before the rules that it silences in its file.
const ALLOW: &str = "lint-allow:";

/// Find checks that check nothing
#[derive(Parser)]
#[command(after_help = "Example:\n  corolit lint test/")]
pub struct Flags {
    /// Silence a rule in every test
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Only read the tests, and skip the rules that run their commands
    #[arg(long)]
    no_run: bool,
    /// Tests, or folders of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Rule {
    MisspeltDirective,
    MissingColon,
    UnusedPrefix,
    MisspeltKeyword,
    MisspeltFeature,
    NoInput,
    SplitSubstitution,
    XfailMissingTool,
    InvalidPattern,
    PassesUnchanged,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

struct Report {
    rule: Rule,
    line: usize,
    problem: String,
    fix: String,
}

impl Rule {
    fn at(self, line: usize, problem: impl Into<String>, fix: impl Into<String>) -> Report {
        Report { rule: self, line, problem: problem.into(), fix: fix.into() }
    }
}

/// Runs the tool.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    let (flags, tests) = match suite::open(invocation, |flags: &Flags| &flags.paths) {
        Ok(opened) => opened,
        Err(status) => return status,
    };
    let results = suite::map(invocation, &tests, |test| lint(test, &flags));
    if invocation.cancellation.is_cancelled() {
        return invocation.fail(UNABLE, "interrupted");
    }
    let (mut status, mut text) = (0, String::new());
    for (test, result) in tests.iter().zip(results) {
        let shown = test.shown.display();
        let reports = result.unwrap_or_else(|cause| {
            status = invocation.fail(UNABLE, format_args!("{shown}: {cause}"));
            Vec::new()
        });
        for Report { rule, line, problem, fix } in reports {
            text += &format!("{shown}:{line}: warning: {problem} [{rule}]\n  help: {fix}\n");
            text += &format!("  help: if it is meant, add the comment `{ALLOW} {rule}`\n");
            status = status.max(1);
        }
    }
    match invocation.stdout.write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => invocation
            .fail(UNABLE, format!("cannot write the report: {}", describe_io_error(&error))),
        _ => status,
    }
}

fn lint(test: &Test, flags: &Flags) -> Result<Vec<Report>, String> {
    let text = TestFile::read(&test.path)?.text;
    let mut allowed = flags.allow.clone();
    for (_, names) in text.lines().filter_map(|line| line.split_once(ALLOW)) {
        allowed.extend(names.split([' ', ',']).filter_map(|name| Rule::from_str(name, false).ok()));
    }
    // A script that cannot be read fails loudly in the runner, and the typo may be the cause.
    let lines = test.run_lines().unwrap_or_default();
    let mut reports = spelling::check(&text, &lines, &test.features());
    reports.extend(pipelines::check(&text, test, &lines));
    if !flags.no_run && test.is_supported().unwrap_or(false) {
        reports.extend(behaviour::check(test, &lines, &allowed));
    }
    reports.retain(|report| !allowed.contains(&report.rule));
    reports.sort_by_key(|report| report.line);
    Ok(reports)
}
