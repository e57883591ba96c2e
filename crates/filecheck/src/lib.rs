//! FileCheck: matches the `CHECK` lines of one file against the text of another, with the
//! verdicts of LLVM's FileCheck 22.
//!
//! Matching yields data, an [`Outcome`]. The short report and LLVM's diagnostics are two ways to
//! print it.
//!
//! ```
//! use corolit_filecheck::{CheckFile, FailureKind, Options};
//!
//! let text = "CHECK: [[SUM:%.*]] = add\nCHECK-NEXT: ret [[SUM]]\n";
//! let checks = CheckFile::parse("sum.ll", text, &Options::default())?;
//! assert!(checks.check("output", "%1 = add\nret %1\n").passed());
//!
//! let outcome = checks.check("output", "%1 = add\nret %2\n");
//! let failure = &outcome.failures()[0];
//! assert_eq!((failure.kind, failure.line), (FailureKind::NotFound, Some(2)));
//! eprint!("{}", outcome.short_report(false));
//! # Ok::<(), corolit_filecheck::Error>(())
//! ```

mod bindings;
mod check;
mod check_file;
mod cli;
mod cursor;
mod defines;
mod diagnostic;
mod directive;
mod error;
mod format;
mod matcher;
mod numeric;
mod options;
mod outcome;
mod pattern;
mod problem;
mod reader;
mod regex;
mod report;
mod source;
mod span;
mod variables;
mod whitespace;

pub use check_file::CheckFile;
pub use cli::{command, run, run_as_link};
pub use directive::{Directive, DirectiveKind, directives};
pub use error::Error;
pub use options::Options;
pub use outcome::{Failure, FailureKind, Outcome};
use span::{PackedSpan, Span};
