//! Moves a local's uses to its home in the frame, for as long as there is a frame.
//!
//! Before `coro.begin` and after the frame's release the local is on the stack. Its contents are
//! copied at both borders, and pointers into it that cross a border are moved along.

use corolit_ir::{
    Block, Body, Cursor, Dominators, Flags, Inst, Intrinsic, ModRef, Module, Op, Place, Type, Use,
    Value,
};

use super::flow::{Flow, after_suspend, dispatch};
use super::locals::Local;
use super::pointers::Alias;
use super::{OnResume, Walk};
use crate::coro::edit::{before_use, copy_object, end_of, rebase, set_use};
use crate::coro::shape::{Shape, users_of};

pub(super) struct Relocator<'a> {
    pub module: &'a mut Module,
    pub body: &'a mut Body,
    pub shape: &'a Shape,
    pub flow: &'a Flow,
    pub dominators: &'a Dominators,
    /// The block right after `coro.begin`, which every part repeats: it only finds addresses.
    pub addresses: Block,
    /// Where the ramp fills the frame.
    pub prologue: Place,
    pub on_resume: &'a mut OnResume,
}

impl Relocator<'_> {
    fn has_frame(&self, block: Block) -> bool {
        self.dominators.dominates(self.addresses, block)
    }

    fn is_early(&self, inst: Inst) -> bool {
        let block = self.body.block_of(inst);
        !self.has_frame(block) && !self.flow.released[block]
    }

    /// Returns the stand-in for the local's address in the frame.
    pub fn relocate(&mut self, local: &Local) -> Inst {
        let home = self.body.create(Op::Freeze, self.body.type_of(self.module, local.value), &[]);
        self.body.place(home, Place::Before(self.body.terminator(self.addresses)));
        for &marker in local.pointers.starts.iter().chain(&local.pointers.ends) {
            self.body.erase(marker);
        }
        // The handle is made from the promise's address, so that never points to the stack.
        let is_promise =
            self.shape.promise(self.module, self.body).map(Value::from) == Some(local.value);
        let late = if is_promise { Vec::new() } else { self.uses_after_release(local) };
        self.move_in(local, home);
        if !late.is_empty() {
            self.move_out(local, home, &late);
        }
        for record in self.body.records_of(local.value) {
            let mut moved = self.body.record(record).clone();
            moved
                .values
                .iter_mut()
                .filter(|value| **value == local.value)
                .for_each(|value| *value = home.into());
            self.body.set_record(record, moved);
        }
        home
    }

    /// The uses, where the frame may be gone, of pointers that were made while it was there.
    fn uses_after_release(&self, local: &Local) -> Vec<(Use, Alias)> {
        let (body, released) = (&*self.body, &self.flow.released);
        let is_access = |used: &Use| {
            local.pointers.accesses.contains(&used.user)
                || local.pointers.writes.contains(&used.user)
        };
        let mut late = Vec::new();
        for (&pointer, &alias) in &local.pointers.aliases {
            let is_made_late = pointer != local.value
                && pointer.as_inst().is_some_and(|inst| released[body.block_of(inst)]);
            let is_loaded =
                pointer.as_inst().is_some_and(|inst| matches!(body.op(inst), Op::Load(_)));
            if !is_made_late || is_loaded {
                let uses = body.uses(pointer).filter(|used| released[body.block_of(used.user)]);
                let is_alias =
                    |used: &Use| local.pointers.aliases.contains_key(&Value::from(used.user));
                late.extend(
                    uses.filter(|used| is_access(used) || is_alias(used)).map(|used| (used, alias)),
                );
            }
        }
        late
    }

    fn move_in(&mut self, local: &Local, home: Inst) {
        let (copies, size) = ([local.value, home.into()], self.module.alloc_size(local.ty));
        if local.value.as_inst().is_none()
            || local.pointers.writes.iter().any(|&write| self.is_early(write))
        {
            let copy = copy_object(
                self.module,
                self.body,
                self.prologue,
                [home.into(), local.value],
                local.ty,
                local.align,
            );
            self.prologue = Place::After(copy);
        }
        for (&pointer, &alias) in &local.pointers.aliases {
            let uses: Vec<Use> = self
                .body
                .uses(pointer)
                .filter(|&used| self.has_frame(self.body.block_of_use(used)))
                .collect();
            let is_early =
                pointer == local.value || pointer.as_inst().is_some_and(|inst| self.is_early(inst));
            let uses: Vec<Use> = uses
                .into_iter()
                .filter(|used| !self.is_in_prologue(used.user) || pointer != local.value)
                .collect();
            if !is_early || uses.is_empty() {
                continue;
            }
            let moved = if pointer == local.value {
                home.into()
            } else {
                self.move_early_pointer(pointer, alias, copies, size)
            };
            uses.into_iter().for_each(|used| self.body.set_operand(used.user, used.index, moved));
        }
        for &store in &local.pointers.held_by {
            if self.is_early(store) {
                self.move_held_pointer(store, copies, size);
            }
        }
    }

    /// It goes first in the prologue, where it feeds the same move for any other local that the
    /// pointer may point into.
    fn move_early_pointer(
        &mut self,
        pointer: Value,
        alias: Alias,
        copies: [Value; 2],
        size: u64,
    ) -> Value {
        let block = self.body.single_successor(self.addresses).expect("the prologue follows");
        let mut cursor = Cursor::new(self.module, self.body, Place::Start(block));
        let moved = moved_pointer(&mut cursor, pointer, alias, copies, size);
        if self.prologue == Place::Start(block) {
            self.prologue = cursor.place;
        }
        self.body.take_name(moved, pointer);
        moved
    }

    /// The prologue's own code needs the address on the stack. All of it is newer than the analysis.
    fn is_in_prologue(&self, inst: Inst) -> bool {
        matches!(self.prologue, Place::After(last)
            if self.body.block_of(last) == self.body.block_of(inst) && !self.body.comes_before(last, inst))
    }

    /// Updates the other local that `store` put the address in, before that one is itself moved.
    fn move_held_pointer(&mut self, store: Inst, copies: [Value; 2], size: u64) {
        let (holder, ty) = (
            self.body.operand(store, 1),
            self.body.type_of(self.module, self.body.operand(store, 0)),
        );
        let align = self.module.abi_align(ty);
        let mut cursor = Cursor::new(self.module, self.body, self.prologue);
        let held = cursor.load(ty, holder, align, "");
        let held = cursor.emit(Op::Freeze, ty, &[held.into()], "");
        let moved = rebase(&mut cursor, held.into(), copies, Some(size));
        self.prologue = Place::After(cursor.store(moved, holder, align));
    }

    fn move_out(&mut self, local: &Local, home: Inst, late: &[(Use, Alias)]) {
        let (copies, size) = ([home.into(), local.value], self.module.alloc_size(local.ty));
        for &(used, alias) in late {
            let pointer = self.body.operand(used.user, used.index);
            let place = before_use(self.module, self.body, used);
            let moved = match self.has_frame(self.body.block_of_use(used)) {
                _ if pointer == home.into() => local.value,
                true => moved_pointer(
                    &mut Cursor::new(self.module, self.body, place),
                    pointer,
                    alias,
                    copies,
                    size,
                ),
                false => continue,
            };
            set_use(self.body, used, moved);
        }
        let users: Vec<Inst> = late.iter().map(|(used, _)| used.user).collect();
        let body = &*self.body;
        let leads_to_use = Walk::new(body, &users, &[], false, |block, next| {
            next.extend(body.predecessors(block).filter(|_| self.flow.released[block]));
        });
        let mut borders: Vec<Block> = leads_to_use
            .blocks()
            .filter(|&b| !self.flow.released[b] && self.has_frame(b))
            .collect();
        borders.sort_unstable();
        for block in borders {
            for place in self.last_chances(block) {
                copy_object(
                    self.module,
                    self.body,
                    place,
                    [local.value, home.into()],
                    local.ty,
                    local.align,
                );
            }
        }
    }

    /// The last places at which the frame is surely there, on the way out of `block`.
    fn last_chances(&mut self, block: Block) -> Vec<Place> {
        let (module, body, shape) = (&*self.module, &mut *self.body, self.shape);
        let releases =
            [users_of(module, body, shape.id, Intrinsic::CoroFree), shape.ends.clone()].concat();
        if let Some(release) = body.insts(block).find(|inst| releases.contains(inst)) {
            return vec![Place::Before(release)];
        }
        let Some(number) = body
            .single_predecessor(block)
            .and_then(|from| self.flow.suspend_in[from])
            .filter(|_| shape.is_switch())
        else {
            return vec![end_of(module, body, block)];
        };
        let suspend = shape.suspends[number];
        debug_assert_eq!(after_suspend(body, suspend.inst), block);
        let mut places = vec![Place::Before(suspend.save)];
        if [0, 1].iter().any(|&result| {
            dispatch(module, body, suspend.inst, result).is_none_or(|to| self.flow.released[to])
        }) {
            places.push(Place::End(self.on_resume.block(body, number)));
        }
        places
    }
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

