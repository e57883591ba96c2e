//! The world outside a module: it answers calls, lends memory, and watches.
//!
//! In the source's run it records events. In the result's run it holds each event against the
//! record, and answers as it did before.

use std::collections::BTreeMap;

use corolit_ir::{AttrKind, FloatKind, Global, Type};

use super::conventions::{Conventions, Role};
use super::event::{Event, Name, Seen};
use crate::arithmetic::{Typed, float, width};
use crate::machine::{CallSite, Machine};
use crate::memory::{Fill, Kind, Life};
use crate::runtime::{UNKNOWN_ALIGN, UNKNOWN_SIZE};
use crate::seed::{mix, mix_text};
use crate::stop::{Result, Stop};
use crate::value::{Byte, Origin, Pointer, Scalar, Val, members_of, size_of_value};

const MAX_EVENTS: usize = 100_000;
/// How many bytes behind a pointer are observed.
const WINDOW: u64 = 256;
/// How many allocations are remembered as places where a frame may be.
const MAX_ALLOCATIONS: usize = 256;

pub struct World<'m> {
    pub seed: u64,
    pub conventions: &'m Conventions,
    pub events: Vec<Event>,
    /// The source's events, in the result's run.
    pub expected: Option<&'m [Event]>,
    pub foreign: BTreeMap<u64, Pointer>,
    pub allocations: Vec<Pointer>,
}

impl<'m> World<'m> {
    pub fn new(seed: u64, conventions: &'m Conventions, expected: Option<&'m [Event]>) -> Self {
        let (events, foreign, allocations) = Default::default();
        Self { seed, conventions, events, expected, foreign, allocations }
    }

    pub fn note_allocation(&mut self, pointer: Pointer) {
        if self.allocations.len() < MAX_ALLOCATIONS {
            self.allocations.push(pointer);
        }
    }

    pub fn next_expected(&self) -> Option<&'m Event> {
        self.expected?.get(self.events.len())
    }
}

