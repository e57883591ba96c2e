//! Where in memory the address of a local may be by the time of `coro.begin`. A copy that can be
//! found there can follow the local into the frame.
//!
//! ```text
//! store ptr %x, ptr %pair                      ; the cell at %pair + 0
//! call void @llvm.memcpy(ptr %other, ptr %pair, i64 16)   ; and the one at %other + 0
//! %h = call ptr @llvm.coro.begin(..)
//! ```
//!
//! LLVM has no counterpart: such a copy goes on pointing to the ramp's stack.

use corolit_ir::{Align, Body, GlobalKind, Inst, Intrinsic, Module, Op, Type, Value};

use super::regions::Regions;
use crate::analysis::pointer_uses::{Alias, BaseAndOffset, PointerUses, UseKind};

/// A store at an unknown offset is looked for in each pointer-sized cell, up to this many.
const MAX_CELLS: u64 = 64;

/// A place that may hold the address: in another local, or in a global variable.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::coro) struct Cell {
    pub object: Value,
    pub offset: u64,
    pub ty: Type,
    pub align: Align,
}

#[derive(Default)]
pub(in crate::coro) struct StoredPointers {
    pub cells: Vec<Cell>,
    /// The stores into the cells.
    pub stores: Vec<Inst>,
    /// What is done with the cells once there is a frame.
    pub later_users: Vec<Inst>,
    /// Whether a callee may know where one of the cells is.
    pub is_visible_to_callees: bool,
}

/// An object whose size is known, and a place in it.
struct Location {
    object: Value,
    size: u64,
    align: Align,
    offset: Option<u64>,
}

impl Location {
    fn of(module: &Module, body: &Body, address: Value) -> Option<Self> {
        let address = BaseAndOffset::of(module, body, address);
        let offset = address.offset.and_then(|offset| u64::try_from(offset).ok());
        let (size, align) = match address.base {
            Value::Inst(alloca) => {
                let Op::Alloca(_, align) = body.op(alloca) else { return None };
                (body.alloca_size(module, alloca)?, align)
            }
            base => {
                let global = &module[module.as_global(base)?];
                let is_plain =
                    matches!(global.kind, GlobalKind::Variable(_)) && global.thread_local.is_none();
                if !is_plain || !module.is_sized(global.ty) {
                    return None;
                }
                (module.alloc_size(global.ty), global.align.unwrap_or(module.abi_align(global.ty)))
            }
        };
        Some(Self { object: address.base, size, align, offset })
    }
}

impl StoredPointers {
    /// Adds where `store` puts its pointer, and where that is copied to. Returns the loads that may
    /// give the pointer back before `coro.begin`.
    pub(super) fn add(
        &mut self,
        module: &Module,
        body: &Body,
        regions: &Regions,
        store: Inst,
    ) -> Vec<Inst> {
        let &[pointer, address] = body.operands(store) else { return Vec::new() };
        let ty = body.type_of(module, pointer);
        let Some(location) = Location::of(module, body, address) else { return Vec::new() };
        if !location.object.is_local()
            && !is_worth_following(module, body, regions, store, &location)
        {
            return Vec::new();
        }
        let mut next = self.cells.len();
        self.add_cells(module, &location, Some(0), ty);
        self.stores.push(store);
        let mut loads = Vec::new();
        while let Some(&cell) = self.cells.get(next) {
            self.is_visible_to_callees |= !cell.object.is_local();
            for access in accesses_of(module, body, cell.object) {
                let user = access.user;
                let is_copy = matches!(
                    body.intrinsic(module, user),
                    Some(Intrinsic::Memcpy | Intrinsic::Memmove)
                );
                match (access.kind, body.op(user)) {
                    (UseKind::LifetimeStart | UseKind::LifetimeEnd, _) => {}
                    _ if !regions.is_early(body.block_of(user)) => self.later_users.push(user),
                    _ if !access.is_sure => self.is_visible_to_callees = true,
                    (_, Op::Load(_)) if body.result_type(user) == ty => loads.push(user),
                    (_, Op::Load(_)) if !module.is_aggregate(body.result_type(user)) => {}
                    (UseKind::Read, _) if is_copy => self.follow_copy(module, body, user, cell),
                    (UseKind::Overwrite(_), _) | (UseKind::Modify, Op::Store(_)) => {}
                    (UseKind::Modify, _) if body.intrinsic(module, user).is_some() => {}
                    _ => self.is_visible_to_callees = true,
                }
            }
            next += 1;
        }
        loads
    }

    fn follow_copy(&mut self, module: &Module, body: &Body, copy: Inst, cell: Cell) {
        let &[to, from, ..] = body.call_args(copy) else { return };
        let target = Location::of(module, body, to).filter(|target| target.object.is_local());
        let Some(target) = target else {
            self.is_visible_to_callees = true;
            return;
        };
        match Location::of(module, body, from).and_then(|source| source.offset) {
            Some(start) if start > cell.offset => {}
            Some(start) => self.add_cells(module, &target, Some(cell.offset - start), cell.ty),
            None => self.add_cells(module, &target, None, cell.ty),
        }
    }

    /// Adds the cell that is `shift` bytes past `location`, or if that is unknown, all of its object.
    fn add_cells(&mut self, module: &Module, location: &Location, shift: Option<u64>, ty: Type) {
        let step = module.alloc_size(ty);
        let offsets = match location.offset.zip(shift) {
            Some((offset, shift)) => vec![offset.saturating_add(shift)],
            None => (0..MAX_CELLS).map(|index| index * step).collect(),
        };
        for offset in offsets {
            let cell = Cell {
                object: location.object,
                offset,
                ty,
                align: location.align.at_offset(offset),
            };
            if offset.saturating_add(step) <= location.size && !self.cells.contains(&cell) {
                self.cells.push(cell);
            }
        }
    }
}

/// A copy in a global is followed only if the coroutine itself reads that global later. What others
/// do with it, the IR leaves undefined.
fn is_worth_following(
    module: &Module,
    body: &Body,
    regions: &Regions,
    store: Inst,
    location: &Location,
) -> bool {
    let is_plain = matches!(body.op(store), Op::Store(access) if access.ordering.is_none())
        && body.flags(store).is_empty();
    let is_later_read = |access: Access| {
        access.kind == UseKind::Read && !regions.is_early(body.block_of(access.user))
    };
    is_plain
        && location.offset.is_some()
        && accesses_of(module, body, location.object).into_iter().any(is_later_read)
}

struct Access {
    user: Inst,
    kind: UseKind,
    /// Whether it is surely of this object.
    is_sure: bool,
}

/// What the body does with an alloca. Of a global, which has no list of uses, it finds the loads.
fn accesses_of(module: &Module, body: &Body, object: Value) -> Vec<Access> {
    if object.is_local() {
        let uses = PointerUses::of(module, body, object).uses.into_iter();
        let is_sure = |alias| alias != Alias::Maybe;
        return uses
            .map(|it| Access { user: it.operand.user, kind: it.kind, is_sure: is_sure(it.alias) })
            .collect();
    }
    let reads_object = |&inst: &Inst| match (body.op(inst), body.operands(inst)) {
        (Op::Load(_), &[address]) => BaseAndOffset::of(module, body, address).base == object,
        _ => false,
    };
    let loads = body.all_insts().filter(reads_object);
    loads.map(|user| Access { user, kind: UseKind::Read, is_sure: true }).collect()
}
