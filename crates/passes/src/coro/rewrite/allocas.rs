//! Moves a local's uses to its field, for as long as there is a frame. LLVM does this in
//! `insertSpills`, for aliases at constant offsets only, and does not move anything back.
//!
//! Before `coro.begin` and after the frame's release the local is on the stack. Its contents are
//! copied at both borders, and pointers into it that cross a border are rebased:
//!
//! ```text
//! %p = getelementptr i8, ptr %x, i64 4      %h = call ptr @llvm.coro.begin(..)
//! store i32 1, ptr %p                       %x.field = getelementptr i8, ptr %h, i64 16
//! %h = call ptr @llvm.coro.begin(..)   =>   %p = getelementptr i8, ptr %x.field, i64 4
//! store i32 2, ptr %p                       ; copy %x to %x.field
//! ...                                       store i32 2, ptr %p
//! call ptr @llvm.coro.free(..)              ...
//! load i64, ptr %x                          ; copy %x.field to %x
//!                                           call ptr @llvm.coro.free(..)
//!                                           load i64, ptr %x
//! ```
//!
//! A rebased pointer is a new value, which may itself cross a suspend. So this comes before spills
//! are found and the frame is laid out, and `%x.field` is a placeholder until then.

use corolit_ir::{
    Block, Body, Cursor, Flags, Inst, IntPredicate, Intrinsic, Module, Op, Place, Type, Use, Value,
};
use rustc_hash::FxHashSet;

use super::resume_blocks::ResumeBlocks;
use crate::analysis::pointer_uses::Alias;
use crate::analysis::reachability::Walk;
use crate::coro::analysis::allocas::{FrameLocal, is_returned};
use crate::coro::analysis::regions::Regions;
use crate::coro::analysis::stored_pointers::Cell;
use crate::coro::analysis::{Cfg, CfgAnalyses};
use crate::coro::prepare::SpillBlocks;
use crate::coro::shape::Shape;
use crate::intrinsics::{LifetimeMarker, SuspendResult, View, calls_of};
use crate::utils::addresses::{Move, byte_offset};
use crate::utils::demote::{StackSlot, set_use};
use crate::utils::insertion::{before_use, end_of};

pub(in crate::coro) struct Relocator<'a> {
    pub module: &'a Module,
    pub shape: &'a Shape,
    pub cfg: &'a CfgAnalyses,
    pub blocks: &'a SpillBlocks,
}

/// A use of a pointer into a local, where the frame may be gone.
#[derive(Clone, Copy)]
struct LateUse {
    operand: Use,
    alias: Alias,
}

#[derive(Default)]
struct LateUses {
    /// Those that need the contents.
    of_contents: Vec<LateUse>,
    /// Those that only compare or return the address.
    of_address: Vec<LateUse>,
}

/// One local and the placeholder for the address of its field.
#[derive(Clone, Copy)]
struct Relocation<'a> {
    local: &'a FrameLocal,
    field: Inst,
    /// Whether the local stays in the frame in the blocks that are bound to free that. It cannot once
    /// it has gone to the stack on the way there.
    stays_until_free: bool,
}

impl Relocation<'_> {
    /// Whether the local is back on the stack in a block.
    fn has_left(self, regions: &Regions, block: Block) -> bool {
        regions.is_released(block) && !(self.stays_until_free && regions.is_bound_to_free(block))
    }

    fn into_frame(self) -> Move {
        Move { from: self.local.value, to: self.field.into() }
    }

    fn onto_stack(self) -> Move {
        Move { from: self.field.into(), to: self.local.value }
    }
}

