//! The ways in which a run ends early.

/// Why the machine cannot take another step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program called `exit`.
    Exit(u8),
    /// The program trapped or aborted.
    Abort(&'static str),
    /// An exception left the outermost call.
    Uncaught,
    /// Undefined behaviour.
    Undefined(String),
    /// Calls nest more deeply than the limit.
    StackOverflow,
    /// The program used up its steps.
    OutOfSteps,
    /// The program is in a loop that it will not leave. Only the oracle looks for that.
    Endless,
    /// Nothing is known to be wrong with the program, but the interpreter cannot go on.
    Unable(String),
    /// The run has left the trace that it was following, or has come to its end.
    OffTrace,
}

pub type Result<T = ()> = std::result::Result<T, Stop>;

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exit(status) => write!(f, "exits with status {status}"),
            Self::Abort(by) => write!(f, "aborted by {by}"),
            Self::Uncaught => f.write_str("an exception is not caught"),
            Self::Undefined(cause) => write!(f, "undefined behaviour: {cause}"),
            Self::StackOverflow => f.write_str("calls nest too deeply (see --max-depth)"),
            Self::OutOfSteps => f.write_str("too many steps (see --max-steps)"),
            Self::Endless => f.write_str("a loop does not end"),
            Self::Unable(cause) => f.write_str(cause),
            Self::OffTrace => f.write_str("behaves differently"),
        }
    }
}

macro_rules! undefined {
    ($($cause:tt)*) => { return Err($crate::stop::Stop::Undefined(format!($($cause)*))) };
}

macro_rules! unsupported {
    ($($what:tt)*) => {
        return Err($crate::stop::Stop::Unable(format!("{} is not supported", format!($($what)*))))
    };
}
