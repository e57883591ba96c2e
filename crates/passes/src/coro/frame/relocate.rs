//! Moves a local's uses to its home in the frame, for as long as there is a frame.
//!
//! Before `coro.begin` and after the frame's release the local is on the stack. Its contents are
//! copied at both borders, and pointers into it that cross a border are moved along.

use corolit_ir::{
    Block, Body, Cursor, Flags, Inst, IntPredicate, Intrinsic, Module, Op, Place, Type, Use, Value,
};
use rustc_hash::FxHashSet;

use super::flow::{Flow, after_suspend, dispatch};
use super::holders::Cell;
use super::locals::Local;
use super::pointers::Alias;
use super::{OnResume, Seams, Walk};
use crate::coro::edit::{
    before_use, byte_offset, copy_object, end_of, rebase, set_use, stack_slot,
};
use crate::coro::shape::Shape;

pub(super) struct Relocator<'a> {
    pub module: &'a Module,
    pub shape: &'a Shape,
    pub flow: &'a Flow,
    pub seams: &'a Seams,
    /// Whether even an alloca of the entry block may be given back.
    pub restores_stack: bool,
}

/// The uses of pointers into a local, where the frame may be gone.
#[derive(Default)]
struct LateUses {
    /// Those of pointers that were made while the frame was there, which need the contents.
    of_contents: Vec<(Use, Alias)>,
    /// Those that only compare or return the address.
    of_address: Vec<(Use, Alias)>,
}

