//! A conversation with a Python process: one JSON value on each line of a socket.

use std::io::{BufRead, BufReader, ErrorKind, IoSlice, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use corolit_tool::{Cancellation, unescape_bytes};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

pub(crate) struct Channel {
    socket: BufReader<UnixStream>,
    was_abandoned: bool,
}

/// What Python says after a request.
#[derive(Deserialize)]
pub(super) enum Message<T> {
    Ok(T),
    Err(String),
    /// A configuration has called `sys.exit(0)`. This says where.
    Exit(String),
    /// It needs something done before it can answer.
    Call(Value),
}

pub(super) fn lost(error: impl std::fmt::Display) -> Error {
    Error(format!("lost contact with Python: {error}"))
}

impl Channel {
    /// A channel, and the end of it to give to Python.
    pub fn pair() -> Result<(Self, UnixStream), Error> {
        let (ours, theirs) = UnixStream::pair().map_err(lost)?;
        ours.set_read_timeout(Some(Duration::from_millis(50))).map_err(lost)?;
        Ok((Self { socket: BufReader::new(ours), was_abandoned: false }, theirs))
    }

    pub fn send(&mut self, message: &impl Serialize) -> Result<(), Error> {
        let bytes = unescape_bytes(&serde_json::to_string(message).map_err(lost)?);
        // Python has its own way to spell the bytes of a name that is not UTF-8.
        let mut line = String::with_capacity(bytes.len() + 1);
        for chunk in bytes.utf8_chunks() {
            line += chunk.valid();
            line.extend(chunk.invalid().iter().map(|byte| format!("\\udc{byte:02x}")));
        }
        line.push('\n');
        self.socket.get_mut().write_all(line.as_bytes()).map_err(lost)
    }

    /// Hands Python the end of another channel.
    pub fn send_socket(&mut self, socket: &UnixStream) -> Result<(), Error> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut control, sockets) = (SendAncillaryBuffer::new(&mut space), [socket.as_fd()]);
        control.push(SendAncillaryMessage::ScmRights(&sockets));
        let sent = sendmsg(
            self.socket.get_ref(),
            &[IoSlice::new(b"\n")],
            &mut control,
            SendFlags::empty(),
        );
        sent.map(drop).map_err(lost)
    }

    pub(super) fn listen<T: DeserializeOwned>(
        &mut self,
        cancellation: &Cancellation,
    ) -> Result<Message<T>, Error> {
        let mut line = Vec::new();
        while let Err(error) = self.socket.read_until(b'\n', &mut line) {
            self.was_abandoned = cancellation.is_cancelled();
            if self.was_abandoned
                || !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
            {
                return Err(lost(error));
            }
        }
        if line.is_empty() {
            return Err(lost("it has exited"));
        }
        serde_json::from_slice(&line).map_err(|error| {
            Error(format!("the configuration holds a value of the wrong type: {error}"))
        })
    }

    /// The answer to a request that runs none of the user's code.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        match self.listen(&Cancellation::default())? {
            Message::Ok(answer) => Ok(answer),
            Message::Err(cause) | Message::Exit(cause) => Err(Error(cause)),
            Message::Call(_) => Err(lost("it spoke out of turn")),
        }
    }

    /// Whether we stopped waiting for an answer.
    pub fn was_abandoned(&self) -> bool {
        self.was_abandoned
    }

    /// Tells Python that nothing more will be asked.
    pub fn close(&self) {
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
    }
}
