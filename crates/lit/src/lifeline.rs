//! What a worker process tells the runner: its results, and enough about its work that the runner
//! can clean up and name the test if the worker hangs or dies. Each note is one line of JSON.

use std::io::{PipeWriter, Write};
use std::time::Duration;

use corolit_shell::Supervisor;
use corolit_tool::Cancellation;
use serde::{Deserialize, Serialize};

use crate::outcome::Timing;

#[derive(Deserialize, Serialize)]
pub(crate) enum Note<Answer> {
    /// It has taken the test at this index.
    Started(usize),
    /// Commands that start now have this long.
    Limit(Option<Duration>),
    /// It has come to this RUN line.
    Line(usize),
    ProcessGroup(i32),
    Finished(Answer, Timing),
    /// A signal has reached it, and the run should end.
    Interrupted,
}

#[derive(Debug)]
pub(crate) struct Lifeline {
    pub pipe: PipeWriter,
    /// Cancelled if the runner has gone.
    pub cancellation: Cancellation,
}

impl Lifeline {
    pub fn send<Answer: Serialize>(&self, note: &Note<Answer>) {
        let mut line = serde_json::to_vec(note).expect("notes are plain data");
        line.push(b'\n');
        if (&self.pipe).write_all(&line).is_err() {
            self.cancellation.cancel();
        }
    }
}

impl Supervisor for Lifeline {
    fn note_process_group(&self, group: i32) {
        self.send(&Note::<()>::ProcessGroup(group));
    }
}