impl Relocator<'_> {
    /// Returns the placeholder for each local.
    pub fn relocate(
        &self,
        body: &mut Body,
        locals: &[FrameLocal],
        on_resume: &mut ResumeBlocks,
    ) -> (Vec<Inst>, Cfg) {
        let module = self.module;
        let mut fields = Vec::new();
        let mut work = Vec::new();
        for local in locals {
            let ty = body.type_of(module, local.value);
            let field = body.create(Op::Freeze, ty, &[module.poison(ty).into()]);
            body.place(field, Place::Before(body.terminator(self.blocks.addresses)));
            fields.push(field);
            // A pointer may be into several locals, so its uses are found before any is moved.
            let mut users = local.uses.aliases.keys().flat_map(|&alias| body.users(alias));
            let stays_until_free =
                !users.any(|it| self.cfg.regions.is_released_before_free(body.block_of(it)));
            let relocation = Relocation { local, field, stays_until_free };
            work.push((relocation, self.late_uses(body, relocation)));
        }
        // A local whose address is stored in another goes first, so that the other is copied to the
        // frame with the new address in it.
        work.sort_by_key(|(relocation, _)| relocation.local.uses.stored_early.cells.is_empty());

        let restores_stack =
            !locals.is_empty() && !calls_of(module, body, Intrinsic::StackRestore).is_empty();
        let mut cfg = Cfg::Preserved;
        for (relocation, late) in work {
            self.move_in(body, relocation);
            if !late.of_contents.is_empty() {
                self.move_out(body, relocation, &late.of_contents, on_resume);
                cfg = Cfg::Changed;
            }
            for used in late.of_address {
                self.keep_identity(body, relocation, used);
            }
            self.follow_hidden_uses(body, relocation);
            // The copying at the borders needs these places on the stack for the whole ramp.
            for alloca in stack_places(relocation.local) {
                if restores_stack || body.block_of(alloca) != body.entry() {
                    body.place(alloca, Place::Start(body.entry()));
                }
            }
            move_records(body, relocation.into_frame());
        }
        (fields, cfg)
    }

    fn late_uses(&self, body: &Body, relocation: Relocation<'_>) -> LateUses {
        let (regions, local) = (&self.cfg.regions, relocation.local);
        let is_late = |inst| relocation.has_left(regions, body.block_of(inst));
        let mut late = LateUses::default();
        for (&pointer, &alias) in &local.uses.aliases {
            // One that is computed late follows the pointer that it is computed from.
            let is_computed_late = pointer != local.value
                && pointer
                    .as_inst()
                    .is_some_and(|it| is_late(it) && !matches!(body.op(it), Op::Load(_)));
            for operand in body.uses(pointer).filter(|used| is_late(used.user)) {
                let used = LateUse { operand, alias };
                // The promise never goes back to the stack, as the handle is made from its address.
                if !needs_only_the_address(body, operand.user) {
                    if !is_computed_late && !local.is_promise() {
                        late.of_contents.push(used);
                    }
                } else if !local.is_promise()
                    || !regions.is_after_begin(body.block_of(operand.user))
                {
                    late.of_address.push(used);
                }
            }
        }
        if !late.of_contents.is_empty() {
            let accesses: FxHashSet<&Inst> =
                local.uses.reads.iter().chain(&local.uses.writes).collect();
            late.of_contents.retain(|used| {
                let user = used.operand.user;
                accesses.contains(&user) || local.uses.aliases.contains_key(&Value::from(user))
            });
        }
        late
    }

    fn move_in(&self, body: &mut Body, relocation: Relocation<'_>) {
        let Self { module, cfg, .. } = *self;
        let (local, prologue) = (relocation.local, self.blocks.prologue);
        let size = module.alloc_size(local.ty);
        let end = Place::Before(body.terminator(prologue));
        if local.is_written_early {
            relocation.into_frame().copy(module, body, end, local.ty, local.align);
        }
        for (&pointer, &alias) in &local.uses.aliases {
            let is_base = pointer == local.value;
            if !is_base
                && !pointer.as_inst().is_some_and(|it| cfg.regions.is_early(body.block_of(it)))
            {
                continue;
            }
            let moves = |&used: &Use| {
                let block = body.block_of_use(used);
                // The prologue copies from the stack, and a marker can only be for an alloca.
                cfg.regions.is_after_begin(block)
                    && !(is_base && block == prologue)
                    && LifetimeMarker::of(module, body, used.user).is_none()
            };
            let uses: Vec<Use> = body.uses(pointer).filter(moves).collect();
            if uses.is_empty() {
                continue;
            }
            let mut moved = relocation.field.into();
            if !is_base {
                // It goes first, so that the rebasing for another local takes it as its input.
                let mut cursor = Cursor::new(module, body, Place::Start(prologue));
                moved = rebase_alias(&mut cursor, pointer, alias, relocation.into_frame(), size);
                body.take_name(moved, pointer);
            }
            for used in uses {
                body.set_operand(used.user, used.index, moved);
            }
        }
        for &cell in &local.uses.stored_early.cells {
            rebase_cell(&mut Cursor::new(module, body, end), cell, relocation.into_frame(), size);
        }
    }

    fn move_out(
        &self,
        body: &mut Body,
        relocation: Relocation<'_>,
        uses: &[LateUse],
        on_resume: &mut ResumeBlocks,
    ) {
        let (module, regions, local) = (self.module, &self.cfg.regions, relocation.local);
        let users: Vec<Inst> = uses.iter().map(|used| used.operand.user).collect();
        let is_late = |_, to| relocation.has_left(regions, to);
        let leads_to_use = Walk::backward(body).along(&is_late).from(&users);
        let is_border =
            |&block: &Block| regions.is_after_begin(block) && !relocation.has_left(regions, block);
        let mut borders: Vec<Block> = leads_to_use.blocks().filter(is_border).collect();
        borders.sort_unstable();

        for &LateUse { operand, alias } in uses {
            let pointer = body.operand(operand.user, operand.index);
            if pointer == relocation.field.into() {
                set_use(body, operand, local.value);
            } else if regions.is_after_begin(body.block_of_use(operand)) {
                let place = before_use(module, body, operand);
                let mut cursor = Cursor::new(module, body, place);
                let size = module.alloc_size(local.ty);
                let moved =
                    rebase_alias(&mut cursor, pointer, alias, relocation.onto_stack(), size);
                set_use(body, operand, moved);
            }
        }
        for block in borders {
            for place in self.last_places_with_frame(body, block, on_resume) {
                relocation.onto_stack().copy(module, body, place, local.ty, local.align);
            }
        }
    }

    /// The last places at which the frame is surely there, on the way out of `block`.
    fn last_places_with_frame(
        &self,
        body: &mut Body,
        block: Block,
        on_resume: &mut ResumeBlocks,
    ) -> Vec<Place> {
        let Self { module, shape, cfg, .. } = *self;
        // A release ends its block.
        if let Some(last) = body.previous(body.terminator(block))
            && (shape.frees.contains(&last) || shape.ends.iter().any(|end| end.0 == last))
        {
            return vec![Place::Before(last)];
        }
        let number = body.single_predecessor(block).and_then(|from| cfg.crossing.suspend_in(from));
        let has_result = |&number: &usize| {
            body.intrinsic(module, shape.suspends[number].inst) == Some(Intrinsic::CoroSuspend)
        };
        let Some(number) = number.filter(has_result) else {
            return vec![end_of(module, body, block)];
        };
        // The block branches on the suspend's result, and so also runs on the way to the caller.
        let suspend = shape.suspends[number];
        let mut places = vec![Place::Before(suspend.save)];
        let loses_frame = |result| {
            suspend
                .target(module, body, result)
                .is_none_or(|target| cfg.regions.is_released(target))
        };
        if loses_frame(SuspendResult::Resumed) || loses_frame(SuspendResult::Destroyed) {
            places.push(on_resume.place(body, number));
        }
        places
    }

    /// Copies the local out before the frame is freed, for the uses of an escaped address after that.
    fn follow_hidden_uses(&self, body: &mut Body, relocation: Relocation<'_>) {
        let (module, local) = (self.module, relocation.local);
        if local.hidden_uses_after_free.is_empty() {
            return;
        }
        let freed_at = FieldAddress::new(module, body, relocation);
        // Each part has a slot of its own to clear.
        freed_at.clear(module, body, Place::After(relocation.field));
        for free in self.shape.deallocations(module, body) {
            if self.cfg.regions.is_after_begin(body.block_of(free)) {
                relocation.onto_stack().copy(
                    module,
                    body,
                    Place::Before(free),
                    local.ty,
                    local.align,
                );
                freed_at.set(module, body, Place::Before(free));
            }
        }
        for &Use { user, index } in &local.hidden_uses_after_free {
            let from = freed_at.get(module, body, Place::Before(user)).into();
            let pointer = body.operand(user, index);
            let mut cursor = Cursor::new(module, body, Place::Before(user));
            let moved = Move { from, to: local.value }.rebase_if_within(
                &mut cursor,
                pointer,
                module.alloc_size(local.ty),
            );
            body.set_operand(user, index, moved);
        }
    }

    /// Gives a late use the address that others know the local by: the field's, if there was a frame.
    fn keep_identity(&self, body: &mut Body, relocation: Relocation<'_>, used: LateUse) {
        let (module, Relocation { local, field, .. }) = (self.module, relocation);
        let Use { user, index } = used.operand;
        let pointer = body.operand(user, index);
        if pointer == field.into() {
            return;
        }
        let mut known = field;
        if !self.cfg.regions.is_after_begin(body.block_of(user)) {
            let slot = FieldAddress::new(module, body, relocation);
            slot.set(module, body, Place::After(field));
            known = slot.get(module, body, Place::Before(user));
        }
        // A pointer that is surely the local's may also be just past its end.
        let reach = module.alloc_size(local.ty).saturating_add((used.alias != Alias::Maybe).into());
        let mut cursor = Cursor::new(module, body, Place::Before(user));
        let moved = Move { from: local.value, to: known.into() }.rebase_if_within(
            &mut cursor,
            pointer,
            reach,
        );
        body.set_operand(user, index, moved);
    }
}

