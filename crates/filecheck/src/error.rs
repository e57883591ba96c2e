//! Why a check file could not be used.

use std::fmt;

use crate::report::diagnostic::Printer;
use crate::source::Source;

/// A mistake at some place in the text of the checks.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub offset: usize,
    pub message: String,
    /// LLVM leaves a blank line after errors in names and expressions.
    pub spaced: bool,
}

impl Problem {
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), spaced: false }
    }

    pub fn spaced(self) -> Self {
        Self { spaced: true, ..self }
    }
}

/// A check file or an option that is not valid. It displays as FileCheck's diagnostic.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    line: Option<usize>,
    plain: Vec<u8>,
    colored: Vec<u8>,
}

impl Error {
    pub(crate) fn general(message: String) -> Self {
        let plain = format!("error: {message}\n").into_bytes();
        Self { message, line: None, colored: plain.clone(), plain }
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
        Self { message: problems[0].message.clone(), line, plain, colored }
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
