//! `--watch`: waiting for a suite's files, or the programs that it calls, to change.
//!
//! It polls, which works on every file system.

use std::collections::BTreeSet;
use std::env::split_paths;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use corolit_tool::Invocation;
use walkdir::WalkDir;

use crate::Test;
use crate::signals::Signals;

/// These hold thousands of programs, and none that is being worked on.
const SYSTEM_FOLDERS: [&str; 3] = ["/bin", "/sbin", "/usr"];
const INTERVAL: Duration = Duration::from_millis(200);

/// Returns whether to run again: not after a signal, nor when nobody reads the output.
pub(crate) fn wait_for_change(
    invocation: &mut Invocation<'_>,
    tests: &[Test],
    signals: &Signals,
) -> bool {
    let mut folders = BTreeSet::new();
    for suite in tests
        .chunk_by(|a, b| a.suite.source_root == b.suite.source_root)
        .map(|tests| &tests[0].suite)
    {
        folders.insert((suite.source_root.clone(), usize::MAX));
        folders.extend(suite.native.iter().map(|(folder, _)| (folder.clone(), 1)));
        let search_path = suite.config.environment.get("PATH").unwrap_or_default();
        let is_own = |folder: &PathBuf| !SYSTEM_FOLDERS.iter().any(|it| folder.starts_with(it));
        folders.extend(split_paths(search_path).filter(is_own).map(|folder| (folder, 1)));
    }
    let clock = Instant::now();
    let before = fingerprint(&folders);
    // A large suite is polled less often.
    let interval = (clock.elapsed() * 10).clamp(INTERVAL, 5 * INTERVAL);
    if folders.is_empty()
        || writeln!(invocation.stdout, "\nWatching for changes. Ctrl-C ends.").is_err()
    {
        return false;
    }
    while !signals.is_interrupted() && !invocation.cancellation.is_cancelled() {
        if fingerprint(&folders) != before {
            // An editor or a linker may not have finished.
            sleep(INTERVAL);
            return true;
        }
        sleep(interval);
    }
    false
}

/// A hash of the names, sizes and times of the files in each folder, down to its depth.
fn fingerprint(folders: &BTreeSet<(PathBuf, usize)>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for (folder, depth) in folders {
        let entries = WalkDir::new(folder).max_depth(*depth).into_iter().filter_entry(|entry| {
            let name = entry.file_name().as_encoded_bytes();
            entry.depth() == 0 || !(name.starts_with(b".") || name == b"Output")
        });
        for entry in entries.flatten().filter(|entry| !entry.file_type().is_dir()) {
            let file = entry.path().metadata().ok();
            (entry.path(), file.map(|file| (file.len(), file.modified().ok()))).hash(&mut hasher);
        }
    }
    hasher.finish()
}
