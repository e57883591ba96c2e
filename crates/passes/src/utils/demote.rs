//! Repairs SSA form by passing a value through a stack slot, as LLVM's `DemoteRegToStack` does.
//! `mem2reg` makes phis of it again.
//!
//! ```text
//! %v = call i32 @get()        %v.local = alloca i32
//! ...                    =>   %v = call i32 @get()
//! call void @use(i32 %v)      store i32 %v, ptr %v.local
//!                             ...
//!                             %0 = load i32, ptr %v.local
//!                             call void @use(i32 %0)
//! ```

use corolit_ir::{Block, Body, Cursor, Dominators, Inst, Module, Op, Place, Type, Use, Value};

use super::insertion::{after_definition, before_use};

/// An alloca in the entry block that holds one value.
#[derive(Clone, Copy)]
pub(crate) struct StackSlot {
    pub alloca: Inst,
    ty: Type,
}

impl StackSlot {
    pub fn new(module: &Module, body: &mut Body, ty: Type, name: impl AsRef<[u8]>) -> Self {
        let start = Place::Start(body.entry());
        Self { alloca: Cursor::new(module, body, start).alloca(ty, module.abi_align(ty), name), ty }
    }

    pub fn store(self, module: &Module, body: &mut Body, place: Place, value: Value) -> Inst {
        Cursor::new(module, body, place).store(value, self.alloca, module.abi_align(self.ty))
    }

    pub fn load(self, module: &Module, body: &mut Body, place: Place) -> Inst {
        Cursor::new(module, body, place).load(self.ty, self.alloca, module.abi_align(self.ty), "")
    }
}

/// Makes `uses` read `value` from a new slot, which is written where the value is defined.
pub(crate) fn demote_to_stack(
    module: &Module,
    body: &mut Body,
    value: Value,
    uses: &[Use],
) -> StackSlot {
    let name = body.name_with(value, ".local");
    let slot = StackSlot::new(module, body, body.type_of(module, value), name);
    let place = match value {
        Value::Inst(_) => after_definition(module, body, value),
        _ => Place::After(slot.alloca),
    };
    slot.store(module, body, place, value);
    for &used in uses {
        let place = before_use(module, body, used);
        let loaded = slot.load(module, body, place);
        set_use(body, used, loaded.into());
    }
    slot
}

/// After a change of edges, demotes each value for the uses that it no longer dominates.
pub(crate) fn repair_dominance(module: &Module, body: &mut Body) {
    let dominators = Dominators::new(body);
    let mut broken = Vec::new();
    for inst in body.all_insts() {
        let uses = undominated_uses(body, &dominators, inst);
        if !uses.is_empty() {
            broken.push((inst, uses));
        }
    }
    for (inst, uses) in broken {
        demote_to_stack(module, body, inst.into(), &uses);
    }
}

pub(crate) fn undominated_uses(body: &Body, dominators: &Dominators, inst: Inst) -> Vec<Use> {
    body.uses(inst).filter(|&used| !dominators.is_available(body, inst.into(), used)).collect()
}

/// Changes an operand. A phi must have one value for all edges from one block, so those change too.
pub(crate) fn set_use(body: &mut Body, used: Use, value: Value) {
    body.set_operand(used.user, used.index, value);
    let block = body.block_of_use(used);
    if body.op(used.user) == Op::Phi && body.single_successor(block).is_none() {
        let mut entries = phi_uses_from(body, block);
        entries.retain(|entry| entry.user == used.user);
        for entry in entries {
            body.set_operand(entry.user, entry.index, value);
        }
    }
}

/// The operands that hold the values of phis for the edges out of `block`, newest first.
pub(crate) fn phi_uses_from(body: &Body, block: Block) -> Vec<Use> {
    let mentions = body.uses(block).filter(|used| body.op(used.user) == Op::Phi);
    // Each value comes right before its block.
    mentions.map(|Use { user, index }| Use { user, index: index - 1 }).collect()
}
