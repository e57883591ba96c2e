//! What came of running a test.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::script::Unsupported;

/// A verdict. A test format in Python may define more.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
    /// lit 22 does not fail a run for this. Other releases, and a `lit.toml` suite, do.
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

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Outcome {
    pub code: Code,
    pub output: String,
    /// How many attempts were made, and how many were allowed.
    pub attempts: (u32, u32),
    /// The line of the RUN directive that failed.
    pub line: Option<usize>,
    /// Why the test is unsupported, if it is and that is known.
    pub unsupported: Option<Unsupported>,
    /// Whether it failed and then had its checks regenerated, or one of the suite's
    /// `test_updaters` has seen to the failure.
    pub was_updated: bool,
    /// Whether a command ran as a fork of a held program.
    #[serde(skip)]
    pub has_forked: bool,
    pub details: Option<Box<Details>>,
    /// Absent if the test never started.
    #[serde(skip)]
    pub timing: Option<Timing>,
}

/// What came of running a test's commands once.
#[derive(Default, Deserialize)]
pub(crate) struct Attempt {
    /// As in Python, a signal is negative.
    pub status: i32,
    /// The message, if time ran out.
    pub timeout: Option<String>,
    /// Whether the commands could not be run at all, so that there is no use in trying again.
    pub is_broken: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Attempt {
    /// The outcome of a test whose attempt number `made` this was, or `None` if it gets another.
    pub fn conclude(self, made: u32, retries: u32) -> Option<Outcome> {
        let code = if self.is_broken {
            Code::UNRESOLVED
        } else if self.timeout.is_some() {
            Code::TIMEOUT
        } else if self.status != 0 {
            Code::FAIL
        } else if made > 1 {
            Code::FLAKYPASS
        } else {
            Code::PASS
        };
        if code == Code::FAIL && made <= retries {
            return None;
        }
        let mut output = format!("Exit Code: {}\n", self.status);
        output.extend(self.timeout.map(|message| format!("Timeout: {message}\n")));
        output.push('\n');
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                output.extend(["Command Output (", name, "):\n--\n", text, "\n--\n"]);
            }
        }
        Some(Outcome { attempts: (made, retries.saturating_add(1)), ..Outcome::new(code, output) })
    }
}

/// What only a test format in Python reports.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Details {
    pub metrics: Metrics,
    /// Parts of the test that were measured apart.
    pub micro_results: Vec<Part>,
    /// The tests that it is a batch of. They take its place in the summary and the reports.
    pub cases: Vec<Part>,
}

pub(crate) type Metrics = BTreeMap<String, Metric>;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Metric {
    pub shown: String,
    pub value: Value,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Part {
    /// For a case, its path in the suite.
    pub name: String,
    pub code: Code,
    pub output: String,
    pub seconds: Option<f64>,
    pub metrics: Metrics,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(from = "PackedTiming", into = "PackedTiming")]
pub(crate) struct Timing {
    pub start: SystemTime,
    pub elapsed: Duration,
    pub worker: usize,
}

/// The same three, with the times in nanoseconds.
type PackedTiming = (u64, u64, usize);

impl From<Timing> for PackedTiming {
    fn from(timing: Timing) -> Self {
        let start = timing.start.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        (start.as_nanos() as u64, timing.elapsed.as_nanos() as u64, timing.worker)
    }
}

impl From<PackedTiming> for Timing {
    fn from((start, elapsed, worker): PackedTiming) -> Self {
        let start = SystemTime::UNIX_EPOCH + Duration::from_nanos(start);
        Self { start, elapsed: Duration::from_nanos(elapsed), worker }
    }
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
            unsupported: None,
            was_updated: false,
            has_forked: false,
            details: None,
            timing: None,
        }
    }

    /// Whether it is a pass at the only attempt, with nothing more to tell.
    pub fn is_plain_pass(&self) -> bool {
        let Self { code, output, attempts, was_updated, details, .. } = self;
        *code == Code::PASS
            && output.is_empty()
            && *attempts == (1, 1)
            && !was_updated
            && details.is_none()
    }

    pub fn unsupported(reason: Unsupported) -> Self {
        let outcome = Self::new(Code::UNSUPPORTED, reason.to_string());
        Self { unsupported: Some(reason), ..outcome }
    }

    pub fn seconds(&self) -> f64 {
        self.timing.map_or(0.0, |timing| timing.elapsed.as_secs_f64())
    }
}
