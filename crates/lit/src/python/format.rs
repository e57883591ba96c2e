//! Running a test whose format is written in Python, in a fork of the configuration process.
//!
//! The format may hand RUN lines back, as a subclass of `ShTest` does. They run here as usual.

use std::sync::Arc;
use std::time::Instant;

use corolit_tool::Cancellation;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::channel::{Channel, lost};
use super::{Described, Python, describe};
use crate::execute::Executor;
use crate::outcome::{Code, Outcome};
use crate::schedule::lock;
use crate::{Error, Test};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Message {
    /// Run the directives in `text`, or else those in the test's file.
    Run { config: Box<Described>, text: Option<String> },
    /// Expand the RUN lines in `text`.
    Expand { config: Box<Described>, text: String },
    Done {
        code: Code,
        output: String,
        attempts: (u32, u32),
        has_xfail: bool,
        metrics: Map<String, Value>,
    },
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
        let mut worker = self.fork()?;
        worker.channel.send(&json!([describe(test), test.suite.host.temporary_folder()]))?;
        let limit = executor.time_limit(test);
        loop {
            // RUN lines have their own clock, so this one starts afresh after them.
            let timed =
                limit.map(|limit| executor.cancellation.with_deadline(Instant::now() + limit));
            let timed = timed.as_ref().unwrap_or(executor.cancellation);
            let message = match worker.channel.receive(timed) {
                Err(_) if timed.is_cancelled() => {
                    let cause = format!(
                        "Reached timeout of {} seconds",
                        limit.unwrap_or_default().as_secs()
                    );
                    return Ok((Outcome::new(Code::TIMEOUT, cause), false));
                }
                message => message?,
            };
            let with = |config: Box<Described>| Test {
                config: Arc::new(self.config(*config)),
                ..test.clone()
            };
            let answer = match message {
                Message::Run { config, text } => {
                    let (outcome, has_xfail) =
                        executor.run_script(&with(config), text.as_ref().map(String::as_bytes))?;
                    json!([outcome.code.name, outcome.output, outcome.attempts, has_xfail])
                }
                Message::Expand { config, text } => {
                    let script = with(config).script_of(text.as_bytes())?;
                    script.run_lines.into_iter().map(|line| line.expanded).collect()
                }
                Message::Done { code, output, attempts, has_xfail, metrics } => {
                    let metrics = (!metrics.is_empty()).then(|| Box::new(metrics));
                    return Ok((
                        Outcome { attempts, metrics, ..Outcome::new(code, output) },
                        has_xfail,
                    ));
                }
            };
            worker.channel.send(&answer)?;
        }
    }

    fn fork(&self) -> Result<Worker, Error> {
        let (mut channel, socket) = Channel::pair()?;
        let (mut server, patient) = (lock(&self.channel), Cancellation::default());
        server.send(&json!(["fork"]))?;
        // Once it has answered it reads nothing but the socket, which a buffered read would lose.
        server.receive::<IgnoredAny>(&patient)?;
        server.send_socket(&socket)?;
        server.receive::<IgnoredAny>(&patient)?;
        drop((server, socket));
        let group = Pid::from_raw(channel.receive(&patient)?).ok_or_else(|| lost("no process"))?;
        Ok(Worker { channel, group })
    }
}
