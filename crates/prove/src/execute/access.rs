//! Plain accesses to memory that a side has to itself. They are silent: they only move terms about.

use corolit_ir::{Attr, AttrKind, Flags, Intrinsic, ModRef, Op, Type};

use super::{Effect, EffectKind, Operand, Step, Stop};
use crate::frame::alignment_at;
use crate::function::{Function, MAX_LOCAL_SIZE, Register, Side};
use crate::memory::{Address, Object, Piece, Pieces, Span, decode};
use crate::obstacle::{Result, stuck, stuck_on};
use crate::prover::Prover;
use crate::state::State;
use crate::term::{Node, Operator, Origin, Term};
use crate::walk::Path;

impl<'m> Prover<'m> {
    fn private_address(&self, state: &State, side: Side, pointer: Term) -> Option<Address> {
        if side == Side::Result {
            return self.own_address(pointer);
        }
        let address = self.terms.as_address(pointer)?;
        if matches!(address.object, Object::Local(_)) {
            Some(address)
        } else {
            self.in_promise(state, address)
        }
    }

    pub(super) fn is_invalid_pointer(&self, function: &Function, pointer: Term) -> bool {
        match self.terms.normal_node(pointer) {
            Node::Null(_) => {
                !function.module.function_has(function.global, AttrKind::NullPointerIsValid)
            }
            node => *node == Node::Undefined,
        }
    }

    pub(super) fn access(&mut self, path: &mut Path<'m>, side: Side) -> Result<Step> {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let (module, body) = (function.module, function.body);
        let (access, pointer, ty) = match body.op(at) {
            Op::Store(access) => (access, 1, body.type_of(module, body.operand(at, 0))),
            Op::Load(access) => (access, 0, body.result_type(at)),
            _ => unreachable!("an access is a load or a store"),
        };
        let pointer = self.operand(&path.state, side, pointer);
        let is_volatile = body.flags(at).contains(Flags::VOLATILE);
        let is_store = matches!(body.op(at), Op::Store(_));
        if is_store && !is_volatile && self.is_invalid_pointer(&function, pointer) {
            return Ok(Step::Stops(Stop::Undefined));
        }
        let is_plain = !is_volatile && access.ordering.is_none() && !module.is_scalable(ty);
        if is_plain
            && side == Side::Result
            && ty == Type::PTR
            && let Some(step) = self.repair_cell(&mut path.state, pointer, access.align.bytes())
        {
            return Ok(step);
        }
        let Some(address) = self.private_address(&path.state, side, pointer).filter(|_| is_plain)
        else {
            return self.effect(&path.state, side).map(Step::from);
        };
        let (name, len, align) =
            (self.vocabulary.type_name(side, ty), module.store_size(ty), access.align.bytes());
        if !is_store {
            let pieces = self.read(path, side, address.span(len), align)?;
            return Ok(Step::Gives(decode(&mut self.terms, name, &pieces)));
        }
        let value = self.operand(&path.state, side, 0);
        if side == Side::Source {
            self.note_stored(&mut path.state, value);
        }
        let bytes = match value {
            Term::UNDEFINED => Term::UNDEFINED,
            value => self
                .terms
                .apply(Operator::Encode(name, self.vocabulary.padding(side, ty)), &[value]),
        };
        self.write(path, side, address, &[Piece { len, bytes }], align).map(|()| Step::DONE)
    }

    /// A `memcpy`, a `memmove` or a `memset`, if its destination is private.
    pub(super) fn transfer_bytes(
        &mut self,
        path: &mut Path<'m>,
        side: Side,
        args: &[Term],
    ) -> Result<Option<Step>> {
        let (function, at) = (path.state[side].running(), path.state[side].at);
        let &[to, from, len, is_volatile] = args else { return Ok(None) };
        let len = self
            .terms
            .as_int(len)
            .and_then(|len| u64::try_from(len).ok())
            .filter(|&len| len < MAX_LOCAL_SIZE);
        let to = self.private_address(&path.state, side, to);
        let (Some(to), Some(len), Some(0)) = (to, len, self.terms.as_int(is_volatile)) else {
            return Ok(None);
        };
        let align =
            |index| match function.body.arg_attr(function.module, at, index, AttrKind::Align) {
                Some(Attr::Int(_, align)) => align,
                _ => 1,
            };
        let pieces = if function.intrinsic(at) == Some(Intrinsic::Memset) {
            Pieces::from_slice(&[Piece {
                len,
                bytes: self.opaque(format!("{len} bytes of"), &[from]),
            }])
        } else {
            let Some(from) = self.private_address(&path.state, side, from) else {
                let mut effect = self.effect(&path.state, side)?;
                effect.operands[1] = Operand::inspected(Term::UNDEFINED, None);
                effect.fills = Some(to.span(len));
                self.prepare(path, side, to.span(len), align(0), ModRef::WRITE)?;
                return Ok(Some(effect.into()));
            };
            let overlaps = from != to && self.may_overlap(from.span(len), to.span(len));
            if overlaps && function.intrinsic(at) == Some(Intrinsic::Memcpy) {
                return Ok(Some(Step::Stops(Stop::Undefined)));
            }
            self.read(path, side, from.span(len), align(1))?
        };
        self.write(path, side, to, &pieces, align(0)).map(|()| Some(Step::DONE))
    }