impl Relocator<'_> {
    /// Returns a stand-in for each local's address in the frame.
    pub fn relocate_all(
        &self,
        body: &mut Body,
        locals: &[Local],
        on_resume: &mut OnResume,
    ) -> Vec<Inst> {
        let stand_in = |local: &Local| {
            let home = body.create(Op::Freeze, body.type_of(self.module, local.value), &[]);
            body.place(home, Place::Before(body.terminator(self.seams.addresses)));
            home
        };
        let homes: Vec<Inst> = locals.iter().map(stand_in).collect();
        // A pointer may be into several locals, so its uses are found before any local is moved.
        let late = locals.iter().map(|local| self.uses_after_release(body, local));
        let mut order: Vec<_> = locals.iter().zip(&homes).zip(late).collect();
        // A local that holds another's address is moved last, once that address is up to date.
        order.sort_by_key(|((local, _), _)| local.pointers.early_holders.cells.is_empty());
        for ((local, &home), late) in order {
            self.relocate(body, local, home, late, on_resume);
        }
        homes
    }

    fn relocate(
        &self,
        body: &mut Body,
        local: &Local,
        home: Inst,
        late: LateUses,
        on_resume: &mut OnResume,
    ) {
        for &marker in local.pointers.starts.iter().chain(&local.pointers.ends) {
            body.erase(marker);
        }
        self.move_in(body, local, home);
        if !late.of_contents.is_empty() {
            self.move_out(body, local, home, &late.of_contents, on_resume);
        }
        for (used, alias) in late.of_address {
            self.keep_identity(body, local, home, used, alias);
        }
        local.value.as_inst().into_iter().for_each(|alloca| self.keep_alive(body, alloca));
        for record in body.records_of(local.value) {
            let mut moved = body.record(record).clone();
            let mentions = moved.values.iter_mut().filter(|value| **value == local.value);
            mentions.for_each(|value| *value = home.into());
            body.set_record(record, moved);
        }
    }

    fn uses_after_release(&self, body: &Body, local: &Local) -> LateUses {
        let (pointers, flow, mut late) = (&local.pointers, self.flow, LateUses::default());
        let is_made_late =
            |inst| flow.released[body.block_of(inst)] && !matches!(body.op(inst), Op::Load(_));
        for (&pointer, &alias) in &pointers.aliases {
            let is_older = pointer == local.value || !pointer.as_inst().is_some_and(is_made_late);
            for used in body.uses(pointer).filter(|used| flow.released[body.block_of(used.user)]) {
                // The handle is made from the promise's address, so that never points to the stack.
                if only_names(body, used.user) {
                    let is_settled = local.is_promise && flow.has_frame(body.block_of(used.user));
                    late.of_address.extend((!is_settled).then_some((used, alias)));
                } else if is_older && !local.is_promise {
                    late.of_contents.push((used, alias));
                }
            }
        }
        if !late.of_contents.is_empty() {
            let accesses: FxHashSet<_> = pointers.accesses.iter().chain(&pointers.writes).collect();
            late.of_contents.retain(|&(Use { user, .. }, _)| {
                accesses.contains(&user) || pointers.aliases.contains_key(&Value::from(user))
            });
        }
        late
    }

    /// Gives a late use the address that others know the local by: the frame's, if there was one.
    fn keep_identity(&self, body: &mut Body, local: &Local, home: Inst, used: Use, alias: Alias) {
        let (module, pointer) = (self.module, body.operand(used.user, used.index));
        if pointer == home.into() {
            return;
        }
        let mut known = home;
        if !self.flow.has_frame(body.block_of(used.user)) {
            let ty = body.result_type(home);
            let (slot, align) = (stack_slot(module, body, ty, ""), module.abi_align(ty));
            // Without a frame, null stands for the stack, whose slot may be made later than this.
            Cursor::new(module, body, Place::After(slot)).store(module.zero(ty), slot, align);
            Cursor::new(module, body, Place::After(home)).store(home, slot, align);
            let mut cursor = Cursor::new(module, body, Place::Before(used.user));
            let stored = cursor.load(ty, slot, align, "");
            let is_unset = cursor.icmp(IntPredicate::Eq, stored, module.zero(ty), "");
            known = cursor.select(is_unset.into(), local.value, stored.into(), "");
        }
        // A pointer that is surely the local's may also be just past its end.
        let reach = module.alloc_size(local.ty).saturating_add((alias != Alias::Maybe).into());
        let mut cursor = Cursor::new(module, body, Place::Before(used.user));
        let moved = rebase(&mut cursor, pointer, [local.value, known.into()], Some(reach));
        body.set_operand(used.user, used.index, moved);
    }

    fn move_in(&self, body: &mut Body, local: &Local, home: Inst) {
        let (module, prologue) = (self.module, self.seams.prologue);
        let (copies, size) = ([local.value, home.into()], module.alloc_size(local.ty));
        let is_early = |body: &Body, inst| self.flow.is_early(body.block_of(inst));
        let end = Place::Before(body.terminator(prologue));
        if local.is_copied_in(body, self.flow) {
            copy_object(module, body, end, [home.into(), local.value], local.ty, local.align);
        }
        for (&pointer, &alias) in &local.pointers.aliases {
            let is_base = pointer == local.value;
            if !is_base && !pointer.as_inst().is_some_and(|inst| is_early(body, inst)) {
                continue;
            }
            // The prologue's own code needs the local's address on the stack.
            let moves = |&used: &Use| {
                let block = body.block_of_use(used);
                self.flow.has_frame(block) && !(is_base && block == prologue)
            };
            let uses: Vec<Use> = body.uses(pointer).filter(moves).collect();
            if uses.is_empty() {
                continue;
            }
            let mut moved = home.into();
            if !is_base {
                // It goes first, to feed the same move for any other local that it may point into.
                let mut cursor = Cursor::new(module, body, Place::Start(prologue));
                moved = moved_pointer(&mut cursor, pointer, alias, copies, size);
                body.take_name(moved, pointer);
            }
            uses.into_iter().for_each(|used| body.set_operand(used.user, used.index, moved));
        }
        for &cell in &local.pointers.early_holders.cells {
            self.keep_alive(body, cell.local);
            move_held_pointer(&mut Cursor::new(module, body, end), cell, copies, size);
        }
    }

    /// Makes the place of a local on the stack last for the whole ramp, as the copying at the
    /// borders needs.
    fn keep_alive(&self, body: &mut Body, alloca: Inst) {
        let module = self.module;
        let is_marker =
            |&user: &Inst| body.intrinsic(module, user).is_some_and(Intrinsic::is_lifetime_marker);
        for marker in body.users(alloca).filter(is_marker).collect::<Vec<_>>() {
            body.erase(marker);
        }
        if self.restores_stack || body.block_of(alloca) != body.entry() {
            body.place(alloca, Place::Start(body.entry()));
        }
    }

    fn move_out(
        &self,
        body: &mut Body,
        local: &Local,
        home: Inst,
        late: &[(Use, Alias)],
        on_resume: &mut OnResume,
    ) {
        let (module, flow) = (self.module, self.flow);
        let (copies, size) = ([home.into(), local.value], module.alloc_size(local.ty));
        for &(used, alias) in late {
            let pointer = body.operand(used.user, used.index);
            let place = before_use(module, body, used);
            let moved = match flow.has_frame(body.block_of_use(used)) {
                _ if pointer == home.into() => local.value,
                true => {
                    let mut cursor = Cursor::new(module, body, place);
                    moved_pointer(&mut cursor, pointer, alias, copies, size)
                }
                false => continue,
            };
            set_use(body, used, moved);
        }
        let users: Vec<Inst> = late.iter().map(|(used, _)| used.user).collect();
        let leads_to_use = Walk::backward(body, &users, &[], |_, to| flow.released[to]);
        let mut borders: Vec<Block> =
            leads_to_use.blocks().filter(|&b| !flow.released[b] && flow.has_frame(b)).collect();
        borders.sort_unstable();
        let releases = self.shape.releases(module, body);
        for block in borders {
            for place in self.last_chances(body, block, &releases, on_resume) {
                copy_object(module, body, place, [local.value, home.into()], local.ty, local.align);
            }
        }
    }

    /// The last places at which the frame is surely there, on the way out of `block`.
    fn last_chances(
        &self,
        body: &mut Body,
        block: Block,
        releases: &[Inst],
        on_resume: &mut OnResume,
    ) -> Vec<Place> {
        let (module, shape) = (self.module, self.shape);
        if let Some(release) = body.insts(block).find(|inst| releases.contains(inst)) {
            return vec![Place::Before(release)];
        }
        let follows = body.single_predecessor(block).and_then(|from| self.flow.suspend_in[from]);
        let Some(number) = follows.filter(|_| shape.is_switch()) else {
            return vec![end_of(module, body, block)];
        };
        let suspend = shape.suspends[number];
        debug_assert_eq!(after_suspend(body, suspend.inst), block);
        let mut places = vec![Place::Before(suspend.save)];
        if [0, 1].iter().any(|&result| {
            dispatch(module, body, suspend.inst, result).is_none_or(|to| self.flow.released[to])
        }) {
            places.push(Place::End(on_resume.block(body, number)));
        }
        places
    }
}