/// A slot that holds the address of a local's field on some paths. On the others it reads as the
/// local's address on the stack, so that rebasing from one to the other changes nothing.
struct FieldAddress {
    slot: StackSlot,
    field: Inst,
    stack: Value,
}

impl FieldAddress {
    fn new(module: &Module, body: &mut Body, relocation: Relocation<'_>) -> Self {
        let slot = StackSlot::new(module, body, body.result_type(relocation.field), "");
        let new = Self { slot, field: relocation.field, stack: relocation.local.value };
        new.clear(module, body, Place::After(slot.alloca));
        new
    }

    /// Null stands for the address on the stack, whose alloca may come after the slot's.
    fn clear(&self, module: &Module, body: &mut Body, place: Place) {
        let null = module.zero(body.result_type(self.field));
        self.slot.store(module, body, place, null.into());
    }

    fn set(&self, module: &Module, body: &mut Body, place: Place) {
        self.slot.store(module, body, place, self.field.into());
    }

    fn get(&self, module: &Module, body: &mut Body, place: Place) -> Inst {
        let stored = self.slot.load(module, body, place);
        let mut cursor = Cursor::new(module, body, Place::After(stored));
        let is_clear =
            cursor.icmp(IntPredicate::Eq, stored, module.zero(cursor.type_of(stored)), "");
        cursor.select(is_clear.into(), self.stack, stored.into(), "")
    }
}

