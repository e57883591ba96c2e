//! One thing that lives in the frame.

use corolit_ir::{Align, Module, Type, Value};

use crate::coro::analysis::allocas::{FrameLocal, Reason};
use crate::coro::analysis::live_intervals::LiveInterval;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::coro) enum Contents {
    ResumeFunction,
    DestroyFunction,
    /// The number of the suspend at which a switch-resumed coroutine is.
    Index,
    /// An alloca or a `byval` parameter, by its address on the stack.
    Local(Value, Reason),
    Spill(Value),
}

impl Contents {
    pub fn value(self) -> Option<Value> {
        match self {
            Self::Local(value, _) | Self::Spill(value) => Some(value),
            _ => None,
        }
    }

    pub fn why(self) -> &'static str {
        match self {
            Self::ResumeFunction => "the resume function",
            Self::DestroyFunction => "the destroy function",
            Self::Index => "the number of the suspend",
            Self::Local(_, reason) => reason.text(),
            Self::Spill(_) => "it is defined before and used after",
        }
    }
}

pub(in crate::coro) struct FrameField {
    pub contents: Contents,
    pub ty: Type,
    /// The bytes that it takes, with any room for realigning.
    pub size: u64,
    /// What its offset must be a multiple of.
    pub align: Align,
    /// Where the ABI wants it.
    pub fixed_offset: Option<u64>,
    pub realignment: Option<Realignment>,
    /// `None` if its bytes are its own for good.
    pub live: Option<LiveInterval>,
    /// The suspends that it crosses, if they were asked for.
    pub suspends: Vec<usize>,
}

/// How to find a field that needs more alignment than the frame has:
/// `round_up(frame + offset + room_below, align) - distance`.
#[derive(Clone, Copy)]
pub(in crate::coro) struct Realignment {
    pub align: Align,
    /// The bytes that the other fields of its group take.
    pub room_below: u64,
    /// How far it lies below the address that is rounded.
    pub distance: u64,
}

impl FrameField {
    pub fn new(module: &Module, contents: Contents, ty: Type) -> Self {
        Self {
            contents,
            ty,
            size: module.alloc_size(ty),
            align: module.abi_align(ty),
            fixed_offset: None,
            realignment: None,
            live: None,
            suspends: Vec::new(),
        }
    }

    pub fn for_local(module: &Module, local: &FrameLocal) -> Self {
        let field = Self::new(module, Contents::Local(local.value, local.reason), local.ty);
        Self { align: local.align, suspends: local.suspends.clone(), ..field }
    }

    /// What its address is aligned to.
    pub fn access_align(&self) -> Align {
        self.realignment.map_or(self.align, |it| it.align.at_offset(it.distance))
    }

    /// Makes do with a frame that is only aligned to `limit`, by leaving room to round up.
    pub fn limit_alignment(&mut self, limit: Align) {
        if self.align > limit && self.size > 0 {
            self.size = self.size.saturating_add(self.align.bytes() - limit.bytes());
            self.realignment = Some(Realignment { align: self.align, room_below: 0, distance: 0 });
            self.align = limit;
        }
    }
}
