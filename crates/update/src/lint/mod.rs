//! `corolit lint`: reports mistakes that leave a test green while it checks less than it seems to.
//!
//! A rule stays quiet when in doubt, because a lint that cries wolf gets switched off.

mod behaviour;
mod pipelines;
mod spelling;

use std::fmt;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use corolit_lit::{Expectation, Session, SessionFlags, quarantine};
use corolit_tool::{Invocation, Status};
use serde::{Deserialize, Serialize};

use crate::test::{self, Test, UNABLE, shown_path};
use crate::text::TestFile;

/// What a comment says before the rules that it silences in its file.
const ALLOW: &str = "lint-allow:";

/// Find checks that check nothing
#[derive(Parser)]
#[command(after_help = "Example:\n  corolit lint test/")]
pub struct Flags {
    #[command(flatten)]
    options: Options,
    /// Tests, or folders of them, in the sources or in a build
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    session: SessionFlags,
}

#[derive(clap::Args, Default)]
struct Options {
    /// Silence a rule in every test
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Only read the tests, and skip the rules that run their commands
    #[arg(long)]
    no_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, Serialize)]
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

#[derive(Deserialize, Serialize)]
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
    let opened = invocation.parse_flags::<Flags>(UNABLE).and_then(|flags| {
        Ok((test::open(invocation, &flags.session, &flags.paths)?, flags.options))
    });
    match opened {
        Ok(((session, indices), options)) => lint_all(invocation, &session, &indices, &options),
        Err(status) => status,
    }
}

pub(crate) fn lint_session(
    invocation: &mut Invocation<'_>,
    session: &Session,
    indices: &[usize],
) -> bool {
    // A test of a custom format need not be a file.
    let is_file = |index: &usize| session.tests()[*index].source_path().is_file();
    let files: Vec<usize> = indices.iter().copied().filter(is_file).collect();
    lint_all(invocation, session, &files, &Options::default()) == 0
}

fn lint_all(
    invocation: &mut Invocation<'_>,
    session: &Session,
    indices: &[usize],
    options: &Options,
) -> Status {
    let results = session.map(indices, |executor, index| {
        lint(&Test::new(&session.tests()[index], executor, &invocation.toolbox), options)
    });
    let results = match results {
        _ if session.is_cancelled() => return invocation.fail(UNABLE, "interrupted"),
        Ok(results) => results,
        Err(error) => return invocation.fail(UNABLE, error),
    };
    let (mut status, mut text) = (0, String::new());
    for (&index, result) in indices.iter().zip(results) {
        let shown = shown_path(&session.tests()[index], &invocation.cwd);
        let reports = result.unwrap_or_else(|loss| Err(loss.to_string())).unwrap_or_else(|cause| {
            status = invocation.fail(UNABLE, format_args!("{shown}: {cause}"));
            Vec::new()
        });
        for Report { rule, line, problem, fix } in reports {
            text += &format!("{shown}:{line}: warning: {problem} [{rule}]\n  help: {fix}\n");
            text += &format!("  help: if it is meant, add the comment `{ALLOW} {rule}`\n");
            status = status.max(1);
        }
    }
    invocation.finish(quarantine(&text).as_bytes(), status)
}

fn lint(test: &Test, flags: &Options) -> Result<Vec<Report>, String> {
    let text = TestFile::read(&test.path)?.text;
    let mut allowed = flags.allow.clone();
    for (_, names) in text.lines().filter_map(|line| line.split_once(ALLOW)) {
        allowed.extend(names.split([' ', ',']).filter_map(|name| Rule::from_str(name, false).ok()));
    }
    // A script that cannot be read fails loudly in the runner, and the typo may be the cause.
    let lines = test.run_lines().unwrap_or_default();
    let mut reports = spelling::check(&text, &lines, &test.features());
    reports.extend(pipelines::check(&text, test, &lines));
    if !flags.no_run && test.expectation().is_ok_and(|it| it != Expectation::Unsupported) {
        reports.extend(behaviour::check(test, &lines, &allowed));
    }
    reports.retain(|report| !allowed.contains(&report.rule));
    reports.sort_by_key(|report| report.line);
    Ok(reports)
}