/// Deletes the lifetime markers of what [`Relocator::relocate`] has moved or needs for the whole
/// ramp. They are left until the lives of the fields have been read from them.
pub(in crate::coro) fn erase_markers(module: &Module, body: &mut Body, locals: &[FrameLocal]) {
    for local in locals {
        let users = stack_places(local).flat_map(|alloca| body.users(alloca));
        let mut markers: Vec<Inst> =
            users.filter(|&it| LifetimeMarker::of(module, body, it).is_some()).collect();
        markers.extend(&local.uses.markers);
        for marker in markers {
            if body.contains(marker) {
                body.erase(marker);
            }
        }
    }
}

/// The local's own alloca, and those in which its address is stored before `coro.begin`.
fn stack_places(local: &FrameLocal) -> impl Iterator<Item = Inst> {
    let cells = local.uses.stored_early.cells.iter().map(|cell| cell.object);
    cells.chain([local.value]).filter_map(Value::as_inst)
}

fn move_records(body: &mut Body, Move { from, to }: Move) {
    for id in body.records_of(from) {
        let mut record = body.record(id).clone();
        for value in record.values.iter_mut().filter(|value| **value == from) {
            *value = to;
        }
        body.set_record(id, record);
    }
}

/// Whether an instruction does nothing with its pointers but compare them to others, or return them.
fn needs_only_the_address(body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::ICmp(_) => body.operands(inst).iter().all(|operand| operand.is_local()),
        _ => is_returned(body, inst),
    }
}

/// Rebases what a cell holds, if that points into the object of `size` bytes that has moved.
pub(super) fn rebase_cell(cursor: &mut Cursor<'_>, cell: Cell, moved: Move, size: u64) {
    let address = match cell.offset {
        0 => cell.object,
        offset => byte_offset(cursor, cell.object, offset as i64, "").into(),
    };
    let held = cursor.load(cell.ty, address, cell.align, "");
    // The cell may never have been written.
    let held = cursor.emit(Op::Freeze, cell.ty, &[held.into()], "");
    let rebased = moved.rebase_if_within(cursor, held.into(), size);
    cursor.store(rebased, address, cell.align);
}

/// `pointer` as it would be if it had been made from the object's new address.
fn rebase_alias(
    cursor: &mut Cursor<'_>,
    pointer: Value,
    alias: Alias,
    moved: Move,
    size: u64,
) -> Value {
    match alias {
        Alias::At(offset) if cursor.type_of(pointer) == cursor.type_of(moved.to) => {
            let offset = cursor.module.int(Type::I64, offset.into());
            cursor.gep(Type::I8, Flags::empty(), &[moved.to, offset.into()], "").into()
        }
        Alias::Maybe => moved.rebase_if_within(cursor, pointer, size),
        _ => moved.rebase(cursor, pointer),
    }
}
