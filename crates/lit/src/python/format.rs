//! Running the user's Python for one test, in a fork of the configuration process: a format's
//! `execute`, or the suite's `test_updaters`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use corolit_shell::Failure;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::Python;
use super::calls::{Caller, describe_failure};
use super::channel::{Channel, Message, lost};
use super::described::place;
use crate::lifeline::Note;
use crate::lock::lock;
use crate::outcome::{Code, Outcome, timeout_message};
use crate::site::{Step, Terms};
use crate::{Error, Test};

/// The time past its limit that a format has to report the timeout in its own words.
const GRACE: Duration = Duration::from_secs(1);

/// What the flags say of one test.
#[derive(Serialize)]
pub(crate) struct Order {
    pub xfail: bool,
    pub xfail_not: bool,
    pub exclude_xfail: bool,
    pub unsupported_not: bool,
    pub update_tests: bool,
    pub run_line: Option<usize>,
}

/// A fork that leads a process group, which ends when this is dropped.
struct Fork {
    channel: Channel,
    group: Pid,
}

impl Drop for Fork {
    fn drop(&mut self) {
        let _ = kill_process_group(self.group, Signal::KILL);
    }
}

impl Python {
    /// Returns the outcome, and whether the test says that it is expected to fail.
    pub fn execute(
        &self,
        test: &Test,
        order: &Order,
        terms: Terms<'_>,
    ) -> Result<(Outcome, bool), Error> {
        let mut caller = Caller::new(terms, order.run_line);
        let Some((outcome, has_xfail)) =
            self.in_fork("execute", test, json!(order), &mut caller)?
        else {
            let cause = timeout_message(terms.limit.unwrap_or_default());
            return Ok((Outcome::new(Code::TIMEOUT, cause), false));
        };
        Ok((
            Outcome { line: caller.failed_line, has_forked: caller.has_forked, ..outcome },
            has_xfail,
        ))
    }

    /// Offers the commands that failed to `lit_config.test_updaters`, and adds their words to
    /// `outcome`. If one raises an exception, the test is unresolved.
    pub fn offer_to_updaters(
        &self,
        test: &Test,
        steps: &[Step<'_>],
        failures: &[Failure],
        terms: Terms<'_>,
        outcome: &mut Outcome,
    ) {
        if failures.is_empty() {
            return;
        }
        let commands: Value = steps.iter().map(|step| json!([step.origin, step.command])).collect();
        let failures: Value = failures.iter().map(describe_failure).collect();
        let request = json!({ "commands": commands, "failures": failures });
        let answer = self.in_fork::<String>("update", test, request, &mut Caller::new(terms, None));
        match answer
            .and_then(|words| words.ok_or_else(|| Error("an updater ran out of time".into())))
        {
            Ok(words) => {
                outcome.was_updated = !words.is_empty();
                outcome.output += &words;
            }
            Err(Error(cause)) => {
                outcome.code = Code::UNRESOLVED;
                outcome.output += &cause;
            }
        }
    }

    /// Has a fork call `function` of `_worker.py`. There is no answer if time runs out.
    fn in_fork<Answer: DeserializeOwned>(
        &self,
        function: &str,
        test: &Test,
        request: Value,
        caller: &mut Caller<'_>,
    ) -> Result<Option<Answer>, Error> {
        let Terms { limit, cancellation, .. } = caller.terms;
        let mut channel = self.fork("fork_for_test")?;
        let group = Pid::from_raw(channel.receive()?).ok_or_else(|| lost("no process"))?;
        self.host.note(Note::ProcessGroup(group.as_raw_pid()));
        let mut fork = Fork { channel, group };
        fork.channel.send(&json!({
            "function": function,
            "place": place(test),
            "variables": BTreeMap::from_iter(self.host.temporary_variables()),
            "timeout": limit.unwrap_or_default().as_secs(),
            "request": request,
        }))?;
        let deadline =
            || limit.map(|limit| cancellation.with_deadline(Instant::now() + limit + GRACE));
        let mut timed = deadline();
        loop {
            let patience = timed.as_ref().unwrap_or(cancellation);
            match fork.channel.listen(patience) {
                Ok(Message::Call(call)) => {
                    let scripts_run = caller.scripts_run;
                    fork.channel.send(&self.answer(call, caller))?;
                    // Commands that are handed back have their own clock, so this one restarts.
                    if caller.scripts_run > scripts_run {
                        timed = deadline();
                    }
                }
                Ok(Message::Ok(answer)) => return Ok(Some(answer)),
                Err(_) if patience.is_cancelled() => return Ok(None),
                Ok(Message::Err(cause) | Message::Exit(cause)) | Err(Error(cause)) => {
                    return Err(Error(cause));
                }
            }
        }
    }

    /// A copy of the configuration process, for a worker to [switch to](Self::switch_to).
    pub fn fork_for_worker(&self) -> Result<Channel, Error> {
        let mut channel = self.fork("fork_for_worker")?;
        channel.receive::<IgnoredAny>()?;
        Ok(channel)
    }

    pub fn switch_to(&self, channel: Channel) {
        *lock(&self.channel) = channel;
    }

    /// The channel to a new fork.
    fn fork(&self, request: &str) -> Result<Channel, Error> {
        let (channel, socket) = Channel::pair()?;
        let mut server = lock(&self.channel);
        server.send(&json!([request]))?;
        // Once it has answered it reads nothing but the socket, which a buffered read would lose.
        server.receive::<IgnoredAny>()?;
        server.send_socket(&socket)?;
        server.receive::<IgnoredAny>()?;
        Ok(channel)
    }
}
