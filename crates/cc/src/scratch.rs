//! Files that the compiler can open by a path, and that no folder holds. However the launcher ends,
//! even by `SIGKILL`, there is nothing to clean up.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::AsRawFd;

use rustix::io::{FdFlags, fcntl_setfd};

pub(crate) struct Scratch(File);

impl Scratch {
    pub fn new(contents: &[u8]) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(contents)?;
        file.rewind()?;
        // Children inherit the descriptor.
        fcntl_setfd(&file, FdFlags::empty())?;
        Ok(Self(file))
    }

    /// Where a child finds the file, for as long as this value lives.
    pub fn path(&self) -> String {
        format!("/dev/fd/{}", self.0.as_raw_fd())
    }
}