    /// Writes what an effect has read from outside to where each side wants it.
    pub fn fill(
        &mut self,
        path: &mut Path<'m>,
        source: &Effect,
        result: &Effect,
        bytes: Term,
    ) -> Result {
        match (source.fills, result.fills) {
            (Some(own), Some(other)) => {
                let pieces = [Piece { len: own.len, bytes }];
                self.write(path, Side::Source, own.start, &pieces, 1)?;
                self.write(path, Side::Result, other.start, &pieces, 1)
            }
            (None, None) => Ok(()),
            _ => stuck("the two copy to different places"),
        }
    }

    fn read(&mut self, path: &mut Path<'m>, side: Side, span: Span, align: u64) -> Result<Pieces> {
        self.prepare(path, side, span, align, ModRef::READ)?;
        Ok(path.state[side].memory.read(&mut self.terms, span))
    }

    fn write(
        &mut self,
        path: &mut Path<'m>,
        side: Side,
        at: Address,
        pieces: &[Piece],
        align: u64,
    ) -> Result {
        let span = at.span(pieces.iter().map(|piece| piece.len).sum());
        self.prepare(path, side, span, align, ModRef::WRITE)?;
        match side {
            Side::Source => path.state.source.memory.write(&mut self.terms, at, pieces),
            Side::Result => self.write_result(&mut path.state, at, pieces),
        }
        Ok(())
    }

    fn prepare(
        &mut self,
        path: &mut Path<'m>,
        side: Side,
        span: Span,
        align: u64,
        access: ModRef,
    ) -> Result {
        let (Side::Source, Object::Local(local)) = (side, span.start.object) else {
            return self.touch(&mut path.state, span, align, access);
        };
        if span.start.offset < 0 || span.end() > self.span_of(local).end() {
            return stuck_on(local, "the source goes out of its bounds");
        }
        if align > alignment_at(self.extent(local).align, span.start.offset) {
            self.overaligned_accesses.insert((span.start.offset, span.len, align));
        }
        self.unsettle(&mut path.state, local);
        path.state.result.witnesses.retain(|_, witnesses| !witnesses.contains(&local));
        if path.suspension.is_none() {
            self.note_frame_is_needed(&mut path.state);
        }
        if access == ModRef::WRITE {
            self.note_write(&path.state, local);
        }
        Ok(())
    }

    pub(super) fn mark_lifetime(
        &mut self,
        state: &mut State,
        side: Side,
        marker: Intrinsic,
        args: &[Term],
    ) -> Result<Step> {
        let Some(&pointer) = args.last() else { return Ok(Step::DONE) };
        let is_start = marker == Intrinsic::LifetimeStart;
        match self.terms.as_address(pointer) {
            // The promise is part of the frame, whatever its markers say.
            Some(Address { object: Object::Local(local), .. }) if self.is_promise(local) => {
                state.source.set_alive(local, true);
            }
            Some(Address { object: Object::Local(local), offset: 0 }) => {
                self.restart_local(state, local, is_start);
            }
            Some(Address { object: Object::Slot(slot), offset: 0 }) => {
                self.clear_slot(state, slot);
                state.result.set_alive(slot, is_start);
            }
            // On anything but a local, a marker only makes the bytes that it counts undefined.
            Some(address)
                if side == Side::Result
                    && address.is_in_frame()
                    && let Some(len) = self.terms.as_int(args[0]) =>
            {
                let undefined = [Piece { len: len as u64, bytes: Term::UNDEFINED }];
                self.touch(state, address.span(len as u64), 1, ModRef::WRITE)?;
                self.write_result(state, address, &undefined);
            }
            _ if self.terms.origins(pointer).is_empty() => {}
            // The result may leave such a marker out, but may not add one.
            _ if self.terms.origins(pointer) == [Origin::DynamicStack] => {
                let operands = vec![
                    Operand::inspected(self.terms.bool(is_start), None),
                    Operand::inspected(pointer, None),
                ];
                return Ok(Effect {
                    is_optional: true,
                    ..Effect::new(EffectKind::Marker, operands)
                }
                .into());
            }
            Some(address @ Address { object: Object::Local(local), .. })
                if !self.source.is_marked(local)
                    && let Some(len) = self.terms.as_int(args[0]) =>
            {
                self.unsettle(state, local);
                state.source.memory.clear(&mut self.terms, address.span(len as u64));
            }
            // To let a local live on can only make the proof harder.
            _ if side == Side::Source && !is_start => {}
            Some(Address { object: Object::Local(local), .. }) if !self.source.is_marked(local) => {
            }
            Some(Address { object: Object::Slot(slot), .. }) => self.clear_slot(state, slot),
            _ => return stuck("a lifetime marker is on something that is not one whole local"),
        }
        Ok(Step::DONE)
    }

