//! The one place where the shell starts other processes.
//!
//! Each child leads a process group, and is not reaped until its [`Children`] is dropped. So its
//! number cannot be reused, and signalling the group always reaches what it left behind and
//! nothing else. Waiting never depends on a pipe being closed, and always notices cancellation.
//!
//! A fork of a held program is no child of ours: `prefork` says how it has ended.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use corolit_tool::{Cancellation, Environment};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, test_kill_process_group,
    waitid,
};

use crate::Exit;
use crate::prefork::{Fork, Held};
use crate::streams::{Buffer, Sink, Source, pipe};

/// The longest that a wait goes without checking for cancellation.
const HEARTBEAT: Duration = Duration::from_millis(25);
/// The time that a process has between `SIGTERM` and `SIGKILL`.
const GRACE: Duration = Duration::from_millis(500);

/// What to start.
pub(crate) struct Launch<'a> {
    pub program: &'a Path,
    /// The arguments, from the program's name on. Programs put that name in their messages.
    pub args: &'a [OsString],
    pub cwd: &'a Path,
    pub env: &'a Environment,
}

impl Launch<'_> {
    fn command(&self) -> process::Command {
        let mut command = process::Command::new(self.program);
        command.arg0(&self.args[0]).args(&self.args[1..]);
        command.current_dir(self.cwd).env_clear().envs(self.env.iter());
        command
    }

    /// Runs the program on this process's own streams, and in its process group.
    pub fn run_attached(&self) -> io::Result<Exit> {
        self.command().status().map(Exit::from)
    }

    /// Starts the program in a process group of its own, on these three streams.
    pub fn spawn(&self, [stdin, stdout, stderr]: [Stdio; 3]) -> io::Result<process::Child> {
        spawn_when_free(self.command().stdin(stdin).stdout(stdout).stderr(stderr).process_group(0))
    }
}

enum Process {
    Spawned(process::Child),
    Forked(Fork),
    /// A fork that has ended and left nothing behind, so that its number may be reused.
    Gone,
}

struct Child {
    process: Process,
    pid: Pid,
    /// Becomes readable when the process ends, where the system can tell.
    exit_notice: Option<OwnedFd>,
    exit: Option<Exit>,
}

impl Child {
    fn check(&mut self) {
        if self.exit.is_some() {
            return;
        }
        if let Process::Forked(fork) = &mut self.process {
            self.exit = fork.exit();
            if self.exit.is_some() && test_kill_process_group(self.pid).is_err() {
                self.process = Process::Gone;
            }
        } else {
            self.exit = peek_at_exit(self.pid);
        }
        if self.exit.is_some() {
            self.exit_notice = None;
        }
    }

    fn signal_group(&self, signal: Signal) {
        if !matches!(self.process, Process::Gone) {
            let _ = kill_process_group(self.pid, signal);
        }
    }
}

/// How a child has ended, if it has. It is not reaped.
fn peek_at_exit(pid: Pid) -> Option<Exit> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    match waitid(WaitId::Pid(pid), options) {
        Ok(None) | Err(rustix::io::Errno::INTR) => None,
        Ok(Some(status)) => match status.terminating_signal() {
            Some(signal) => Some(Exit::Signal(signal)),
            None => Some(Exit::Code(status.exit_status().unwrap_or(1))),
        },
        Err(_) => Some(Exit::Code(1)),
    }
}

/// The processes that one shell has started, and the pipes that carry their output to memory.
#[derive(Default)]
pub(crate) struct Children {
    all: Vec<Child>,
    captures: Vec<(File, Buffer)>,
    chunk: Vec<u8>,
}

impl Children {
    /// Starts a process, as a fork of `held` if there is one, and returns its index.
    pub fn spawn(
        &mut self,
        launch: &Launch<'_>,
        held: Option<Held>,
        stdin: Source,
        outputs: [Sink; 2],
    ) -> io::Result<usize> {
        let [stdout, stderr] = outputs;
        let is_shared = matches!(&stdout, Sink::Memory(buffer) if stderr.is(buffer));
        let stdout = self.file_for(stdout)?;
        let stderr = if is_shared { stdout.try_clone()? } else { self.file_for(stderr)? };
        let stdin = stdin.into_file()?.map(owned).transpose()?;
        let forked =
            held.and_then(|held| held.fork(launch, stdin.as_ref(), [&stdout, &stderr]).ok());
        self.all.push(match forked {
            Some(fork) => {
                let (pid, exit_notice) = (fork.pid, fork.exit_notice());
                Child { process: Process::Forked(fork), pid, exit_notice, exit: None }
            }
            None => {
                let stdin = stdin.map_or_else(Stdio::null, Stdio::from);
                let process = launch.spawn([stdin, stdout.into(), stderr.into()])?;
                let (pid, exit_notice) = (Pid::from_child(&process), exit_notice(&process));
                Child { process: Process::Spawned(process), pid, exit_notice, exit: None }
            }
        });
        Ok(self.all.len() - 1)
    }

