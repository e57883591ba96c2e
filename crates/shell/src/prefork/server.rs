//! The worker's side of a connection to a server. The other side is `preload/hold.rs`.
//!
//! The server opens with its process number. A request is the count of arguments and the length of
//! the strings, with four descriptors attached, and then the strings. The server answers with the
//! number of the fork, and later with its wait status. Each number is 32 bits in native order.

use std::fs::File;
use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use corolit_tool::Cancellation;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, Signal};

use super::{Program, lock};
use crate::Exit;
use crate::process::Launch;

/// The longest that the wait for a holder goes without checking for cancellation.
const HEARTBEAT: Duration = Duration::from_millis(25);

/// A process that forks the program for one command at a time.
#[derive(Debug)]
pub(super) struct Server {
    connection: UnixStream,
    pub pid: Pid,
}

impl Server {
    /// Waits for the server behind a new connection, which may take the whole start of a program.
    pub fn greet(connection: UnixStream, cancellation: &Cancellation) -> io::Result<Self> {
        while !is_readable(&connection, HEARTBEAT) {
            if cancellation.is_cancelled() {
                return Err(ErrorKind::Interrupted.into());
            }
        }
        Ok(Self { pid: read_pid(&connection)?, connection })
    }

    /// Ends the server, and waits until it has gone.
    pub fn close(mut self) {
        let _ = self.connection.shutdown(Shutdown::Write);
        let _ = self.connection.read_to_end(&mut Vec::new());
    }
}

/// A server that is taken for one command.
pub(crate) struct Held {
    pub(super) program: Arc<Program>,
    pub(super) server: Server,
}

impl Held {
    /// Has the program run `main` with the arguments, folder and environment of `launch`.
    pub fn fork(
        self,
        launch: &Launch<'_>,
        stdin: Option<&File>,
        [stdout, stderr]: [&File; 2],
    ) -> io::Result<Fork> {
        let stdin = stdin.map_or_else(|| File::open("/dev/null"), File::try_clone)?;
        let cwd = File::open(launch.cwd)?;
        let strings = strings_of(launch)?;
        let header = [launch.args.len(), strings.len()].map(|count| (count as u32).to_ne_bytes());
        let descriptors = [&stdin, stdout, stderr, &cwd].map(AsFd::as_fd);

        let mut connection = &self.server.connection;
        send_with_descriptors(connection, header.as_flattened(), &descriptors)?;
        connection.write_all(&strings)?;
        Ok(Fork { pid: read_pid(connection)?, held: Some(self) })
    }
}

/// The arguments and then the variables, each ended by a zero byte.
fn strings_of(launch: &Launch<'_>) -> io::Result<Vec<u8>> {
    let arguments = launch.args.iter().map(|arg| arg.as_bytes().to_vec());
    let variables =
        launch.env.iter().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
    let mut strings = Vec::new();
    for string in arguments.chain(variables) {
        if string.contains(&0) {
            return Err(ErrorKind::InvalidInput.into());
        }
        strings.extend(string);
        strings.push(0);
    }
    Ok(strings)
}

/// A command that runs as a fork, and leads a process group.
pub(crate) struct Fork {
    pub pid: Pid,
    /// Until the command has ended.
    held: Option<Held>,
}

impl Fork {
    /// Becomes readable when the command ends.
    pub fn exit_notice(&self) -> Option<OwnedFd> {
        self.held.as_ref()?.server.connection.as_fd().try_clone_to_owned().ok()
    }

    /// How the command has ended, if it has since the last call.
    pub fn exit(&mut self) -> Option<Exit> {
        let has_news = |held: &mut Held| is_readable(&held.server.connection, Duration::ZERO);
        let Held { program, server } = self.held.take_if(has_news)?;
        let Ok(status) = read_number(&server.connection) else {
            // The server was killed, and the status is lost with it.
            return Some(Exit::Signal(Signal::KILL.as_raw()));
        };
        lock(&program.idle).push(server);
        Some(ExitStatus::from_raw(status).into())
    }
}

impl Drop for Fork {
    fn drop(&mut self) {
        if let Some(held) = self.held.take() {
            held.server.close();
        }
    }
}

fn send_with_descriptors(
    connection: &UnixStream,
    bytes: &[u8],
    descriptors: &[BorrowedFd<'_>; 4],
) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    sendmsg(connection, &[IoSlice::new(bytes)], &mut control, SendFlags::empty())?;
    Ok(())
}

fn is_readable(connection: &UnixStream, patience: Duration) -> bool {
    let mut polled = [PollFd::new(connection, PollFlags::IN)];
    poll(&mut polled, Timespec::try_from(patience).ok().as_ref()).is_ok_and(|ready| ready > 0)
}

fn read_number(mut connection: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    connection.read_exact(&mut bytes)?;
    Ok(i32::from_ne_bytes(bytes))
}

fn read_pid(connection: &UnixStream) -> io::Result<Pid> {
    let number = read_number(connection)?;
    Pid::from_raw(number.max(0)).ok_or_else(|| ErrorKind::InvalidData.into())
}
