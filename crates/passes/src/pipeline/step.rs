//! The tree that a pipeline is, and its text.

use std::fmt;

use super::pass::{Pass, PassInfo, Scope};

pub(super) enum Step {
    Pass(NamedPass),
    Verify,
    /// Neighbouring function passes. A body goes through them in one go, while it is in the cache.
    Functions(Vec<NamedPass>),
    /// Takes each function through all the steps, callees first.
    BottomUp(Vec<Step>),
    /// Skipped in a module that declares no coroutine intrinsic.
    IfCoroutines(Vec<Step>),
}

pub(super) struct NamedPass {
    pub info: PassInfo,
    pub options: String,
    pub pass: Pass,
}

impl Step {
    pub fn needs_module(&self) -> bool {
        match self {
            Self::Pass(named) => matches!(named.pass.0, Scope::Module(_)),
            Self::IfCoroutines(_) => true,
            Self::Verify | Self::Functions(_) | Self::BottomUp(_) => false,
        }
    }

    pub fn is_call_graph_pass(&self) -> bool {
        matches!(self, Self::Pass(named) if matches!(named.pass.0, Scope::CallGraph { .. }))
    }
}

impl fmt::Display for NamedPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info.name)?;
        if self.options.is_empty() { Ok(()) } else { write!(f, "<{}>", self.options) }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pass(pass) => pass.fmt(f),
            Self::Verify => f.write_str("verify"),
            Self::Functions(passes) => write!(f, "function({})", with_commas(passes)),
            Self::BottomUp(steps) => write!(f, "cgscc({})", with_commas(steps)),
            Self::IfCoroutines(steps) => write!(f, "coro-cond({})", with_commas(steps)),
        }
    }
}

pub(super) fn with_commas(items: &[impl fmt::Display]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}
