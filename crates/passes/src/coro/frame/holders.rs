//! Where, in other locals, the address of a local may be by the time of `coro.begin`. Such copies
//! can be found, and so can follow the local into the frame.

use corolit_ir::{Body, CastOp, Inst, Intrinsic, Module, Op, Type, Value};

use super::Flow;

/// A store at an unknown offset is looked for in each pointer-sized cell, up to this many.
const MAX_CELLS: u64 = 64;

/// A place in a local.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cell {
    pub local: Inst,
    pub offset: u64,
    pub ty: Type,
}

/// What happens before `coro.begin` to the addresses that have been stored.
#[derive(Default)]
pub(crate) struct Holders {
    pub cells: Vec<Cell>,
}

impl Holders {
    /// Adds where `store` puts its pointer, and where that is copied to. Returns the loads that
    /// may give the pointer back before `coro.begin`.
    pub fn add(&mut self, module: &Module, body: &Body, flow: &Flow, store: Inst) -> Vec<Inst> {
        let ty = body.type_of(module, body.operand(store, 0));
        let mut next = self.cells.len();
        self.add_cells(module, body, body.operand(store, 1), Some(0), ty);
        let mut loads = Vec::new();
        while let Some(&cell) = self.cells.get(next) {
            for (user, address) in early_readers(body, flow, cell.local) {
                match body.intrinsic(module, user) {
                    Some(Intrinsic::Memcpy | Intrinsic::Memmove) => {
                        let &[to, from, ..] = body.call_args(user) else { continue };
                        let start = place_of(module, body, from).filter(|_| from == address);
                        match start.map(|(_, start)| start.map(|it| cell.offset.checked_sub(it))) {
                            None | Some(Some(None)) => {}
                            Some(shift) => self.add_cells(module, body, to, shift.flatten(), ty),
                        }
                    }
                    _ if matches!(body.op(user), Op::Load(_)) && body.result_type(user) == ty => {
                        loads.push(user)
                    }
                    _ => {}
                }
            }
            next += 1;
        }
        loads
    }

    /// Adds the cell that is `shift` bytes past `address`, or if that is unknown, all of its local.
    fn add_cells(
        &mut self,
        module: &Module,
        body: &Body,
        address: Value,
        shift: Option<u64>,
        ty: Type,
    ) {
        let Some((local, offset)) = place_of(module, body, address) else { return };
        let (size, step) = (body.alloca_size(module, local).unwrap_or(0), module.alloc_size(ty));
        let offsets = match offset.zip(shift) {
            Some((offset, shift)) => vec![offset.saturating_add(shift)],
            None => (0..MAX_CELLS).map(|index| index * step).collect(),
        };
        for offset in offsets.into_iter().filter(|offset| offset.saturating_add(step) <= size) {
            let cell = Cell { local, offset, ty };
            if !self.cells.contains(&cell) {
                self.cells.push(cell);
            }
        }
    }
}

/// The alloca that an address lies in, and how far in if that is a constant.
fn place_of(module: &Module, body: &Body, mut address: Value) -> Option<(Inst, Option<u64>)> {
    let mut offset = Some(0_i64);
    loop {
        let inst = address.as_inst()?;
        match body.op(inst) {
            Op::Alloca(..) => return Some((inst, offset.and_then(|it| it.try_into().ok()))),
            Op::Gep(_) => {
                let step = body.constant_gep_offset(module, inst);
                offset = offset.zip(step).and_then(|(offset, step)| offset.checked_add(step));
            }
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
            _ => return None,
        }
        address = body.operand(inst, 0);
    }
}

/// What uses an address within `local` before `coro.begin`, each with that address.
fn early_readers(body: &Body, flow: &Flow, local: Inst) -> Vec<(Inst, Value)> {
    let (mut pending, mut readers) = (vec![local], Vec::new());
    while let Some(address) = pending.pop() {
        for user in body.users(address).filter(|&user| flow.is_early(body.block_of(user))) {
            match body.op(user) {
                Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                    pending.push(user)
                }
                _ => readers.push((user, address.into())),
            }
        }
    }
    readers
}
