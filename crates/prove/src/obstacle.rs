//! Where and why a proof stopped.

use corolit_ir::{Inst, Value};

use crate::function::{Function, Register};

/// What kept a proof from going on. It is all text, so it outlives the modules.
#[derive(Clone, Debug)]
pub struct Obstacle {
    /// What could not be shown.
    pub reason: String,
    /// The value of the source that it is about.
    pub value: Option<String>,
    /// The suspend that the coroutine was last at.
    pub suspend: Option<Site>,
    /// Where the source stood.
    pub source: Site,
    /// Where the result stood.
    pub result: Site,
}

/// An instruction.
#[derive(Clone, Debug)]
pub struct Site {
    /// Its function, such as `@f.resume`.
    pub function: String,
    /// The instruction as it is printed.
    pub text: String,
    /// Where it, or the one that it is a copy of, stands in the text of its module.
    pub offset: Option<u32>,
}

impl Site {
    pub(crate) fn new(function: &Function, inst: Inst) -> Self {
        Self {
            function: function.module.display_global(function.global),
            text: function.module.display_inst(function.body, inst),
            offset: function.body.offset(inst),
        }
    }
}

/// An [`Obstacle`] to which the path has yet to add its places.
pub(crate) struct Stuck {
    pub reason: &'static str,
    pub subject: Option<Subject>,
}

/// What of the source a proof is stuck on.
pub(crate) enum Subject {
    /// It belongs to the coroutine, even while a helper is running.
    Local(Register),
    /// One of the running instruction.
    Operand(Value),
}

pub(crate) type Result<T = ()> = std::result::Result<T, Stuck>;

pub(crate) fn stuck<T>(reason: &'static str) -> Result<T> {
    Err(Stuck { reason, subject: None })
}

pub(crate) fn stuck_on<T>(local: Register, reason: &'static str) -> Result<T> {
    Err(Stuck { reason, subject: Some(Subject::Local(local)) })
}