    /// Makes the contents of a local of the source undefined.
    fn restart_local(&mut self, state: &mut State, local: Register, is_alive: bool) {
        self.unsettle(state, local);
        let span = self.span_of(local);
        state.source.memory.clear(&mut self.terms, span);
        state.source.set_alive(local, is_alive);
        if is_alive {
            state.result.drop_witness(local);
        }
        if !is_alive {
            state.unsettled.remove(&local);
            // Its address would be the same in another lifetime, and so would be known already.
            if !self.source.may_start_again(local) {
                state.escaped.remove(&local);
            }
        }
        if is_alive && state.escaped.contains_key(&local) {
            state.unsettled.insert(local);
        }
    }

    fn clear_slot(&mut self, state: &mut State, slot: Register) {
        let span = Address::of(Object::Slot(slot))
            .span(state.result.function.local(slot).unwrap_or_default().size);
        self.unsettle_within(state, span);
        state.result.memory.clear(&mut self.terms, span);
    }

    /// Ends the locals that `llvm.stackrestore` takes back: in the source those that it surely does,
    /// and in the result those that it may.
    pub(super) fn restore_stack(&mut self, state: &mut State, side: Side) {
        let function = state[side].function.clone();
        let (body, allocas) = (function.body, &function.late_allocas);
        let save = body.call_args(state[side].at).first().and_then(|it| it.as_inst());
        let save = save.filter(|&it| {
            state[side].helper.is_none() && function.intrinsic(it) == Some(Intrinsic::StackSave)
        });
        for &alloca in allocas {
            let (local, dominators) = (Register::Inst(alloca), function.dominators());
            match (side, save) {
                (Side::Source, Some(save)) if dominators.precedes(body, save, alloca) => {
                    self.restart_local(state, local, false);
                }
                (Side::Result, _)
                    if !save.is_some_and(|save| dominators.precedes(body, alloca, save)) =>
                {
                    self.clear_slot(state, local);
                    state.result.set_alive(local, false);
                }
                _ => {}
            }
        }
    }

    /// An alloca outside the entry block may run again. The object that it made before is then
    /// forgotten, since the two go by one name.
    pub(super) fn renew_local(&mut self, state: &mut State, side: Side) -> Result {
        let alloca = state[side].at;
        if !state[side].function.late_allocas.contains(&alloca) {
            return Ok(());
        }
        let local = Register::Inst(alloca);
        let is_old = |origin: &Origin| match (side, *origin) {
            (_, Origin::Object(Object::Local(it))) => side == Side::Source && it == local,
            (_, Origin::Object(Object::Slot(it))) => side == Side::Result && it == local,
            (Side::Source, Origin::Placed(placement)) => placement.local == local,
            (Side::Result, Origin::Placed(placement)) => {
                placement.home.object == Object::Slot(local)
            }
            _ => false,
        };
        state[side].forget(&mut self.terms, |terms, term| terms.origins(term).iter().any(is_old));
        if side == Side::Result {
            for tenant in Self::escaped_where(state, |_, it| {
                it.home.is_some_and(|it| it.object == Object::Slot(local))
            }) {
                self.evict(state, tenant);
            }
            self.clear_slot(state, local);
        } else if state.escaped.contains_key(&local) && state.source.is_alive(local) {
            return stuck_on(local, "it is made again while others may still use the one before");
        } else {
            state.escaped.remove(&local);
            state.result.drop_witness(local);
            let span = self.span_of(local);
            state.source.memory.clear(&mut self.terms, span);
        }
        state[side].toggled.remove(&local);
        state[side].witnesses.remove(&local);
        Ok(())
    }

    /// The runtime fills in the object of a `catchpad`, and can do so only on the stack.
    pub fn catch_into(&mut self, state: &mut State, source: &Effect, result: &Effect) -> Result {
        for (own, other) in source.operands.iter().zip(&result.operands) {
            if self.terms.origins(own.term).is_empty() {
                continue;
            }
            let (Some(Address { object: Object::Local(local), offset: 0 }), Some(home)) =
                (self.terms.as_address(own.term), self.terms.as_address(other.term))
            else {
                return stuck("the object of a `catchpad` is not one whole local");
            };
            if home.is_in_frame() {
                return stuck_on(local, "the object of a `catchpad` must be on the stack");
            }
            let contents = [Piece { len: self.extent(local).size, bytes: self.terms.symbol() }];
            self.unsettle(state, local);
            self.unsettle_within(state, home.span(contents[0].len));
            state.source.memory.write(
                &mut self.terms,
                Address::of(Object::Local(local)),
                &contents,
            );
            self.write_result(state, home, &contents);
        }
        Ok(())
    }
}