/// An address that escaped before `coro.begin` stays the stack's. So until the ramp suspends, both
/// copies are brought in step around whatever may use that address.
pub(super) struct Lent {
    local: Local,
    home: Value,
    borrowers: Vec<Inst>,
}

impl Lent {
    /// `after` is the last instruction of the prologue.
    pub fn new(
        module: &Module,
        body: &Body,
        shape: &Shape,
        local: Local,
        is_promise: bool,
        home: Inst,
        after: Inst,
    ) -> Self {
        let frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
        let saves = shape.suspends.iter().map(|suspend| suspend.save);
        let stops: Vec<Inst> = saves.chain(frees).chain(shape.ends.iter().copied()).collect();
        let running = Walk::forward(body, &[after], &stops);
        // Once the frame's copy has escaped too, either may be the one that changes.
        let mut escapes = local.pointers.escapes.clone();
        // Whoever has the handle has the promise too. The frame's own fields are no such use.
        let is_field = |user| matches!(body.op(user), Op::Gep(ty) if ty != Type::I8);
        escapes.extend(
            body.users(shape.begin())
                .filter(|&user| is_promise && !is_field(user) && !stops.contains(&user)),
        );
        escapes.retain(|&escape| running.contains(body, escape));
        let ambiguous = Walk::forward(body, &escapes, &stops);
        let is_unknown = |pointer: Value| {
            let mut base = body.strip_pointer_casts(module, pointer);
            while let Some(gep) = base.as_inst().filter(|&inst| matches!(body.op(inst), Op::Gep(_)))
            {
                base = body.strip_pointer_casts(module, body.operand(gep, 0));
            }
            let is_known = |inst| inst == shape.begin() || matches!(body.op(inst), Op::Alloca(..));
            module.is_pointer(body.type_of(module, pointer))
                && base.as_inst().is_some_and(|inst| !is_known(inst))
        };
        let may_use_it = |&inst: &Inst| {
            let effects = body.memory_effects(module, inst);
            let is_opaque = body.op(inst).as_call().is_some()
                && body.intrinsic(module, inst).is_none()
                && effects.other != ModRef::empty();
            let is_indirect = effects.arguments != ModRef::empty()
                && body.operands(inst).iter().any(|&operand| is_unknown(operand));
            inst != after
                && running.contains(body, inst)
                && !ambiguous.contains(body, inst)
                && !stops.contains(&inst)
                && !local.pointers.writes.contains(&inst)
                && (is_opaque || is_indirect)
        };
        let borrowers = body.all_insts().filter(may_use_it).collect();
        Self { local, home: home.into(), borrowers }
    }

    pub fn keep_in_step(&self, module: &mut Module, body: &mut Body) {
        let Self { local, home, .. } = self;
        for &inst in &self.borrowers {
            copy_object(
                module,
                body,
                Place::Before(inst),
                [local.value, *home],
                local.ty,
                local.align,
            );
            let place = crate::coro::edit::after_call(body, inst);
            copy_object(module, body, place, [*home, local.value], local.ty, local.align);
        }
    }
}
