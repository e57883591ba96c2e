//! Why a check file could not be used.

use std::fmt;

use crate::diagnostic::Printer;
use crate::problem::Problem;
use crate::source::Source;

/// A check file or an option that is not valid. It displays as FileCheck's diagnostic.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    line: Option<usize>,
    plain: Vec<u8>,
    colored: Vec<u8>,
    pub(crate) is_limit: bool,
}

impl Error {
    pub(crate) fn general(message: String) -> Self {
        let plain = format!("error: {message}\n").into_bytes();
        Self { message, line: None, colored: plain.clone(), plain, is_limit: false }
    }

    pub(crate) fn past_limit(message: String) -> Self {
        Self { is_limit: true, ..Self::general(message) }
    }

    /// `problems` must not be empty.
    pub(crate) fn located(source: &Source, problems: &[Problem]) -> Self {
        let [plain, colored] = [false, true].map(|color| {
            let mut printer = Printer::new(color);
            for problem in problems {
                printer.problem(source, problem);
                printer.text(if problem.spaced { "\n" } else { "" });
            }
            printer.finish()
        });
        let line = source.line_in_file(problems[0].offset);
        let is_limit = problems.iter().any(|problem| problem.is_limit);
        Self { message: problems[0].message.clone(), line, plain, colored, is_limit }
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the check file that is at fault, if one is.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(crate) fn rendered(&self, color: bool) -> &[u8] {
        if color { &self.colored } else { &self.plain }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(String::from_utf8_lossy(&self.plain).trim_end())
    }
}

impl std::error::Error for Error {}
