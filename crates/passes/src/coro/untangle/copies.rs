//! Copying blocks within one body.

use corolit_ir::{Block, Body, Cursor, Dominators, Inst, Module, Op, Place, Use, Value};
use rustc_hash::FxHashMap;

use crate::coro::edit::{after_definition, route_through_stack};

/// Each instruction that was copied, and its copy.
pub(super) type Pairs = Vec<(Inst, Inst)>;

#[derive(Default)]
pub(super) struct Copies {
    /// What stands for a block or an instruction in the copies.
    pub stand_ins: FxHashMap<Value, Value>,
    pub pairs: Pairs,
}

impl Copies {
    pub fn of(&self, original: impl Into<Value>) -> Value {
        let original = original.into();
        self.stand_ins.get(&original).copied().unwrap_or(original)
    }

    /// The copy's operands are the original's until [`Self::connect`].
    pub fn add(&mut self, body: &mut Body, block: Block) -> Block {
        let name = body.name(block).to_vec();
        let own = body.add_block(name, None);
        self.stand_ins.insert(block.into(), own.into());
        for original in body.insts(block).collect::<Vec<_>>() {
            let copy = body.duplicate(original);
            body.place(copy, Place::End(own));
            self.stand_ins.insert(original.into(), copy.into());
            self.pairs.push((original, copy));
        }
        own
    }

    /// Makes the copies refer to each other. A copied phi keeps only the edges from copied blocks,
    /// and any other phi gains those.
    pub fn connect(&self, body: &mut Body) {
        for &(original, copy) in &self.pairs {
            let mut operands = body.operands(original).to_vec();
            if body.op(original) == Op::Phi {
                let is_copied = |from| self.stand_ins.contains_key(&body.terminator(from).into());
                let entries = body.incoming(original).filter(|&(_, from)| is_copied(from));
                operands = entries.flat_map(|(value, from)| [value, from.into()]).collect();
            }
            operands.iter_mut().for_each(|operand| *operand = self.of(*operand));
            body.set_operands(copy, &operands);
            if body.op(original).is_terminator() {
                self.extend_phis(body, body.block_of(original));
            }
        }
    }

    fn extend_phis(&self, body: &mut Body, from: Block) {
        let is_shared = |to: &Block| !self.stand_ins.contains_key(&Value::from(*to));
        for to in body.successors(from).filter(is_shared).collect::<Vec<_>>() {
            for (phi, value) in body.phi_values(to, from) {
                body.push_operands(phi, &[self.of(value), self.of(from)]);
            }
        }
    }
}

/// Passes a value through the stack to where either the original or the copy may have made it.
/// The error is one that cannot be stored.
pub(super) fn join_definitions(
    module: &Module,
    body: &mut Body,
    pairs: &Pairs,
) -> Result<(), Inst> {
    let dominators = Dominators::new(body);
    let cut_off = |inst: Inst| {
        let (body, dominators) = (&*body, &dominators);
        body.uses(inst).filter(move |&used| !dominators.is_available(body, inst.into(), used))
    };
    let shared = pairs.iter().filter_map(|&(original, copy)| {
        let uses: Vec<Use> = cut_off(original).chain(cut_off(copy)).collect();
        (!uses.is_empty()).then_some((original, copy, uses))
    });
    for (original, copy, uses) in shared.collect::<Vec<_>>() {
        let ty = body.result_type(original);
        if !module.is_sized(ty) {
            return Err(original);
        }
        let slot = route_through_stack(module, body, original.into(), &uses);
        let place = after_definition(module, body, copy.into());
        Cursor::new(module, body, place).store(copy, slot, module.abi_align(ty));
    }
    Ok(())
}
