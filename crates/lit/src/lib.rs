//! A test runner that stands in for LLVM's lit.
//!
//! [`Suites`] finds [`Test`]s and their configuration, from `lit.toml` or from lit's Python files.
//! A test's [`Script`] is its RUN lines and conditions. [`run`] is the command-line tool, which
//! runs tests in parallel and reports on them. Nothing here knows what the tests are about.

mod batch;
mod config;
mod discovery;
mod execute;
mod flags;
mod host;
pub mod init;
pub mod libtest;
mod listing;
mod outcome;
mod pattern;
mod python;
mod report;
mod schedule;
mod script;
mod select;
mod session;
mod signals;
mod site;
mod suite;
mod times;
mod watch;

use std::io;
use std::path::Path;

pub use discovery::Suites;
pub use flags::Flags;
pub use script::{Condition, RunLine, Script};
pub use session::{run, run_as_lit};
pub use suite::Test;

/// Why a suite or a test cannot be read. The message names the file and, if there is one, the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self(format!(
            "cannot {action} {}: {}",
            path.display(),
            corolit_tool::describe_io_error(error)
        ))
    }
}

/// A closed pipe is no error.
fn check_written(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write", Path::new("the output"), &error))
        }
        _ => Ok(()),
    }
}
