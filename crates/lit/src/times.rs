//! `.lit_test_times.txt`: how long each test took last time. A negative time marks a failure.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use corolit_tool::replace_file;

use crate::outcome::Outcome;
use crate::suite::Suite;
use crate::{Error, Test};

const FILE_NAME: &str = ".lit_test_times.txt";

type Times = BTreeMap<String, f64>;

fn read(suite: &Suite) -> Times {
    let read_in = |root: &Path| fs::read(root.join(FILE_NAME));
    let bytes =
        read_in(&suite.exec_root).or_else(|_| read_in(&suite.source_root)).unwrap_or_default();
    let entry = |line: &str| {
        let (seconds, path) = line.split_once(' ')?;
        Some((path.to_owned(), seconds.parse().ok().filter(|seconds: &f64| seconds.is_finite())?))
    };
    String::from_utf8_lossy(&bytes).lines().filter_map(entry).collect()
}

/// The recorded time of each test, or 0.
pub(crate) fn previous(tests: &[Test]) -> Vec<f64> {
    let mut files: HashMap<&Path, Times> = HashMap::new();
    let times = tests.iter().map(|test| {
        let times = files.entry(&test.suite.exec_root).or_insert_with(|| read(&test.suite));
        times.get(&*test.path_in_suite()).copied().unwrap_or(0.0)
    });
    times.collect()
}

/// Adds the times of the tests that ran to those that are recorded.
pub(crate) fn record(tests: &[Test], outcomes: &[Outcome]) -> Result<(), Error> {
    let mut files: BTreeMap<&Path, Times> = BTreeMap::new();
    for (test, outcome) in
        tests.iter().zip(outcomes).filter(|(_, outcome)| outcome.timing.is_some())
    {
        let seconds =
            outcome.seconds().max(1e-6) * if outcome.code.is_failure { -1.0 } else { 1.0 };
        let times = files.entry(&test.suite.exec_root).or_insert_with(|| read(&test.suite));
        times.insert(test.path_in_suite().into_owned(), seconds);
    }
    files.into_iter().try_for_each(|(root, times)| {
        let mut text = String::new();
        for (path, seconds) in times.iter().filter(|(path, _)| !path.contains('\n')) {
            let _ = writeln!(text, "{seconds:.6e} {path}");
        }
        let path = root.join(FILE_NAME);
        fs::create_dir_all(root)
            .and_then(|()| replace_file(&path, text.as_bytes()))
            .map_err(|error| Error::io("write", &path, &error))
    })
}
