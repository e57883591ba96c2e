//! A conversation with a Python process: one JSON value on each line of a socket.

use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use corolit_tool::Cancellation;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Error;

pub(super) struct Channel(BufReader<UnixStream>);

pub(super) fn lost(error: impl std::fmt::Display) -> Error {
    Error(format!("lost contact with Python: {error}"))
}

impl Channel {
    /// A channel, and the end of it to give to Python.
    pub fn pair() -> Result<(Self, UnixStream), Error> {
        let (ours, theirs) = UnixStream::pair().map_err(lost)?;
        ours.set_read_timeout(Some(Duration::from_millis(50))).map_err(lost)?;
        Ok((Self(BufReader::new(ours)), theirs))
    }

    pub fn send(&mut self, message: &Value) -> Result<(), Error> {
        self.0.get_mut().write_all(format!("{message}\n").as_bytes()).map_err(lost)
    }

    /// Hands Python the end of another channel.
    pub fn send_socket(&mut self, socket: &UnixStream) -> Result<(), Error> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut control, sockets) = (SendAncillaryBuffer::new(&mut space), [socket.as_fd()]);
        control.push(SendAncillaryMessage::ScmRights(&sockets));
        let sent =
            sendmsg(self.0.get_ref(), &[IoSlice::new(b"\n")], &mut control, SendFlags::empty());
        sent.map(drop).map_err(lost)
    }

    pub fn receive<T: DeserializeOwned>(
        &mut self,
        cancellation: &Cancellation,
    ) -> Result<T, Error> {
        let mut line = Vec::new();
        while let Err(error) = self.0.read_until(b'\n', &mut line) {
            if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
                || cancellation.is_cancelled()
            {
                return Err(lost(error));
            }
        }
        if line.is_empty() {
            return Err(lost(io::Error::other("it has exited")));
        }
        serde_json::from_slice::<Result<T, String>>(&line)
            .map_err(|error| {
                Error(format!("the configuration holds a value of the wrong type: {error}"))
            })?
            .map_err(Error)
    }

    /// Tells Python that nothing more will be asked.
    pub fn close(&self) {
        let _ = self.0.get_ref().shutdown(std::net::Shutdown::Both);
    }
}
