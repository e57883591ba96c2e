//! Why a suite or a test cannot be read or run.

use std::io;
use std::path::Path;

use corolit_tool::{describe_io_error, ignore_closed_pipe};

/// Why a suite or a test cannot be read. The message names the file and, if there is one, the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

impl Error {
    pub(crate) fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self(format!("cannot {action} {}: {}", path.display(), describe_io_error(error)))
    }
}

/// The error, if any, in printing a report.
pub(crate) fn check_written(written: io::Result<()>) -> Result<(), Error> {
    ignore_closed_pipe(written).map_err(|error| Error::io("write", Path::new("the output"), &error))
}
