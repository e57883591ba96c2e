//! Files that the compiler can open by a path, and that no folder holds. However the launcher ends,
//! even by `SIGKILL`, there is nothing to clean up.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsRawFd;

use rustix::io::{FdFlags, fcntl_setfd};

pub(crate) struct Scratch(File);

impl Scratch {
    pub fn new(contents: &[u8]) -> io::Result<Self> {
        let mut file = anonymous_file()?;
        file.write_all(contents)?;
        file.rewind()?;
        // Children inherit the descriptor.
        fcntl_setfd(&file, FdFlags::empty())?;
        Ok(Self(file))
    }

    /// What a child has written to the file.
    pub fn into_contents(mut self) -> io::Result<Vec<u8>> {
        let mut contents = Vec::new();
        self.0.rewind()?;
        self.0.read_to_end(&mut contents)?;
        Ok(contents)
    }

    /// Where a child finds the file, for as long as this value lives.
    pub fn path(&self) -> String {
        format!("/dev/fd/{}", self.0.as_raw_fd())
    }
}

/// It needs no `TMPDIR`, just as Clang needs none to compile one file.
#[cfg(target_os = "linux")]
fn anonymous_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("corolit", rustix::fs::MemfdFlags::empty())?.into())
}

#[cfg(not(target_os = "linux"))]
fn anonymous_file() -> io::Result<File> {
    tempfile::tempfile()
}
