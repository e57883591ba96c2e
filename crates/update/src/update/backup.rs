//! A copy of a test, kept while its file holds something that may have to be taken back.
//!
//! The copy is a file, so that the session can restore the test if the worker dies.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use corolit_lit::Session;
use corolit_tool::{describe_io_error, open_for_writing, replace_file};

pub struct Backup {
    test: PathBuf,
    copy: PathBuf,
}

impl Backup {
    pub fn of(session: &Session, index: usize) -> Self {
        let copy = session.scratch().join(format!(".backup-{index}"));
        Self { test: session.tests()[index].source_path(), copy }
    }

    /// Makes the copy. It fails for a test that cannot be written.
    pub fn take(&self) -> Result<(), String> {
        let copied =
            open_for_writing(&self.test).and_then(|_| copy_with_time(&self.test, &self.copy));
        copied.map_err(|error| format!("cannot write it: {}", describe_io_error(&error)))
    }

    /// Puts the test back as it was, if there is a copy.
    pub fn restore(&self) -> Result<(), String> {
        if self.copy.exists() {
            copy_with_time(&self.copy, &self.test)
                .map_err(|error| format!("cannot restore it: {}", describe_io_error(&error)))?;
        }
        self.discard();
        Ok(())
    }

    pub fn discard(&self) {
        let _ = fs::remove_file(&self.copy);
    }
}

fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let contents = fs::read(from)?;
    if !fs::read(to).is_ok_and(|present| present == contents) {
        replace_file(to, &contents)?;
    }
    // Only the owner may do this, and all that is lost otherwise is a needless rebuild.
    let _ = File::open(to)?.set_modified(fs::metadata(from)?.modified()?);
    Ok(())
}
