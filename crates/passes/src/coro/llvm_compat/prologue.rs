//! Where LLVM has the code that fills a new frame. We make it in a block of its own, the prologue,
//! between `AllocaSpillBB` and `PostSpill`.

use corolit_ir::{Block, Body, Inst, Place, Value};
use rustc_hash::FxHashMap;

/// Moves the prologue's code to the block of `begin`, where LLVM has it in a switch-resumed
/// coroutine. That is before `addresses`, so it gets its own copies of the addresses that it needs.
pub(in crate::coro) fn hoist_prologue(
    body: &mut Body,
    begin: Inst,
    addresses: Block,
    prologue: Block,
) {
    let place = Place::Before(body.terminator(body.block_of(begin)));
    let mut hoister = Hoister { addresses, place, copies: FxHashMap::default() };
    while let Some(inst) = first_before_terminator(body, prologue) {
        hoister.copy_addresses(body, inst);
        // In a copy, the address of the store comes before the load too.
        hoister.copy_addresses(body, body.next(inst).expect("it is not the terminator"));
        body.place(inst, place);
    }
}

/// Moves what is left in the prologue to the start of `rest`, and deletes its block.
pub(in crate::coro) fn merge_prologue(
    body: &mut Body,
    addresses: Block,
    prologue: Block,
    rest: Block,
) {
    let place = Place::Before(body.first_non_phi(rest));
    while let Some(inst) = first_before_terminator(body, prologue) {
        body.place(inst, place);
    }
    body.join_blocks(addresses, prologue);
}

fn first_before_terminator(body: &Body, block: Block) -> Option<Inst> {
    body.first_inst(block).filter(|&first| first != body.terminator(block))
}

struct Hoister {
    addresses: Block,
    place: Place,
    copies: FxHashMap<Inst, Inst>,
}

impl Hoister {
    fn copy_addresses(&mut self, body: &mut Body, user: Inst) {
        for index in 0..body.operands(user).len() {
            let Value::Inst(address) = body.operand(user, index) else { continue };
            if body.block_of(address) != self.addresses {
                continue;
            }
            if !self.copies.contains_key(&address) {
                let copy = body.duplicate(address);
                self.copy_addresses(body, copy);
                body.place(copy, self.place);
                self.copies.insert(address, copy);
            }
            body.set_operand(user, index, self.copies[&address]);
        }
    }
}
