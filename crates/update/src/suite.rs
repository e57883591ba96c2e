//! Tests as their suite would run them, for the tools that work on many at once.

use std::path::PathBuf;

use corolit_lit::{Condition, Suites};
use corolit_shell::{List, Shell};
use corolit_tool::{Cancellation, Invocation, STACK_SIZE, Status, Toolbox};
use rayon::prelude::*;

/// A command line after substitution.
pub struct RunLine {
    pub line: usize,
    pub text: String,
    pub list: List,
}

pub struct Test {
    pub path: PathBuf,
    /// The path for messages.
    pub shown: PathBuf,
    /// Whether the user named this file, and not just a folder that holds it.
    pub is_named: bool,
    pub toolbox: Toolbox,
    pub cancellation: Cancellation,
    in_suite: corolit_lit::Test,
}

impl Test {
    /// The commands that the test runs. Those that the suite puts first count as line 1.
    pub fn run_lines(&self) -> Result<Vec<RunLine>, String> {
        let script = self.in_suite.script().map_err(|error| error.to_string())?;
        let own = script.run_lines.into_iter().map(|run| (run.line, run.expanded));
        let parse = |(line, text): (usize, String)| {
            let list = corolit_shell::parse(&text, self.in_suite.dialect());
            Ok(RunLine { line, list: list.map_err(|error| format!("line {line}: {error}"))?, text })
        };
        script.before.into_iter().map(|text| (1, text)).chain(own).map(parse).collect()
    }

    pub fn shell(&self) -> Shell {
        self.in_suite.shell(&self.cancellation)
    }

    pub fn features(&self) -> Vec<String> {
        self.in_suite.features().map(str::to_owned).collect()
    }

    pub fn is_supported(&self) -> Result<bool, String> {
        let script = self.in_suite.script().map_err(|error| error.to_string())?;
        Ok(script.requires.iter().all(|condition| self.holds(condition))
            && !script.unsupported.iter().any(|condition| self.holds(condition)))
    }

    pub fn is_expected_to_fail(&self) -> bool {
        self.in_suite.script().is_ok_and(|script| script.xfails.iter().any(|it| self.holds(it)))
    }

    fn holds(&self, condition: &Condition) -> bool {
        condition.text == "*" || self.in_suite.satisfies(&condition.text) == Ok(true)
    }
}

/// The status of a tool that could not do its job.
pub const UNABLE: Status = 2;

/// A tool's flags, and the tests that they name. An error has been reported.
pub fn open<F: clap::Parser>(
    invocation: &mut Invocation<'_>,
    paths: fn(&F) -> &[PathBuf],
) -> Result<(F, Vec<Test>), Status> {
    let flags = invocation.parse_flags(UNABLE)?;
    let tests = find(invocation, paths(&flags)).map_err(|cause| invocation.fail(UNABLE, cause))?;
    Ok((flags, tests))
}

/// The tests at `paths`, which are files or folders. None comes twice, as two would share `%t`.
fn find(invocation: &Invocation<'_>, paths: &[PathBuf]) -> Result<Vec<Test>, corolit_lit::Error> {
    let mut suites = Suites::new(invocation)?;
    let mut tests = indexmap::IndexMap::new();
    for given in paths {
        let is_named = !invocation.resolve(given).is_dir();
        let mut found =
            if is_named { vec![suites.test(given)?] } else { suites.discover(given)? };
        found.sort_by_cached_key(corolit_lit::Test::source_path);
        for in_suite in found {
            let path = in_suite.source_path();
            let shown = path.strip_prefix(&invocation.cwd).unwrap_or(&path).to_owned();
            let (toolbox, cancellation) =
                (invocation.toolbox.clone(), invocation.cancellation.clone());
            let test = Test { path, shown, is_named, toolbox, cancellation, in_suite };
            tests.entry(test.path.clone()).or_insert(test).is_named |= is_named;
        }
    }
    Ok(tests.into_values().collect())
}

/// The result of `work` for each test, in parallel where the tool may start threads.
pub fn map<T: Send>(
    invocation: &Invocation<'_>,
    tests: &[Test],
    work: impl Fn(&Test) -> T + Sync,
) -> Vec<T> {
    let pool = (invocation.owns_process && tests.len() > 1)
        .then(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().ok());
    match pool.flatten() {
        Some(pool) => pool.install(|| tests.par_iter().with_max_len(1).map(&work).collect()),
        None => tests.iter().map(work).collect(),
    }
}
