//! Where, in other locals, the address of a local may be by the time of `coro.begin`. Such copies
//! can be found, and so can follow the local into the frame.

use corolit_ir::{Body, CastOp, Inst, Intrinsic, Module, Op, Type, Use, Value};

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
    /// The stores into them.
    pub stores: Vec<Inst>,
    /// What is done with them afterwards.
    pub later_users: Vec<Inst>,
    /// Whether others have been told where one of them is.
    pub is_shared: bool,
}

impl Holders {
    /// Adds where `store` puts its pointer, and where that is copied to. Returns the loads that
    /// may give the pointer back before `coro.begin`.
    pub fn add(&mut self, module: &Module, body: &Body, flow: &Flow, store: Inst) -> Vec<Inst> {
        let ty = body.type_of(module, body.operand(store, 0));
        let mut next = self.cells.len();
        self.add_cells(module, body, body.operand(store, 1), Some(0), ty);
        self.stores.extend(place_of(module, body, body.operand(store, 1)).map(|_| store));
        let mut loads = Vec::new();
        while let Some(&cell) = self.cells.get(next) {
            for used in uses_within(body, cell.local) {
                let Use { user, index } = used;
                match (body.op(user), body.intrinsic(module, user)) {
                    (_, Some(marker)) if marker.is_lifetime_marker() => {}
                    _ if !flow.is_early(body.block_of(user)) => self.later_users.push(user),
                    (Op::Load(_), _) if body.result_type(user) == ty => loads.push(user),
                    (Op::Store(_), _) if index == 1 => {}
                    (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove)) if index == 2 => {
                        self.follow_copy(module, body, user, cell)
                    }
                    (_, Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)) => {}
                    (Op::Load(_), _) if !module.is_aggregate(body.result_type(user)) => {}
                    _ => self.is_shared = true,
                }
            }
            next += 1;
        }
        loads
    }

    fn follow_copy(&mut self, module: &Module, body: &Body, copy: Inst, cell: Cell) {
        let &[to, from, ..] = body.call_args(copy) else { return };
        self.is_shared |= place_of(module, body, to).is_none();
        match place_of(module, body, from).and_then(|(_, start)| start) {
            Some(start) if start > cell.offset => {}
            start => self.add_cells(module, body, to, start.map(|it| cell.offset - it), cell.ty),
        }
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

/// The uses of addresses within `local`, but for those that compute another.
fn uses_within(body: &Body, local: Inst) -> Vec<Use> {
    let (mut pending, mut uses) = (vec![local], Vec::new());
    while let Some(address) = pending.pop() {
        for used in body.uses(address) {
            match body.op(used.user) {
                Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {
                    pending.push(used.user)
                }
                _ => uses.push(used),
            }
        }
    }
    uses
}
