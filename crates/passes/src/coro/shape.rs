//! The intrinsics that make a function a coroutine, found and checked against each other. It is
//! LLVM's `coro::Shape`, without what depends on the ABI or on the frame.

use std::fmt::Display;

use corolit_ir::{Block, Body, Error, Global, Inst, Intrinsic, Module};

use crate::analysis::branches::target_for_result;
use crate::intrinsics::{
    CoroBegin, CoroEnd, CoroId, CoroSuspend, IntrinsicCalls, SuspendResult, SuspendTargets, View,
    is_presplit_id, users_of,
};

pub(super) struct Shape {
    pub function: Global,
    /// A call of `llvm.coro.id`, `.id.retcon`, `.id.retcon.once` or `.id.async`.
    pub id: Inst,
    /// There is just one once the coroutine is prepared.
    pub begins: Vec<CoroBegin>,
    /// The final one comes last. A suspend's number is its position here.
    pub suspends: Vec<Suspend>,
    pub ends: Vec<CoroEnd>,
    pub frees: Vec<Inst>,
    pub promise: Option<Inst>,
    /// Whether it calls `llvm.coro.align`, and so gets memory as aligned as its frame needs.
    pub asks_for_alignment: bool,
    /// Whether the frame is still there after an unwinding `coro.end`. The ABI says.
    pub frame_outlives_exception: bool,
}

/// One suspend point, of any ABI.
#[derive(Clone, Copy)]
pub(super) struct Suspend {
    pub inst: Inst,
    /// From here on, another thread may resume or destroy the coroutine. It is the `coro.save`, or
    /// else the suspend itself.
    pub save: Inst,
    pub is_final: bool,
}

impl Suspend {
    /// The block that follows the suspend's own, in a coroutine that is prepared.
    pub fn next_block(self, body: &Body) -> Block {
        body.single_successor(body.block_of(self.inst)).expect("a suspend has a block of its own")
    }

    /// Where control goes for one result, if this is a `coro.suspend` and a branch on it follows.
    pub fn target(self, module: &Module, body: &Body, result: SuspendResult) -> Option<Block> {
        let suspend = CoroSuspend::of(module, body, self.inst)?;
        target_for_result(module, body, body.terminator(self.next_block(body)), suspend, result)
    }

    pub fn targets(self, module: &Module, body: &Body) -> Option<SuspendTargets> {
        Some(SuspendTargets {
            suspended: self.target(module, body, SuspendResult::Suspended)?,
            resumed: self.target(module, body, SuspendResult::Resumed)?,
            destroyed: self.target(module, body, SuspendResult::Destroyed)?,
        })
    }
}

impl Shape {
    /// `None` if nothing is left of the coroutine, as when its `coro.begin` was unreachable.
    pub fn find(
        module: &Module,
        function: Global,
        body: &Body,
        calls: &IntrinsicCalls,
    ) -> Result<Option<Self>, Error> {
        use Intrinsic::{CoroAlign, CoroEndAsync, CoroSuspendAsync, CoroSuspendRetcon};
        let fail = |inst, cause| Err(module.error_at(function, body, inst, cause));
        let mut begins = Vec::new();
        let mut suspends = Vec::new();
        let mut ends = Vec::new();
        let mut asks_for_alignment = false;
        for &(inst, intrinsic) in calls {
            match intrinsic {
                // Any other begins a coroutine whose ramp was inlined here.
                Intrinsic::CoroBegin if is_presplit_id(module, body, CoroBegin(inst).id(body)) => {
                    begins.push(CoroBegin(inst));
                }
                Intrinsic::CoroSuspend => {
                    let save = CoroSuspend(inst).save(module, body);
                    if save.is_some_and(|save| body.uses(save).count() > 1) {
                        return fail(inst, "a coro.save can belong to only one suspend");
                    }
                    let is_final = CoroSuspend(inst).is_final(module, body);
                    suspends.push(Suspend { inst, save: save.unwrap_or(inst), is_final });
                }
                CoroSuspendRetcon | CoroSuspendAsync => {
                    suspends.push(Suspend { inst, save: inst, is_final: false });
                }
                Intrinsic::CoroEnd | CoroEndAsync => ends.push(CoroEnd(inst)),
                CoroAlign => asks_for_alignment = true,
                _ => {}
            }
        }

        let Some(id) = begins.first().and_then(|begin| begin.id(body).as_inst()) else {
            return match suspends.first() {
                Some(suspend) => fail(suspend.inst, "a suspend needs a coro.id and a coro.begin"),
                None => Ok(None),
            };
        };
        if let Some(other) = begins.iter().find(|begin| begin.id(body) != id.into()) {
            return fail(other.0, "a function can be only one coroutine, but this begins a second");
        }
        let own_suspend = match body.intrinsic(module, id) {
            Some(Intrinsic::CoroId) => Intrinsic::CoroSuspend,
            Some(Intrinsic::CoroIdAsync) => CoroSuspendAsync,
            _ => CoroSuspendRetcon,
        };
        let is_foreign = |it: &&Suspend| body.intrinsic(module, it.inst) != Some(own_suspend);
        if let Some(other) = suspends.iter().find(is_foreign) {
            return fail(other.inst, "this suspend is of another ABI than the coroutine's id");
        }
        if let Some(second) = suspends.iter().filter(|suspend| suspend.is_final).nth(1) {
            return fail(second.inst, "a coroutine can have only one final suspend");
        }
        if let Some(position) = suspends.iter().position(|suspend| suspend.is_final) {
            let last = suspends.len() - 1;
            suspends.swap(position, last);
        }
        Ok(Some(Self {
            function,
            id,
            begins,
            suspends,
            ends,
            frees: users_of(module, body, id, Intrinsic::CoroFree),
            promise: CoroId::of(module, body, id).and_then(|id| id.promise_alloca(module, body)),
            asks_for_alignment,
            frame_outlives_exception: false,
        }))
    }

    /// The `coro.begin` of a prepared coroutine, which stands for the frame's address.
    pub fn begin(&self) -> Inst {
        self.begins[0].0
    }

    pub fn has_final_suspend(&self) -> bool {
        self.suspends.last().is_some_and(|last| last.is_final)
    }

    pub fn suspend_insts(&self) -> Vec<Inst> {
        self.suspends.iter().map(|suspend| suspend.inst).collect()
    }

    pub fn saves(&self) -> Vec<Inst> {
        self.suspends.iter().map(|suspend| suspend.save).collect()
    }

    pub fn unwind_ends(&self, module: &Module, body: &Body) -> Vec<Inst> {
        self.ends.iter().filter(|end| end.is_unwind(module, body)).map(|end| end.0).collect()
    }

    /// The calls after which the frame may be gone.
    pub fn releases(&self) -> Vec<Inst> {
        self.frees.iter().copied().chain(self.ends.iter().map(|end| end.0)).collect()
    }

    /// Those of them that free it here, and have code after them.
    pub fn deallocations(&self, module: &Module, body: &Body) -> Vec<Inst> {
        let mut calls = self.frees.clone();
        if !self.frame_outlives_exception {
            calls.extend(self.unwind_ends(module, body));
        }
        calls
    }

    /// The coroutine breaks a rule at `inst`.
    pub fn invalid(&self, module: &Module, body: &Body, inst: Inst, cause: impl Display) -> Error {
        module.error_at(self.function, body, inst, cause)
    }

    /// The coroutine may be right, but cannot be lowered because of `inst`.
    pub fn refuse(&self, module: &Module, body: &Body, inst: Inst, cause: impl Display) -> Error {
        self.invalid(module, body, inst, cause).unsupported()
    }
}
