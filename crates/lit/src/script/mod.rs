//! A test's directives: reading them, and expanding its RUN lines.

mod condition;
mod conditional;
mod definitions;
mod directives;
mod paths;
mod substitute;
mod support;

use std::path::Path;

pub(crate) use condition::{evaluate, feature_names, is_term, tokens};
pub(crate) use directives::{Directive, Directives, Keyword, keyword_lines, scan, scan_with};
pub(crate) use paths::Paths;
use serde::{Deserialize, Serialize};
pub(crate) use substitute::expand_without_paths;
pub(crate) use support::{Unsupported, has_xfail, why_unsupported};

use crate::Error;

/// What a test's directives say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Script {
    /// The RUN lines, in order.
    pub run_lines: Vec<RunLine>,
    /// The test is expected to fail if any of these holds. `*` always does.
    pub xfails: Vec<Condition>,
    /// The test runs only if all of these hold.
    pub requires: Vec<Condition>,
    /// The test runs only if none of these holds.
    pub unsupported: Vec<Condition>,
    /// The commands that the configuration runs before the RUN lines, expanded.
    pub before: Vec<String>,
    /// The commands that the configuration runs after them, expanded.
    pub after: Vec<String>,
}

/// One command line, which may be continued over several `RUN:` directives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunLine {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// The line that it ends on.
    pub last_line: usize,
    /// The text with continuations joined and `%(line)` applied.
    pub raw: String,
    /// The text after `%if` and every substitution: what the shell gets.
    pub expanded: String,
}

/// One of the comma-separated expressions of `XFAIL:`, `REQUIRES:` or `UNSUPPORTED:`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Condition {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// The expression.
    pub text: String,
}

impl Condition {
    /// The features that it names, without those that are regular expressions.
    pub fn feature_names(&self) -> impl Iterator<Item = &str> {
        feature_names(&self.text)
    }
}

/// A mistake in a test, and the line that it is on.
#[derive(Debug)]
pub(crate) struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn in_file(self, file: &Path) -> Error {
        Error(format!("{}:{}: {}", file.display(), self.line, self.cause))
    }
}
