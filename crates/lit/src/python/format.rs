//! Running a test whose format is written in Python, in a fork of the configuration process.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Python;
use super::calls::Caller;
use super::channel::{Channel, Message, lost};
use super::described::place;
use crate::execute::Executor;
use crate::outcome::{Code, Details, Outcome, timeout_message};
use crate::schedule::lock;
use crate::{Error, Test};

/// The time past its limit that a format has to report the timeout in its own words.
const GRACE: Duration = Duration::from_secs(1);

/// What a format's `execute` returned.
#[derive(Deserialize)]
struct Done {
    code: Code,
    output: String,
    attempts: (u32, u32),
    has_xfail: bool,
    was_updated: bool,
    details: Option<Box<Details>>,
}

/// A fork that leads a process group, which ends when this is dropped.
struct Worker {
    channel: Channel,
    group: Pid,
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = kill_process_group(self.group, Signal::KILL);
    }
}

impl Python {
    /// Returns the outcome, and whether the test says that it is expected to fail.
    pub fn execute(&self, test: &Test, executor: &Executor<'_>) -> Result<(Outcome, bool), Error> {
        let (limit, cancellation) = (executor.time_limit(test), executor.cancellation);
        let mut worker = self.fork()?;
        worker.channel.send(&json!({
            "place": place(test),
            "variables": BTreeMap::from_iter(self.host.temporary_variables()),
            "timeout": limit.unwrap_or_default().as_secs(),
            "xfail": executor.is_expected_to_fail(test, false),
            "xfail_not": !executor.is_expected_to_fail(test, true),
            "exclude_xfail": executor.flags.exclude_xfail,
        }))?;
        let mut caller =
            Caller { cancellation, run_line: executor.flags.run_line, failed_line: None };
        loop {
            // Commands that are handed back have their own clock, so this one restarts after them.
            let timed =
                limit.map(|limit| cancellation.with_deadline(Instant::now() + limit + GRACE));
            let timed = timed.as_ref().unwrap_or(cancellation);
            match worker.channel.listen(timed) {
                Ok(Message::Call(call)) => worker.channel.send(&self.answer(call, &mut caller))?,
                Ok(Message::Ok(done)) => {
                    let Done { code, output, attempts, has_xfail, was_updated, details } = done;
                    let (line, timing) = (caller.failed_line, None);
                    let outcome =
                        Outcome { code, output, attempts, line, was_updated, details, timing };
                    return Ok((outcome, has_xfail));
                }
                Err(_) if timed.is_cancelled() => {
                    let cause = timeout_message(limit.unwrap_or_default());
                    return Ok((Outcome::new(Code::TIMEOUT, cause), false));
                }
                Ok(Message::Err(cause) | Message::Exit(cause)) | Err(Error(cause)) => {
                    return Err(Error(cause));
                }
            }
        }
    }

    fn fork(&self) -> Result<Worker, Error> {
        let (mut channel, socket) = Channel::pair()?;
        let mut server = lock(&self.channel);
        server.send(&json!(["fork"]))?;
        // Once it has answered it reads nothing but the socket, which a buffered read would lose.
        server.receive::<IgnoredAny>()?;
        server.send_socket(&socket)?;
        server.receive::<IgnoredAny>()?;
        drop((server, socket));
        let group = Pid::from_raw(channel.receive()?).ok_or_else(|| lost("no process"))?;
        Ok(Worker { channel, group })
    }
}
