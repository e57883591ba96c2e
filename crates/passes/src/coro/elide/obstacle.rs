//! Why a frame is not elided, as data and then as the text of a remark.

use corolit_ir::{Body, Inst, Module};

#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    AlwaysAllocates,
    UnknownSize,
    NoRampToCopy,
    TooLarge {
        limit: u64,
    },
    TooLargeForRecursion {
        limit: u64,
    },
    TooLargeForUnlikelyPath {
        limit: u64,
    },
    TooLongToFollow,
    MustTailDestroy(Inst),
    /// An instruction that no frame on the stack may be alive for, and what it does.
    AliveAt(Inst, &'static str),
    UnwindsAfterEscape {
        escape: Inst,
        exit: Inst,
    },
}

impl Obstacle {
    pub fn describe(self, module: &Module, body: &Body) -> String {
        let place = |inst| place(module, body, inst);
        match self {
            Self::AlwaysAllocates => "it does not ask llvm.coro.alloc whether to allocate".into(),
            Self::UnknownSize => "its resume function does not give the size of the frame".into(),
            Self::NoRampToCopy => "it has no split ramp to copy".into(),
            Self::TooLarge { limit } => {
                format!(
                    "the frame is over the limit of {limit} bytes, which -coro-elide-max-size sets"
                )
            }
            Self::TooLargeForRecursion { limit } => {
                format!("the caller is recursive, and the frame is over {limit} bytes")
            }
            Self::TooLargeForUnlikelyPath { limit } => {
                format!("it starts on an unlikely path, and the frame is over {limit} bytes")
            }
            Self::TooLongToFollow => "it is alive in too much of a very large function".into(),
            Self::MustTailDestroy(call) => {
                format!("{} destroys it as a musttail call", place(call))
            }
            Self::AliveAt(inst, what) => format!("{} {what} before it is destroyed", place(inst)),
            Self::UnwindsAfterEscape { escape, exit } => {
                format!("the handle escapes at {}, and {} may unwind", place(escape), place(exit))
            }
        }
    }
}

/// `the call of @g in %block`
fn place(module: &Module, body: &Body, inst: Inst) -> String {
    let callee = body.direct_callee(module, inst).map(|callee| module.global_name(callee));
    let callee = callee.map(|name| format!(" of @{}", String::from_utf8_lossy(name)));
    let block = module.display_value(body, body.block_of(inst));
    format!("the {}{} in {block}", body.op(inst).keyword(), callee.unwrap_or_default())
}
