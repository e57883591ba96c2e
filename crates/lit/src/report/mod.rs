//! Reports. They only read outcomes, and stay well-formed whatever a test is called or prints.

mod json;
mod junit;
mod summary;
mod terminal;
mod workflow;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use corolit_tool::replace_file;
pub(crate) use summary::summary;
pub(crate) use terminal::Terminal;
pub use workflow::quarantine;

use crate::flags::Flags;
use crate::outcome::{Code, Outcome, Timing};
use crate::{Error, Test};

/// A finished run.
pub(crate) struct Results<'run> {
    /// Every discovered test with its outcome, in order of name.
    rows: Vec<Row<'run>>,
    elapsed: Duration,
}

type Row<'run> = (&'run Test, &'run Outcome);

impl<'run> Results<'run> {
    /// `cases`, from [`cases`], stand in for their batches.
    pub fn new(
        tests: &'run [Test],
        outcomes: &'run [Outcome],
        cases: &'run [(Test, Outcome)],
        elapsed: Duration,
    ) -> Self {
        let batches_aside = tests.iter().zip(outcomes).filter(|(_, it)| !is_told_by_cases(it));
        let mut rows: Vec<_> =
            batches_aside.chain(cases.iter().map(|(test, it)| (test, it))).collect();
        if !cases.is_empty() {
            rows.sort_by_key(|(test, _)| test.sort_key());
        }
        Self { rows, elapsed }
    }

    fn rows(&self) -> impl Iterator<Item = Row<'run>> {
        self.rows.iter().copied()
    }
}

/// The cases of the tests that are batches, such as GoogleTest's shards, as tests of their own.
pub(crate) fn cases(tests: &[Test], outcomes: &[Outcome]) -> Vec<(Test, Outcome)> {
    let mut cases = Vec::new();
    for (test, batch) in tests.iter().zip(outcomes) {
        for case in batch.details.iter().flat_map(|details| &details.cases) {
            let elapsed = case.seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
            let timing =
                batch.timing.map(|it| Timing { elapsed: elapsed.unwrap_or_default(), ..it });
            let outcome = Outcome { timing, ..Outcome::new(case.code.clone(), &case.output) };
            cases.push((Test::new(&test.suite, &test.config, (&case.name).into()), outcome));
        }
    }
    cases
}

/// Whether this is a batch that need not be listed: one of its cases accounts for any failure.
fn is_told_by_cases(outcome: &Outcome) -> bool {
    let cases = outcome.details.as_ref().map_or(&[][..], |details| &details.cases);
    cases.iter().any(|case| case.code.is_failure || !outcome.code.is_failure)
}

/// Writes each report file that `flags` ask for, even if another cannot be written.
pub(crate) fn write_files(
    results: &Results<'_>,
    Flags { output: flags, bazel, .. }: &Flags,
    cwd: &Path,
) -> Result<(), Error> {
    // Bazel merges the reports of shards, where each would list the others' tests as skipped.
    let is_wanted = |(_, outcome): &Row<'_>| {
        outcome.code.is_failure
            || !(flags.report_failures_only || *bazel && outcome.code == Code::EXCLUDED)
    };
    type Render = fn(&[Row<'_>], Duration) -> String;
    let reports: [(_, Render); 4] = [
        (&flags.json_output, json::results),
        (&flags.xunit_xml_output, junit::render),
        (&flags.resultdb_output, json::result_db),
        (&flags.time_trace_output, json::trace),
    ];
    let mut written = Ok(());
    for (path, render) in reports {
        let Some(mut path) = path.as_ref().map(|path| cwd.join(path)) else { continue };
        if flags.use_unique_output_file_name {
            let extension = path.extension().unwrap_or_default().to_owned();
            path.set_extension(format!("{:012x}", fastrand::u64(..1 << 48)));
            path.add_extension(extension);
        }
        let rows: Vec<_> = results.rows().filter(is_wanted).collect();
        let saved = fs::create_dir_all(path.parent().unwrap_or(cwd))
            .and_then(|()| replace_file(&path, render(&rows, results.elapsed).as_bytes()));
        written = written.and(saved.map_err(|error| Error::io("write", &path, &error)));
    }
    written
}

/// The test's file, from `cwd` if it is below that.
pub(crate) fn shown_path(test: &Test, cwd: &Path) -> PathBuf {
    let path = test.source_path();
    path.strip_prefix(cwd).map_or_else(|_| path.clone(), Path::to_path_buf)
}
