//! Where a command's input comes from and where its output goes. Memory use is bounded.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::mem;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most that is held in memory on its way to or from a tool that runs in process.
pub(crate) const DATA_LIMIT: usize = 512 << 20;
/// How much of a stream's start, and of its end, a report shows.
const REPORT_LIMIT: usize = 256 << 10;

#[derive(Clone, Default)]
pub(crate) enum Source {
    #[default]
    Empty,
    Bytes(Vec<u8>),
    File(Arc<File>),
}

impl Source {
    /// The same input as a file, for another process to read.
    pub fn into_file(self) -> io::Result<Option<Arc<File>>> {
        Ok(match self {
            Self::Empty => None,
            Self::File(file) => Some(file),
            // POSIX promises that a pipe holds this much with nobody reading.
            Self::Bytes(bytes) if bytes.len() <= 512 => {
                let (reader, mut writer) = pipe()?;
                writer.write_all(&bytes)?;
                Some(Arc::new(reader))
            }
            Self::Bytes(bytes) => {
                let mut file = tempfile::tempfile()?;
                file.write_all(&bytes)?;
                file.rewind()?;
                Some(Arc::new(file))
            }
        })
    }
}

/// The reading and the writing end of a new pipe.
pub(crate) fn pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

#[derive(Clone)]
pub(crate) enum Sink {
    File(Arc<File>),
    Memory(Buffer),
}

impl Sink {
    pub fn is(&self, buffer: &Buffer) -> bool {
        matches!(self, Self::Memory(own) if Arc::ptr_eq(&own.0, &buffer.0))
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Memory(buffer) => buffer.append(bytes).map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The streams that a list inherits. An output that is `None` goes to the transcript.
#[derive(Clone, Default)]
pub(crate) struct Streams {
    pub stdin: Source,
    pub stdout: Option<Sink>,
    pub stderr: Option<Sink>,
}

impl Streams {
    pub fn into_buffers(stdout: &Buffer, stderr: &Buffer) -> Self {
        Self { stdin: Source::Empty, stdout: Some(stdout.sink()), stderr: Some(stderr.sink()) }
    }
}

/// Output held in memory. Clones share it.
#[derive(Clone)]
pub(crate) struct Buffer(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    bytes: Vec<u8>,
    /// How much of the start, and of the end, to keep of a flood.
    kept: Option<usize>,
    dropped: usize,
    /// Whether it takes more than [`DATA_LIMIT`].
    is_bottomless: bool,
    /// Whether it has refused data.
    has_overflowed: bool,
}

impl Buffer {
    /// A buffer that keeps every byte, and fails when it is full.
    pub fn for_data() -> Self {
        Self(Arc::default())
    }

    /// A buffer that keeps nothing, and still fails when it is full: an endless writer must end.
    pub fn for_discarding() -> Self {
        Self(Arc::new(Mutex::new(Contents { kept: Some(0), ..Contents::default() })))
    }

    /// A buffer that never fails, and drops the middle of a flood.
    pub fn for_report() -> Self {
        Self::keeping(REPORT_LIMIT)
    }

    /// The same, for output that a program goes on to read.
    pub fn for_large_report() -> Self {
        Self::keeping(16 * REPORT_LIMIT)
    }

    fn keeping(kept: usize) -> Self {
        Self(Arc::new(Mutex::new(Contents {
            kept: Some(kept),
            is_bottomless: true,
            ..Contents::default()
        })))
    }

    pub fn sink(&self) -> Sink {
        Sink::Memory(self.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        let mut contents = self.lock();
        let total = contents.dropped + contents.bytes.len() + bytes.len();
        if total > DATA_LIMIT && !contents.is_bottomless {
            contents.has_overflowed = true;
            return Err(too_much_data());
        }
        contents.bytes.try_reserve(bytes.len())?;
        contents.bytes.extend_from_slice(bytes);
        if contents.kept.is_some_and(|kept| contents.bytes.len() > 4 * kept) {
            contents.drop_middle();
        }
        Ok(())
    }

    pub fn has_overflowed(&self) -> bool {
        self.lock().has_overflowed
    }

    pub fn take(&self) -> Vec<u8> {
        let mut contents = self.lock();
        contents.drop_middle();
        let (mut bytes, dropped) =
            (mem::take(&mut contents.bytes), mem::take(&mut contents.dropped));
        if let Some(kept) = contents.kept.filter(|_| dropped > 0) {
            let note = format!("\n[... {dropped} bytes left out ...]\n");
            bytes.splice(kept..kept, note.into_bytes());
        }
        bytes
    }
}

impl Contents {
    fn drop_middle(&mut self) {
        if let Some(kept) = self.kept.filter(|kept| self.bytes.len() > 2 * kept) {
            self.dropped += self.bytes.drain(kept..self.bytes.len() - kept).len();
        }
    }
}

pub(crate) fn too_much_data() -> io::Error {
    io::Error::other(format!("more than {} MiB in a pipe within the runner", DATA_LIMIT >> 20))
}
