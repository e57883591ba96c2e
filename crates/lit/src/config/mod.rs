//! The settings that hold for the tests of one folder, wherever they came from.

pub(crate) mod toml;

use std::collections::BTreeSet;
use std::env::{join_paths, split_paths};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use corolit_shell::Dialect;
use corolit_tool::Environment;
use serde::Deserialize;

use crate::pattern::Pattern;

/// The variables that reach tests from the runner's own environment.
const PASSED_VARIABLES: &str = "ADB ADB_SERVER_SOCKET ANDROID_SERIAL ASAN_OPTIONS \
    ASAN_SYMBOLIZER_PATH AVRLIT_BOARD AVRLIT_PORT CLANG DFLTCC FILECHECK_OPTS GTEST_FILTER HOME \
    HWASAN_OPTIONS HWASAN_SYMBOLIZER_PATH LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH LLDB \
    LLVM_PROFILE_FILE LLVM_SYMBOLIZER_PATH LSAN_OPTIONS LSAN_SYMBOLIZER_PATH MSAN_OPTIONS \
    MSAN_SYMBOLIZER_PATH PATH QEMU_CPU QEMU_LD_PREFIX RTSAN_OPTIONS SANITIZER_IGNORE_CVE_2016_2143 \
    SOURCE_DATE_EPOCH SSH_AUTH_SOCK SYSTEMROOT TEMP TEMPDIR TERM TMP TMPDIR TSAN_OPTIONS \
    TSAN_SYMBOLIZER_PATH UBSAN_OPTIONS UBSAN_SYMBOLIZER_PATH VCINSTALLDIR VCToolsinstallDir \
    VSINSTALLDIR WindowsSDKLibVersion WindowsSdkDir";

/// What runs a test's RUN lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ShellKind {
    #[default]
    Extended,
    Lit,
    Bash,
}

impl ShellKind {
    /// The syntax to parse its lines in. For bash, this is the nearest one.
    pub fn dialect(self) -> Dialect {
        if self == Self::Lit { Dialect::Lit } else { Dialect::Extended }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Substitution {
    pub pattern: Arc<Pattern>,
    pub template: Arc<str>,
}

impl Substitution {
    /// Replaces exactly `key` by exactly `value`.
    pub fn literal(key: &str, value: &str) -> Self {
        Self {
            pattern: Arc::new(Pattern::literal(key)),
            template: value.replace('\\', r"\\").into(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub suffixes: Vec<String>,
    pub excludes: Vec<String>,
    pub is_unsupported: bool,
    /// Whether tests run only when named.
    pub is_standalone: bool,
    pub features: BTreeSet<String>,
    pub limit_to_features: BTreeSet<String>,
    pub environment: Environment,
    pub substitutions: Vec<Substitution>,
    pub recursion_limit: Option<usize>,
    pub shell: ShellKind,
    pub ignore_pipe_failures: bool,
    pub before: Vec<String>,
    pub after: Vec<String>,
    pub retries: Option<u32>,
    pub timeout: Option<Duration>,
    pub parallelism_group: Option<String>,
    /// Absent for a `lit.toml` suite.
    pub python: Option<PythonConfig>,
}

/// The Python object behind a configuration, and what Python must be asked for.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) struct PythonConfig {
    pub id: usize,
    pub finds_tests: bool,
    pub runs_tests: bool,
    pub chooses_group: bool,
}

impl Config {
    pub fn is_native(&self) -> bool {
        self.python.is_none()
    }

    /// Whether failed commands go to `lit_config.test_updaters`, under `--update-tests`.
    pub fn offers_failures(&self) -> bool {
        !self.is_native() && self.shell != ShellKind::Bash
    }

    pub fn python_id(&self) -> Option<usize> {
        self.python.map(|python| python.id)
    }

    pub fn is_excluded(&self, name: &str) -> bool {
        self.excludes.iter().any(|excluded| excluded == name)
    }

    pub fn is_test_name(&self, name: &str) -> bool {
        !name.starts_with('.')
            && !self.is_excluded(name)
            && self.suffixes.iter().any(|suffix| name.ends_with(suffix))
    }
}

/// The environment that a suite starts from.
pub(crate) fn scrubbed_environment(outer: &Environment, extra_path: &[PathBuf]) -> Environment {
    let passed = PASSED_VARIABLES.split(' ').filter_map(|name| Some((name, outer.get(name)?)));
    let mut environment: Environment = passed.filter(|(_, value)| !value.is_empty()).collect();
    environment.set("LLVM_DISABLE_CRASH_REPORT", "1");
    surround_path(&mut environment, extra_path, &[]);
    environment
}

/// Adds folders to the front and to the back of `PATH`.
pub(crate) fn surround_path(environment: &mut Environment, front: &[PathBuf], back: &[PathBuf]) {
    let old = environment.get("PATH").into_iter().flat_map(split_paths);
    let folders = front.iter().cloned().chain(old).chain(back.iter().cloned());
    // A folder with a colon in its name cannot be on a search path.
    let usable = folders.filter(|folder| join_paths([folder]).is_ok());
    let path = join_paths(usable).unwrap_or_default();
    environment.set("PATH", path);
}