/// Whether an instruction does nothing with its pointers but compare or return them.
pub(super) fn only_names(body: &Body, mut inst: Inst) -> bool {
    while matches!(body.op(inst), Op::InsertValue(_)) {
        let mut users = body.users(inst);
        let (Some(only), None) = (users.next(), users.next()) else { return false };
        inst = only;
    }
    match body.op(inst) {
        Op::ICmp(_) => body.operands(inst).iter().all(|operand| operand.is_local()),
        op => op == Op::Ret,
    }
}

/// Updates a copy of the address in the place that another local has on the stack.
pub(super) fn move_held_pointer(
    cursor: &mut Cursor<'_>,
    cell: Cell,
    copies: [Value; 2],
    size: u64,
) {
    let (Cell { local, offset, ty }, Op::Alloca(_, align)) = (cell, cursor.body.op(cell.local))
    else {
        return;
    };
    let holder =
        if offset == 0 { local } else { byte_offset(cursor, local.into(), offset as i64, "") };
    let align = align.at_offset(offset);
    let held = cursor.load(ty, holder, align, "");
    let held = cursor.emit(Op::Freeze, ty, &[held.into()], "");
    let moved = rebase(cursor, held.into(), copies, Some(size));
    cursor.store(moved, holder, align);
}

/// `pointer` as it would be if it had been made from the second copy and not the first.
fn moved_pointer(
    cursor: &mut Cursor<'_>,
    pointer: Value,
    alias: Alias,
    copies: [Value; 2],
    size: u64,
) -> Value {
    match alias {
        Alias::At(offset) if cursor.type_of(pointer) == cursor.type_of(copies[1]) => {
            let offset = cursor.module.int(Type::I64, offset.into());
            cursor.gep(Type::I8, Flags::empty(), &[copies[1], offset.into()], "").into()
        }
        Alias::Maybe => rebase(cursor, pointer, copies, Some(size)),
        _ => rebase(cursor, pointer, copies, None),
    }
}
