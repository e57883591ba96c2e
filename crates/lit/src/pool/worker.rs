//! One worker process, as the runner sees it.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};
use serde::de::DeserializeOwned;

use crate::lifeline::Note;
use crate::outcome::Timing;

/// How long a worker has to stop by itself. It gives its own children half a second.
pub(super) const GRACE: Duration = Duration::from_millis(700);

pub(super) struct Worker {
    pid: Pid,
    pub number: usize,
    pub notes: PipeReader,
    /// The start of a note whose end has not come yet.
    unread: Vec<u8>,
    /// Its standard error, which has the last words of a panic or an abort.
    errors: File,
    pub job: Option<Job>,
}

/// The test that a worker is busy with.
pub(super) struct Job {
    pub index: usize,
    start: SystemTime,
    pub line: Option<usize>,
    /// The time limit, and when the worker counts as hung.
    pub limit: Option<(Duration, Instant)>,
    process_groups: Vec<Pid>,
}

impl Job {
    pub fn timing(&self, worker: usize) -> Timing {
        Timing { start: self.start, elapsed: self.start.elapsed().unwrap_or_default(), worker }
    }
}

/// What the runner must act on.
pub(super) enum News<Answer> {
    Finished(usize, Answer, Timing),
    Interrupted,
    /// The process has closed its pipe, so it is ending.
    Gone,
}

impl Worker {
    /// Forks this process, which must have no other thread at work. The fork runs `body` and ends.
    #[expect(unsafe_code, reason = "a new program would have to load every configuration again")]
    pub fn start(number: usize, scratch: &Path, body: impl FnOnce(PipeWriter)) -> io::Result<Self> {
        let (notes, writer) = io::pipe()?;
        let errors = tempfile::tempfile_in(scratch)?;
        // SAFETY: the only other thread is the main one, which waits for this one and holds no lock.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            drop(notes);
            #[cfg(target_os = "linux")]
            let _ = rustix::process::set_parent_process_death_signal(Some(Signal::TERM));
            let _ = rustix::stdio::dup2_stderr(&errors);
            let has_panicked = catch_unwind(AssertUnwindSafe(|| body(writer))).is_err();
            // SAFETY: this has no precondition. It runs no destructor, as those are the runner's.
            unsafe { libc::_exit(if has_panicked { 101 } else { 0 }) }
        }
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        Ok(Self { pid, number, notes, unread: Vec::new(), errors, job: None })
    }

    /// Reads the notes that have come. The pipe must be readable.
    pub fn listen<Answer: DeserializeOwned>(&mut self, chunk: &mut [u8]) -> Vec<News<Answer>> {
        let count = match self.notes.read(chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Vec::new(),
            Ok(0) | Err(_) => return vec![News::Gone],
            Ok(count) => count,
        };
        let Some(last_newline) = memchr::memrchr(b'\n', &chunk[..count]) else {
            self.unread.extend(&chunk[..count]);
            return Vec::new();
        };
        let mut lines =
            std::mem::replace(&mut self.unread, chunk[last_newline + 1..count].to_vec());
        lines.extend(&chunk[..last_newline]);
        let notes = serde_json::Deserializer::from_slice(&lines).into_iter();
        notes.filter_map(|note| self.take(note.expect("a worker writes whole notes"))).collect()
    }

    fn take<Answer>(&mut self, note: Note<Answer>) -> Option<News<Answer>> {
        match note {
            Note::Started(index) => {
                let (start, process_groups) = (SystemTime::now(), Vec::new());
                self.job = Some(Job { index, start, line: None, limit: None, process_groups });
            }
            Note::Limit(limit) => {
                self.job.as_mut()?.limit =
                    limit.map(|limit| (limit, Instant::now() + limit + GRACE));
            }
            Note::Line(line) => self.job.as_mut()?.line = Some(line),
            Note::ProcessGroup(group) => {
                self.job.as_mut()?.process_groups.extend(Pid::from_raw(group))
            }
            Note::Finished(answer, timing) => {
                return Some(News::Finished(self.job.take()?.index, answer, timing));
            }
            Note::Interrupted => return Some(News::Interrupted),
        }
        None
    }

    pub fn is_hung(&self) -> bool {
        let limit = self.job.as_ref().and_then(|job| job.limit);
        limit.is_some_and(|(_, deadline)| Instant::now() >= deadline)
    }

    pub fn ask_to_stop(&self) {
        let _ = kill_process(self.pid, Signal::TERM);
    }

    pub fn kill(&self) {
        let _ = kill_process(self.pid, Signal::KILL);
    }

    /// Waits for a worker that has gone or was killed, and ends what it has left running. Returns
    /// how it ended, unless that was in order.
    pub fn reap(&mut self) -> Option<String> {
        let ended = rustix::io::retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()));
        let (_, status) = ended.ok()??;
        let how = match status.terminating_signal() {
            Some(signal) => format!("signal {signal}"),
            None => format!("status {}", status.exit_status().filter(|&status| status != 0)?),
        };
        for &group in self.job.iter().flat_map(|job| &job.process_groups) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let mut errors = Vec::new();
        let _ = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut errors));
        let last_words = &errors[errors.len().saturating_sub(4 << 10)..];
        Some(format!("{how}\n{}", String::from_utf8_lossy(last_words)).trim_end().to_owned())
    }
}
