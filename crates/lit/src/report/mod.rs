//! Reports. They only read outcomes, and stay well-formed whatever a test is called or prints.

mod json;
mod junit;
mod summary;
mod terminal;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use corolit_tool::replace_file;
pub(crate) use summary::summary;
pub(crate) use terminal::Terminal;

use crate::flags::OutputFlags;
use crate::outcome::Outcome;
use crate::{Error, Test};

/// A finished run: every discovered test, in order of name, with its outcome.
pub(crate) struct Results<'run> {
    pub tests: &'run [Test],
    pub outcomes: &'run [Outcome],
    pub elapsed: Duration,
}

type Row<'run> = (&'run Test, &'run Outcome);

impl<'run> Results<'run> {
    fn rows(&self) -> impl Iterator<Item = Row<'run>> {
        self.tests.iter().zip(self.outcomes)
    }
}

/// Writes each report file that `flags` ask for, even if another cannot be written.
pub(crate) fn write_files(
    results: &Results<'_>,
    flags: &OutputFlags,
    cwd: &Path,
) -> Result<(), Error> {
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
        let rows: Vec<_> = results
            .rows()
            .filter(|(_, outcome)| outcome.code.is_failure || !flags.report_failures_only)
            .collect();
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

fn shown_name(test: &Test, flags: &OutputFlags, cwd: &Path) -> String {
    if flags.relative_paths { shown_path(test, cwd).display().to_string() } else { test.name() }
}