impl<'m> Machine<'m> {
    pub fn world(&mut self) -> &mut World<'m> {
        self.world.as_mut().expect("the machine runs for the oracle")
    }

    /// Calls a declared function, or one that came from outside. `None` means that it throws.
    pub fn call_world(
        &mut self,
        callee: Option<Global>,
        args: &[Typed],
        site: CallSite,
    ) -> Result<Option<Val>> {
        let module = self.module;
        let shown = callee.map_or("a function from outside".into(), |f| module.display_global(f));
        let Some(world) = &self.world else {
            return Err(Stop::Unable(format!("{shown} is neither defined nor built in")));
        };
        let (name, seed) = (callee.map_or(&[][..], |f| module.global_name(f)), world.seed);
        let choice = mix(seed, world.events.len() as u64);
        match world.conventions.roles.get(name) {
            Some(Role::Allocates) => return Ok(Some(self.allocate_unsized()?.into())),
            Some(Role::Frees) => {
                let freed = args.iter().filter_map(|(value, _)| value.pointer().ok());
                let is_heap = |&(object, _): &(Origin, u64)| self.memory[object].kind == Kind::Heap;
                if let Some((object, _)) =
                    freed.filter_map(|p| self.memory.resolve(p)).find(is_heap)
                {
                    self.free(Pointer { address: self.memory[object].base, origin: object })?;
                }
                return self.seeded(site.result, seed).map(Some);
            }
            Some(Role::WritesNothing) => {
                return self.seeded(site.result, mix_text(seed, name)).map(Some);
            }
            None => {}
        }
        let has = |kind| {
            module.has_attr(module.attributes(site.attrs).function, kind)
                || callee.is_some_and(|callee| module.function_has(callee, kind))
        };
        let mut event = self.observe(format!("calls {shown}"), args);
        let scalars = flatten(args);
        if let Some(expected) = self.world().next_expected() {
            (event.fills, event.unwinds) = (expected.fills.clone(), expected.unwinds);
        } else {
            let may_unwind = site.is_invoke && !has(AttrKind::NoUnwind);
            event.unwinds = may_unwind && seed % 2 == 1 && choice.is_multiple_of(3);
            event.fills = self.blanks(&scalars, &event.values);
        }
        let (fills, unwinds) = (event.fills.clone(), event.unwinds);
        self.record(event)?;
        for (index, offset) in fills {
            let byte = if offset % 4 == 0 { mix(choice, offset) as u8 % 100 } else { 0 };
            self.memory.write_text(Val::from(scalars[index]).pointer()?.offset(offset), &[byte])?;
        }
        match () {
            () if unwinds => self.throw_foreign().map(|()| None),
            () if has(AttrKind::NoReturn) => Err(Stop::Abort("a call that does not return")),
            () => self.seeded(site.result, choice).map(Some),
        }
    }

    /// The bytes of locals that a callee is shown, and that nothing has initialised.
    fn blanks(&self, scalars: &[Scalar], seen: &[Seen]) -> Vec<(usize, u64)> {
        let mut blanks = Vec::new();
        for (index, (scalar, seen)) in scalars.iter().zip(seen).enumerate() {
            let pointer = Pointer { address: scalar.bits as u64, origin: scalar.origin };
            if let (Seen::Pointer { bytes, .. }, Some((object, start))) =
                (seen, self.memory.resolve(pointer))
                && matches!(self.memory[object].kind, Kind::Stack(_))
            {
                let is_blank = |offset: &u64| self.memory[object].written(start + offset).is_none();
                blanks.extend((0..bytes.len() as u64).filter(is_blank).map(|at| (index, at)));
            }
        }
        blanks
    }

    pub fn observe(&mut self, what: String, values: &[Typed]) -> Event {
        let expected = self.world().next_expected().map(|event| &event.values);
        let see = |(index, scalar): (usize, Scalar)| {
            self.see(scalar, expected.map(|values| values.get(index).unwrap_or(&Seen::Anything)))
        };
        let values = flatten(values).into_iter().enumerate().map(see).collect();
        Event { what, values, fills: Vec::new(), unwinds: false }
    }

    pub fn record(&mut self, event: Event) -> Result {
        let world = self.world();
        let is_allowed = world.next_expected().is_some_and(|expected| expected.allows(&event));
        world.events.push(event);
        match world.expected {
            Some(_) if !is_allowed => Err(Stop::OffTrace),
            None if world.events.len() > MAX_EVENTS => Err(Stop::Unable("too many events".into())),
            _ => Ok(()),
        }
    }

    /// Observes a scalar: freely in the source's run, and in the way of `expected` otherwise.
    fn see(&self, scalar: Scalar, expected: Option<&Seen>) -> Seen {
        let Scalar { bits, undefined, origin } = scalar;
        let is_pointer = match expected {
            Some(Seen::Anything) => return Seen::Anything,
            None if origin == Origin::LAYOUT || undefined != 0 && bits == 0 => {
                return Seen::Anything;
            }
            Some(expected) => matches!(expected, Seen::Pointer { .. }),
            None => origin != Origin::NONE,
        };
        let place = self.memory.resolve(Pointer { address: bits as u64, origin });
        let Some((origin, offset)) = place.filter(|_| is_pointer && undefined == 0) else {
            return Seen::Number { bits, undefined };
        };
        let object = &self.memory[origin];
        let room = if object.life == Life::Live { object.size.saturating_sub(offset) } else { 0 };
        let bytes = match expected {
            Some(Seen::Pointer { bytes, .. }) => {
                (0..room.min(bytes.len() as u64)).map(|at| object.byte(offset + at)).collect()
            }
            _ => {
                let plain = |at| object.written(offset + at).filter(|b| b.origin == Origin::NONE);
                let room = room.min(self.public_room(origin, offset));
                (0..room).map(|at| plain(at).unwrap_or(Byte::UNDEFINED)).collect()
            }
        };
        Seen::Pointer { to: self.name_of(origin).map(|name| (name, offset)), bytes }
    }

    /// How many bytes may be looked at from a place. Of a frame, only the promise is public.
    fn public_room(&self, object: Origin, offset: u64) -> u64 {
        let mut recent = self.coroutines.all.iter().rev().take(MAX_ALLOCATIONS);
        let room = recent.find_map(|coroutine| {
            let (_, frame) = self.memory.resolve(coroutine.handle).filter(|at| at.0 == object)?;
            let (start, size) = coroutine.promise.unwrap_or_default();
            let within = offset.wrapping_sub(frame).checked_sub(start);
            Some(within.map_or(0, |within| size.saturating_sub(within)))
        });
        room.unwrap_or(WINDOW).min(WINDOW)
    }

    pub fn name_of(&self, object: Origin) -> Option<Name> {
        match self.memory[object].kind {
            Kind::Foreign(label) => Some(Name::Foreign(label)),
            Kind::Global(global) | Kind::Function(global)
                if !self.module[global].linkage.is_discardable() =>
            {
                Some(Name::Global(self.module.global_name(global).to_vec()))
            }
            _ => None,
        }
    }

    pub fn find(&mut self, name: &Name) -> Result<Pointer> {
        match name {
            Name::Foreign(label) => self.foreign_object(*label),
            Name::Global(name) => {
                Ok(self.module.find_global(name).map_or(Pointer::NULL, |g| self.address_of(g)))
            }
        }
    }

    pub fn foreign_object(&mut self, label: u64) -> Result<Pointer> {
        if let Some(&pointer) = self.world().foreign.get(&label) {
            return Ok(pointer);
        }
        let pointer = self.allocate(Kind::Foreign(label), UNKNOWN_SIZE, UNKNOWN_ALIGN)?;
        self.memory[pointer.origin].fill = Fill::Seeded(label);
        self.world().foreign.insert(label, pointer);
        Ok(pointer)
    }

    /// Outside memory that is read as a pointer leads to more outside memory.
    pub fn foreign_pointer_at(&mut self, at: Pointer) -> Result<Option<Pointer>> {
        let Some((object, offset)) = self.memory.resolve(at) else { return Ok(None) };
        match (self.memory[object].fill, self.memory[object].written(offset)) {
            (Fill::Seeded(label), None) => self.foreign_object(mix(label, offset)).map(Some),
            _ => Ok(None),
        }
    }

    /// A value of any type. Numbers are often tiny, so that branches go every way.
    pub fn seeded(&mut self, ty: Type, seed: u64) -> Result<Val> {
        let module = self.module;
        if !module.is_sized(ty) {
            return Ok(Val::VOID);
        }
        size_of_value(module, ty)?;
        if let Some(members) = members_of(module, ty) {
            return members.zip(0..).map(|((ty, _), i)| self.seeded(ty, mix(seed, i))).collect();
        }
        let number = mix(seed, 1) % if mix(seed, 2).is_multiple_of(2) { 3 } else { 100 };
        Ok(match module.float_kind(ty) {
            _ if module.is_pointer(ty) => self.foreign_object(seed)?.into(),
            Some(kind) => {
                let bits = (number as f64).to_bits().into();
                Val::int(float::convert(bits, Some(FloatKind::Double), Some(kind))?)
            }
            None if width(module, ty) == 1 => mix(seed, 1).is_multiple_of(2).into(),
            None => Val::from_big(module, ty, &number.into()),
        })
    }
}

fn flatten(values: &[Typed]) -> Vec<Scalar> {
    fn add(value: &Val, scalars: &mut Vec<Scalar>) {
        match value {
            Val::Word(_) | Val::Long(_) => scalars.push(value.scalar()),
            Val::List(members) => members.iter().for_each(|member| add(member, scalars)),
            Val::Wide(bytes) => scalars.extend(bytes.chunks(16).map(Scalar::from_bytes)),
        }
    }
    let mut scalars = Vec::new();
    values.iter().for_each(|(value, _)| add(value, &mut scalars));
    scalars
}
