//! `--watch`: waiting for a suite's files, or the programs that it calls, to change.
//!
//! It polls, which works on every file system. A change during a run counts too, so it has to tell
//! the user's edits from the files that tests write beside their sources.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::env::split_paths;
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use corolit_tool::Invocation;
use walkdir::WalkDir;

use crate::Test;
use crate::signals::Signals;

/// These hold thousands of programs, and none that is being worked on.
const SYSTEM_FOLDERS: [&str; 3] = ["/bin", "/sbin", "/usr"];
const INTERVAL: Duration = Duration::from_millis(200);
/// A file that changes in this many runs in a row, and is no test or program, is a test's output.
const STREAK_OF_AN_OUTPUT: usize = 3;

/// The size of each file, and when it last changed.
type Snapshot = BTreeMap<PathBuf, (u64, SystemTime)>;

#[derive(Default)]
pub(crate) struct Watcher {
    /// Each folder, and how deep to look.
    folders: BTreeSet<(PathBuf, usize)>,
    tests: HashSet<PathBuf>,
    run_start: Option<SystemTime>,
    /// The files as the tests of the last run found them.
    before_run: Snapshot,
    /// The files that changed during the last run.
    streaks: HashMap<PathBuf, Streak>,
}

struct Streak {
    runs: usize,
    contents: u64,
}

impl Watcher {
    pub fn start_run(&mut self) {
        self.run_start = Some(SystemTime::now());
        // If discovery fails, the folders of the run before are watched.
        self.before_run = self.snapshot();
    }

    /// Watches the suites of `tests`, which are about to run.
    pub fn follow(&mut self, tests: &[Test]) {
        self.tests = tests.iter().map(Test::source_path).collect();
        self.folders.clear();
        for alike in tests.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.config, &b.config)) {
            let Test { suite, config, .. } = &alike[0];
            self.folders.insert((suite.source_root.clone(), usize::MAX));
            self.folders.extend(suite.native.iter().map(|(file, _)| (file.clone(), 0)));
            let search_path = config.environment.get("PATH").unwrap_or_default();
            let is_own = |folder: &PathBuf| {
                !folder.starts_with(suite.host.scratch())
                    && !SYSTEM_FOLDERS.iter().any(|system| folder.starts_with(system))
            };
            self.folders.extend(split_paths(search_path).filter(is_own).map(|folder| (folder, 1)));
        }
        self.before_run = self.snapshot();
        // A file that has changed since the start may have been read before that.
        let (start, now) = (self.run_start, SystemTime::now());
        self.before_run.retain(|_, (_, changed)| Some(*changed) <= start || *changed > now);
    }

    /// Returns whether to run again: not after a signal, nor when nobody reads the output.
    pub fn wait_for_change(&mut self, invocation: &mut Invocation<'_>, signals: &Signals) -> bool {
        let clock = Instant::now();
        let after_run = self.snapshot();
        // A large suite is polled less often.
        let interval = (clock.elapsed() * 10).clamp(INTERVAL, 5 * INTERVAL);
        if self.folders.is_empty()
            || writeln!(invocation.stdout, "\nWatching for changes. Ctrl-C ends.").is_err()
        {
            return false;
        }
        let was_edited = self.was_edited_during_run(&after_run);
        while !signals.is_interrupted() && !invocation.cancellation.is_cancelled() {
            if was_edited || self.snapshot() != after_run {
                // An editor or a linker may not have finished.
                sleep(INTERVAL);
                return true;
            }
            sleep(interval);
        }
        false
    }

    fn was_edited_during_run(&mut self, after_run: &Snapshot) -> bool {
        let paths: BTreeSet<&PathBuf> = self.before_run.keys().chain(after_run.keys()).collect();
        let changed = paths.into_iter().filter(|&it| self.before_run.get(it) != after_run.get(it));
        let (mut streaks, mut was_edited) = (HashMap::new(), false);
        for path in changed {
            let earlier = self.streaks.get(path);
            let streak =
                Streak { runs: earlier.map_or(0, |it| it.runs) + 1, contents: hash_of(path) };
            let is_same = earlier.is_some_and(|earlier| earlier.contents == streak.contents);
            let is_output = streak.runs >= STREAK_OF_AN_OUTPUT && !self.is_test_or_program(path);
            was_edited |= !is_same && !is_output;
            streaks.insert(path.clone(), streak);
        }
        self.streaks = streaks;
        was_edited
    }

    fn is_test_or_program(&self, path: &Path) -> bool {
        let is_on_path = |folder: &Path| self.folders.contains(&(folder.to_path_buf(), 1));
        self.tests.contains(path) || path.parent().is_some_and(is_on_path)
    }

    fn snapshot(&self) -> Snapshot {
        let mut files = Snapshot::new();
        for (folder, depth) in &self.folders {
            let entries =
                WalkDir::new(folder).max_depth(*depth).into_iter().filter_entry(|entry| {
                    let name = entry.file_name().as_encoded_bytes();
                    entry.depth() == 0 || !(name.starts_with(b".") || name == b"Output")
                });
            for entry in entries.flatten() {
                if let Some(file) = entry.path().metadata().ok().filter(|file| !file.is_dir()) {
                    let changed =
                        Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
                    files.insert(entry.into_path(), (file.len(), SystemTime::UNIX_EPOCH + changed));
                }
            }
        }
        files
    }
}

fn hash_of(path: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    if path.is_file() {
        hasher.write(&fs::read(path).unwrap_or_default());
    }
    hasher.finish()
}
