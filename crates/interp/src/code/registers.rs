//! Gives each value of a function its register.
//!
//! A value whose one use follows in its own block gives its register back there. Most of what a
//! front end writes is like that, so activations stay small, and so do suspended coroutines.

use std::ops::{Index, IndexMut};

use corolit_ir::{Body, IdMap, Inst, Op, Value};

use crate::value::Val;

/// The default one takes the results that nothing uses.
#[derive(Clone, Copy, Default)]
pub struct Register(u32);

impl Register {
    pub fn of_argument(index: usize) -> Self {
        Self(index as u32 + 1)
    }
}

impl Index<Register> for Vec<Val> {
    type Output = Val;

    #[inline]
    fn index(&self, register: Register) -> &Val {
        &self[register.0 as usize]
    }
}

impl IndexMut<Register> for Vec<Val> {
    #[inline]
    fn index_mut(&mut self, register: Register) -> &mut Val {
        &mut self[register.0 as usize]
    }
}

/// The register of each instruction, and how many registers there are.
pub fn assign(body: &Body) -> (IdMap<Inst, Register>, usize) {
    let (mut assigned, mut is_brief) = (IdMap::<Inst, Register>::default(), IdMap::default());
    let (mut count, mut free) = (body.args().len() as u32 + 1, Vec::new());
    for inst in body.all_insts() {
        for operand in body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            if is_brief[operand] {
                free.push(assigned[operand]);
            }
        }
        let mut users = body.users(inst);
        let Some(user) = users.next() else { continue };
        // The machine sets a phi on an edge, and may renew an alloca when a coroutine is resumed.
        is_brief[inst] = users.next().is_none()
            && body.block_of(user) == body.block_of(inst)
            && body.op(user) != Op::Phi
            && !matches!(body.op(inst), Op::Phi | Op::Alloca(..));
        assigned[inst] = is_brief[inst].then(|| free.pop()).flatten().unwrap_or_else(|| {
            count += 1;
            Register(count - 1)
        });
    }
    (assigned, count as usize)
}

pub fn of_value(assigned: &IdMap<Inst, Register>, value: Value) -> Option<Register> {
    match value {
        Value::Inst(inst) => Some(assigned[inst]),
        Value::Arg(index) => Some(Register::of_argument(index as usize)),
        _ => None,
    }
}
