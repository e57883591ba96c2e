//! The world outside a module: it answers calls, lends memory, and watches.
//!
//! In the source's run it records events. In the result's run it holds each event against the
//! record, and answers as it did before.

use std::collections::BTreeMap;

use corolit_ir::{AttrKind, Global, Module, Type};

use super::conventions::{Conventions, Role};
use super::event::{Event, Name, Seen};
use super::invention::{MARGIN, Words};
use crate::arithmetic::Typed;
use crate::machine::{CallSite, Machine};
use crate::memory::{Kind, Life, Site};
use crate::seed::{mix, mix_text};
use crate::stop::{Result, Stop};
use crate::value::{Byte, Origin, Pointer, Scalar, Val};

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
    /// Whether each word of invented memory that the source has read is a pointer.
    pub words: Words,
    /// The functions that have been handed out, to be called at the end.
    pub callbacks: Vec<Pointer>,
    /// How far the run was when the first of them was called.
    pub before_callbacks: Option<Progress>,
    pub doubt: Option<Doubt>,
    /// The calls of coroutines that have asked whether to allocate, and those that are told not to.
    pub elidable: Vec<Site>,
    pub elided: &'m [Site],
}

/// How much a run has done that can be observed.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub events: usize,
    pub printed: usize,
}

/// The point from which another run of the source would be just as right as this one.
#[derive(Clone)]
pub struct Doubt {
    pub since: Progress,
    pub reason: String,
}

impl<'m> World<'m> {
    pub fn new(seed: u64, conventions: &'m Conventions, expected: Option<&'m [Event]>) -> Self {
        Self {
            seed,
            conventions,
            events: Vec::new(),
            expected,
            foreign: BTreeMap::new(),
            allocations: Vec::new(),
            words: Words::default(),
            callbacks: Vec::new(),
            before_callbacks: None,
            doubt: None,
            elidable: Vec::new(),
            elided: &[],
        }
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

    pub fn progress(&mut self) -> Progress {
        Progress { events: self.world().events.len(), printed: self.runtime.printed }
    }

    /// Notes that the source has done something that is not modelled in full. No later difference
    /// is then sure.
    #[cold]
    pub fn doubt(&mut self, reason: &str) {
        if self.world.as_ref().is_some_and(|it| it.expected.is_none() && it.doubt.is_none()) {
            let place = self.site().map(|site| format!("\n  at {}", self.program.describe(site)));
            let reason = format!("{reason}{}", place.unwrap_or_default());
            self.world().doubt = Some(Doubt { since: self.progress(), reason });
        }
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
                // Its result should follow from its arguments, and an optimiser may know how.
                if !args.is_empty() && site.result != Type::VOID && is_library_name(name) {
                    self.doubt("the result of a library function is made up");
                }
                return self.seeded(site.result, mix_text(seed, name)).map(Some);
            }
            None => {}
        }
        let has = |kind| {
            module.has_attr(module.attributes(site.attrs).function, kind)
                || callee.is_some_and(|callee| module.function_has(callee, kind))
        };
        let mut event = self.observe(format!("calls {shown}"), args);
        if is_library_name(name) {
            let reason =
                format!("{shown} is not modelled here, and an optimiser may know what it does");
            let world = self.world();
            if world.expected.is_some()
                && world.next_expected().is_none_or(|it| it.what != event.what)
            {
                return Err(Stop::Unable(reason));
            }
            self.doubt(&reason);
        }
        let scalars = flatten(args);
        if let Some(expected) = self.world().next_expected() {
            (event.fills, event.unwinds) = (expected.fills.clone(), expected.unwinds);
            event.callbacks.clone_from(&expected.callbacks);
        } else {
            let may_unwind = site.is_invoke && !has(AttrKind::NoUnwind);
            event.unwinds = may_unwind && seed % 2 == 1 && choice.is_multiple_of(3);
            event.fills = self.blanks(&scalars, &event.values);
            event.callbacks = self.find_callbacks(&scalars);
            event.is_excusable = has(AttrKind::WillReturn);
        }
        self.keep_callbacks(&scalars, &event.callbacks);
        let (fills, unwinds) = (event.fills.clone(), event.unwinds);
        self.record(event)?;
        for (index, offset) in fills {
            let byte = if offset % 4 == 0 { mix(choice, offset) as u8 % 100 } else { 0 };
            self.memory.write_text(Val::from(scalars[index]).pointer()?.offset(offset), &[byte])?;
        }
        match () {
            () if unwinds => self.throw_foreign().map(|()| None),
            () if has(AttrKind::NoReturn) => Err(Stop::Abort("a call that does not return")),
            () if let Some(arg) = returned_argument(module, callee, site, args) => Ok(Some(arg)),
            () => self.seeded(site.result, choice).map(Some),
        }
    }

    /// Runs a `callbr`, whose assembly is as opaque as a declared function. Returns its result, and
    /// a number that picks its successor.
    pub fn call_assembly(&mut self, args: &[Typed], result: Type) -> Result<(Val, u64)> {
        let event = self.observe("runs assembly".to_owned(), args);
        self.record(event)?;
        let choice = mix(self.world().seed, self.world().events.len() as u64);
        Ok((self.seeded(result, choice)?, choice))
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
        Event {
            what,
            values,
            fills: Vec::new(),
            unwinds: false,
            callbacks: Vec::new(),
            is_excusable: false,
        }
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
            None if origin == Origin::LAYOUT || origin.is_open() || undefined != 0 && bits == 0 => {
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
        // Part of an address, which differs from run to run.
        if expected.is_none() && offset.wrapping_add(WINDOW) > object.size.saturating_add(1 << 16) {
            return Seen::Anything;
        }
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
        Seen::Pointer { to: self.name_of_place(origin, offset), bytes }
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

    /// The name of an object, and the offset from the pointer that goes by that name.
    pub fn name_of_place(&self, object: Origin, offset: u64) -> Option<(Name, u64)> {
        let name = self.name_of(object)?;
        let margin = if matches!(name, Name::Foreign(_)) { MARGIN } else { 0 };
        Some((name, offset.wrapping_sub(margin)))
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
}

/// The argument that a callee is declared to return.
fn returned_argument(
    module: &Module,
    callee: Option<Global>,
    site: CallSite,
    args: &[Typed],
) -> Option<Val> {
    let lists =
        [Some(module.attributes(site.attrs)), callee.map(|it| module.function_attributes(it))];
    let is_returned = |&index: &usize| {
        lists.iter().flatten().any(|it| module.has_attr(it.param(index), AttrKind::Returned))
    };
    (0..args.len()).find(is_returned).map(|index| args[index].0.clone())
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

/// Whether a function is among those of the C library that optimisers fold, move or replace.
fn is_library_name(name: &[u8]) -> bool {
    const NAMES: &str = "abs acos asin atan atan2 atoi atol atoll bcopy bzero cabs cbrt ceil copysign \
        cos cosh erf exp exp10 exp2 expm1 fabs fdim ffs floor fls fmax fmin fmod ilogb isascii \
        isdigit labs ldexp llabs log log10 log1p log2 logb memccpy nan nearbyint pow remquo rint round \
        roundeven sin sinh sqrt stpncpy strlcat strlcpy strtol strtoll strtoul strtoull tan tanh \
        toascii trunc wcslen";
    let name = str::from_utf8(name).unwrap_or_default();
    let stems =
        [Some(name), name.strip_suffix('f'), name.strip_suffix('l'), name.strip_suffix("ll")];
    NAMES.split(' ').any(|it| stems.contains(&Some(it)))
        || name.starts_with("__") && name.ends_with("_chk")
}
