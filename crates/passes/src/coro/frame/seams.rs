//! The cuts that let a whole block either have a frame or not, and their closing afterwards.

use corolit_ir::{Block, Body, Inst, Intrinsic, Module, Place, Value};
use rustc_hash::FxHashMap;

use super::Flow;
use crate::coro::shape::{Shape, users_of};
use crate::coro::split::Form;

pub(in crate::coro) struct Seams {
    /// The block after `coro.begin`. It finds the addresses of locals, and every part repeats it.
    pub addresses: Block,
    /// The next, in which the ramp fills the frame with what is older than it.
    pub(super) prologue: Block,
    /// The next, in which the coroutine's own code goes on.
    pub(super) rest: Block,
    after_frees: Vec<Block>,
}

impl Seams {
    pub(super) fn cut(module: &Module, body: &mut Body, shape: &Shape, form: Form) -> Self {
        let cut_after = |body: &mut Body, call, name| {
            body.split_block(body.next(call).expect("a call is not a terminator"), name)
        };
        let addresses = cut_after(body, shape.begin(), "AllocaSpillBB");
        let prologue = body.split_block(body.first_non_phi(addresses), "");
        let rest = body.split_block(body.first_non_phi(prologue), form.name("PostSpill"));
        let frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
        let after_frees = frees.into_iter().map(|free| cut_after(body, free, "")).collect();
        Self { addresses, prologue, rest, after_frees }
    }

    /// Afterwards `addresses` is the only block of these that is sure to be there.
    pub(super) fn close(&self, body: &mut Body, shape: &Shape, form: Form, flow: &mut Flow) {
        if form == Form::AsLlvm {
            if shape.is_switch() {
                self.hoist_prologue(body, shape.begin());
            }
            let first = body.first_non_phi(self.rest);
            while let Some(inst) =
                body.first_inst(self.prologue).filter(|&it| body.next(it).is_some())
            {
                body.place(inst, Place::Before(first));
            }
            body.join_blocks(self.addresses, self.prologue);
        }
        for &block in &self.after_frees {
            flow.join_to_predecessor(body, block);
        }
    }

    /// Puts the prologue where LLVM has it: before `addresses`, finding its own.
    fn hoist_prologue(&self, body: &mut Body, begin: Inst) {
        let place = Place::Before(body.terminator(body.block_of(begin)));
        let mut copies = FxHashMap::default();
        let end = body.terminator(self.prologue);
        while let Some(inst) = body.first_inst(self.prologue).filter(|&inst| inst != end) {
            // An address comes before the load that goes with it, and not just before the store.
            for user in [Some(inst), body.next(inst)].into_iter().flatten() {
                self.copy_addresses(body, user, place, &mut copies);
            }
            body.place(inst, place);
        }
    }

    fn copy_addresses(
        &self,
        body: &mut Body,
        user: Inst,
        place: Place,
        copies: &mut FxHashMap<Inst, Inst>,
    ) {
        for index in 0..body.operands(user).len() {
            let Value::Inst(address) = body.operand(user, index) else { continue };
            if body.block_of(address) != self.addresses {
                continue;
            }
            if !copies.contains_key(&address) {
                let copy = body.duplicate(address);
                self.copy_addresses(body, copy, place, copies);
                body.place(copy, place);
                copies.insert(address, copy);
            }
            body.set_operand(user, index, copies[&address]);
        }
    }
}