    /// The number of a process, and of its group.
    pub fn pid(&self, index: usize) -> Pid {
        self.all[index].pid
    }

    fn file_for(&mut self, sink: Sink) -> io::Result<File> {
        match sink {
            Sink::File(file) => owned(file),
            Sink::Memory(buffer) => {
                let (reader, writer) = pipe()?;
                self.captures.push((reader, buffer));
                Ok(writer)
            }
        }
    }

    /// Lets a process go on writing to `pipe`, which nothing else reads any more.
    pub fn discard_rest(&mut self, index: usize, pipe: Arc<File>) {
        self.all[index].check();
        if self.all[index].exit.is_none() {
            self.captures.extend(owned(pipe).map(|pipe| (pipe, Buffer::for_discarding())));
        }
    }

    /// Waits for one process to end. Returns `None` if cancelled first.
    pub fn wait(&mut self, index: usize, cancellation: &Cancellation) -> Option<Exit> {
        let mut patience = Duration::from_micros(50);
        loop {
            let child = &mut self.all[index];
            child.check();
            if child.exit.is_some() || cancellation.is_cancelled() {
                return child.exit;
            }
            let notice = child.exit_notice.take();
            patience = if notice.is_some() { HEARTBEAT } else { HEARTBEAT.min(patience * 2) };
            self.pump(notice.as_ref().map(AsFd::as_fd), patience);
            self.all[index].exit_notice = notice;
        }
    }

    /// Waits until `input` can be read. Returns whether that came before cancellation.
    pub fn wait_readable(&mut self, input: &File, cancellation: &Cancellation) -> bool {
        while !cancellation.is_cancelled() {
            if self.pump(Some(input.as_fd()), HEARTBEAT).0 {
                return true;
            }
        }
        false
    }

    /// Collects the output that ended processes have left in their pipes.
    pub fn drain(&mut self) {
        // A stray process may write for ever. These reads empty even a pipe of 1 MiB.
        for _ in 0..17 {
            if self.captures.is_empty() || !self.pump(None, Duration::ZERO).1 {
                break;
            }
        }
    }

    /// Moves captured output to memory. Says whether `watched`, and whether a capture, was ready.
    fn pump(&mut self, watched: Option<BorrowedFd<'_>>, patience: Duration) -> (bool, bool) {
        let files = self.captures.iter().map(|(file, _)| file.as_fd()).chain(watched);
        let mut polled: Vec<_> =
            files.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        // After an error, such as an interruption, nothing is ready and the caller comes back.
        let _ = poll(&mut polled, Timespec::try_from(patience).ok().as_ref());
        let ready: Vec<bool> = polled.iter().map(|fd| !fd.revents().is_empty()).collect();
        let (captures, watched) = ready.split_at(self.captures.len());

        if captures.contains(&true) {
            self.chunk.resize(64 << 10, 0);
        }
        let mut is_ready = captures.iter();
        self.captures.retain_mut(|(file, buffer)| {
            is_ready.next() == Some(&false)
                || match file.read(&mut self.chunk) {
                    Ok(count) => count > 0 && buffer.append(&self.chunk[..count]).is_ok(),
                    Err(error) => error.kind() == io::ErrorKind::Interrupted,
                }
        });
        (watched.contains(&true), captures.contains(&true))
    }

    /// Ends the process groups whose leaders still run: politely, and then not.
    pub fn terminate(&mut self) {
        let running = (0..self.all.len()).filter(|&index| self.all[index].exit.is_none());
        let running: Vec<usize> = running.collect();
        for &index in &running {
            self.all[index].signal_group(Signal::TERM);
        }
        let grace = Cancellation::default().with_deadline(Instant::now() + GRACE);
        for index in running {
            self.wait(index, &grace);
            self.all[index].signal_group(Signal::KILL);
        }
        self.drain();
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        for child in &mut self.all {
            child.signal_group(Signal::KILL);
            if child.exit.is_none() {
                // It may have moved to another group.
                let _ = kill_process(child.pid, Signal::KILL);
            }
            if let Process::Spawned(process) = &mut child.process {
                let _ = process.wait();
            }
        }
    }
}

/// A script that a test has just written may still be open in the child that another thread is
/// starting, until that child calls `exec`.
fn spawn_when_free(command: &mut process::Command) -> io::Result<process::Child> {
    let deadline = Instant::now() + GRACE;
    loop {
        match command.spawn() {
            Err(error)
                if error.kind() == io::ErrorKind::ExecutableFileBusy
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(1));
            }
            spawned => return spawned,
        }
    }
}

fn owned(file: Arc<File>) -> io::Result<File> {
    Arc::try_unwrap(file).or_else(|shared| shared.try_clone())
}

#[cfg(target_os = "linux")]
fn exit_notice(process: &process::Child) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_child(process), rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_notice(_: &process::Child) -> Option<OwnedFd> {
    None
}
