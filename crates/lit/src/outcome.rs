//! What came of running a test.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::Value;

/// A verdict. A test format in Python may define more.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Code {
    pub name: Cow<'static, str>,
    pub label: Cow<'static, str>,
    pub is_failure: bool,
}

impl Code {
    pub const EXCLUDED: Self = Self::new("EXCLUDED", "Excluded", false);
    pub const SKIPPED: Self = Self::new("SKIPPED", "Skipped", false);
    pub const UNSUPPORTED: Self = Self::new("UNSUPPORTED", "Unsupported", false);
    pub const PASS: Self = Self::new("PASS", "Passed", false);
    pub const FLAKYPASS: Self = Self::new("FLAKYPASS", "Passed With Retry", false);
    pub const XFAIL: Self = Self::new("XFAIL", "Expectedly Failed", false);
    pub const UNRESOLVED: Self = Self::new("UNRESOLVED", "Unresolved", true);
    pub const TIMEOUT: Self = Self::new("TIMEOUT", "Timed Out", true);
    pub const FAIL: Self = Self::new("FAIL", "Failed", true);
    /// lit 22 does not fail a run for this. A `lit.toml` suite does.
    pub const XPASS: Self = Self::new("XPASS", "Unexpectedly Passed", false);

    const fn new(name: &'static str, label: &'static str, is_failure: bool) -> Self {
        Self { name: Cow::Borrowed(name), label: Cow::Borrowed(label), is_failure }
    }

    /// Its place in a summary.
    pub fn rank(&self) -> usize {
        const ORDER: [&str; 10] = [
            "EXCLUDED",
            "SKIPPED",
            "UNSUPPORTED",
            "PASS",
            "FLAKYPASS",
            "XFAIL",
            "UNRESOLVED",
            "TIMEOUT",
            "FAIL",
            "XPASS",
        ];
        ORDER.iter().position(|name| *name == self.name).unwrap_or(ORDER.len())
    }

    /// Whether the test was left out, in one way or another.
    pub fn is_skip(&self) -> bool {
        [Self::EXCLUDED, Self::SKIPPED, Self::UNSUPPORTED].contains(self)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub code: Code,
    pub output: String,
    /// How many attempts were made, and how many were allowed.
    pub attempts: (u32, u32),
    /// The line of the RUN directive that failed.
    pub line: Option<usize>,
    /// Whether one of the suite's `test_updaters` has seen to the failure.
    pub was_updated: bool,
    pub details: Option<Box<Details>>,
    /// Absent if the test never started.
    pub timing: Option<Timing>,
}

/// What only a test format in Python reports.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Details {
    pub metrics: Metrics,
    /// Parts of the test that were measured apart.
    pub micro_results: Vec<Part>,
    /// The tests that it is a batch of. They take its place in the summary and the reports.
    pub cases: Vec<Part>,
}

pub(crate) type Metrics = BTreeMap<String, Metric>;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Metric {
    pub shown: String,
    pub value: Value,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Part {
    /// For a case, its path in the suite.
    pub name: String,
    pub code: Code,
    pub output: String,
    pub seconds: Option<f64>,
    pub metrics: Metrics,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub start: SystemTime,
    pub elapsed: Duration,
    pub worker: usize,
}

pub(crate) fn timeout_message(limit: Duration) -> String {
    format!("Reached timeout of {} seconds", limit.as_secs())
}

impl Outcome {
    pub fn new(code: Code, output: impl Into<String>) -> Self {
        Self {
            code,
            output: output.into(),
            attempts: (1, 1),
            line: None,
            was_updated: false,
            details: None,
            timing: None,
        }
    }

    pub fn seconds(&self) -> f64 {
        self.timing.map_or(0.0, |timing| timing.elapsed.as_secs_f64())
    }
}
