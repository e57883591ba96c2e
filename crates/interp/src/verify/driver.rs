//! Plays the caller of a function in a module that has no `main`.
//!
//! In the source's run the interpreter knows the state of the coroutine, so the driver can choose
//! moves that are allowed. The result's run repeats them through the lowered ABI alone.

use corolit_ir::{AttrKind, Global, Type};

use super::event::{Name, Seen};
use crate::arithmetic::Typed;
use crate::machine::{Abi, Machine};
use crate::memory::{Kind, Life};
use crate::seed::mix;
use crate::stop::{Result, Stop};
use crate::value::{Origin, Pointer, Val};

/// How far into an object the driver looks for the place of a continuation.
const SEARCHED_BYTES: u64 = 256;

/// The label of the coroutine from outside that awaits a task.
const AWAITER: u64 = 1;

/// How to find the same place in either run.
#[derive(Clone, Debug)]
pub enum Place {
    Returned,
    Allocation(usize, u64),
    Named(Name, u64),
}

#[derive(Clone, Debug)]
pub enum Move {
    Switch {
        frame: Place,
        destroys: bool,
    },
    Retcon {
        buffer: Place,
        destroys: bool,
    },
    Async {
        continuation: Place,
        context: Place,
    },
    /// Stores the handle of a coroutine from outside in the promise, as awaiting a lazy task does.
    Await {
        frame: Place,
        offset: u64,
    },
    /// Looks at whether a coroutine is done, and at its promise.
    Inspect {
        frame: Place,
        promise: Option<u64>,
    },
}

pub struct Driver<'a, 'm> {
    pub machine: &'a mut Machine<'m>,
    function: Global,
    first_result: Val,
    last_result: Val,
    /// Whether any call has returned. A ramp that throws leaves its caller with no handle.
    has_returned: bool,
}

impl<'a, 'm> Driver<'a, 'm> {
    pub fn new(machine: &'a mut Machine<'m>, function: Global) -> Self {
        Self {
            machine,
            function,
            first_result: Val::VOID,
            last_result: Val::VOID,
            has_returned: false,
        }
    }

    pub fn start(&mut self) -> Result {
        let module = self.machine.module;
        let signature = module.signature(module[self.function].ty);
        let args = self.arguments(&signature.params)?;
        let what = format!("start {}", module.display_global(self.function));
        self.call(what, self.machine.address_of(self.function), &args, signature.result)?;
        self.first_result = self.last_result.clone();
        Ok(())
    }

    /// The move that resumes or destroys the source's coroutine, if there is one now.
    pub fn choose(&mut self, destroys: bool) -> Option<Move> {
        let coroutine =
            self.machine.coroutines.all.iter().find(|it| it.function == self.function)?;
        coroutine.suspended_at().filter(|_| self.has_returned)?;
        let (abi, handle, awaiting) = (coroutine.abi, coroutine.handle, coroutine.awaiting);
        match abi {
            Abi::Switch => {
                let is_done = self.machine.slot(handle, 0).ok()?.is_null();
                let must_be_done = AttrKind::CoroOnlyDestroyWhenComplete;
                let may_destroy =
                    is_done || !self.machine.module.function_has(self.function, must_be_done);
                let frame = self.place_of(handle)?;
                (if destroys { may_destroy } else { !is_done })
                    .then_some(Move::Switch { frame, destroys })
            }
            Abi::Retcon { .. } => Some(Move::Retcon { buffer: self.place_of(handle)?, destroys }),
            Abi::Async => {
                awaiting.filter(|_| !destroys).and_then(|it| self.choose_async(handle, it))
            }
        }
    }

    /// Finds where the continuation was stored, and a context that leads back to `own`.
    fn choose_async(
        &mut self,
        own: Pointer,
        (continuation, project): (Pointer, Pointer),
    ) -> Option<Move> {
        let (step, world) = (self.machine.pointer_size as usize, self.machine.world());
        let mut objects: Vec<_> =
            world.allocations.iter().chain(world.foreign.values()).copied().collect();
        objects.retain(|object| self.machine.memory[object.origin].life == Life::Live);
        let mut slots =
            objects.iter().flat_map(|o| (0..SEARCHED_BYTES).step_by(step).map(|at| (*o, at)));
        let (holder, offset) = slots.find(|&(object, at)| {
            let memory = &self.machine.memory;
            let byte = memory
                .resolve(object.offset(at))
                .and_then(|(object, at)| memory[object].written(at));
            byte.is_some_and(|byte| byte.origin == continuation.origin)
        })?;
        let context = [holder, own].into_iter().find(|&context| {
            let projected = self.machine.run(project, &[(context.into(), Type::PTR)], Type::PTR);
            projected.and_then(|it| it.pointer()).is_ok_and(|it| it.address == own.address)
        })?;
        let continuation = self.place_of(holder.offset(offset))?;
        Some(Move::Async { continuation, context: self.place_of(context)? })
    }

    pub fn inspection(&mut self) -> Option<Move> {
        let Move::Switch { frame, .. } = self.choose(false).or_else(|| self.choose(true))? else {
            return None;
        };
        let coroutine =
            self.machine.coroutines.all.iter().find(|it| it.function == self.function)?;
        Some(Move::Inspect { frame, promise: coroutine.promise.map(|(offset, _)| offset) })
    }

    /// A move for each word of the promise that is null or undefined, and so may be waiting for the
    /// handle of whoever awaits the coroutine.
    pub fn ways_to_await(&mut self) -> Vec<Move> {
        let Some(Move::Switch { frame, .. }) = self.choose(false) else { return Vec::new() };
        let coroutine = self.machine.coroutines.all.iter().find(|it| it.function == self.function);
        let Some((handle, (start, size))) = coroutine.and_then(|it| Some((it.handle, it.promise?)))
        else {
            return Vec::new();
        };
        let word = self.machine.pointer_size;
        let mut offsets: Vec<u64> =
            (0..size.min(SEARCHED_BYTES) / word).map(|it| start + it * word).collect();
        offsets.retain(|&it| {
            self.machine.load(handle.offset(it), Type::PTR, 1).is_ok_and(|it| it.scalar().bits == 0)
        });
        offsets.into_iter().map(|offset| Move::Await { frame: frame.clone(), offset }).collect()
    }

    pub fn make(&mut self, next: &Move) -> Result {
        let verb = |destroys: bool| if destroys { "destroy" } else { "resume" }.to_owned();
        match next {
            Move::Inspect { frame, promise } => {
                let frame = self.frame_at(frame)?;
                let mut values = vec![(self.machine.slot(frame, 0)?.is_null().into(), Type::I1)];
                values.extend(promise.map(|offset| (frame.offset(offset).into(), Type::PTR)));
                self.record(if promise.is_some() { "done, promise" } else { "done" }, &values)
            }
            Move::Await { frame, offset } => {
                let (place, awaiter) =
                    (self.frame_at(frame)?.offset(*offset), self.machine.foreign_object(AWAITER)?);
                self.record("is awaited by", &[(awaiter.into(), Type::PTR)])?;
                self.machine.store_pointer(place, awaiter)
            }
            Move::Switch { frame, destroys } => {
                let frame = self.frame_at(frame)?;
                let function = self.machine.slot(frame, (*destroys).into())?;
                self.call(verb(*destroys), function, &[(frame.into(), Type::PTR)], Type::VOID)
            }
            Move::Retcon { buffer, destroys } => {
                let function =
                    self.last_result.members().first().unwrap_or(&self.last_result).pointer()?;
                let (params, result) = self.signature_of(function)?;
                let mut args = self.arguments(&params)?;
                args.iter_mut()
                    .filter(|arg| arg.1 == Type::I1)
                    .for_each(|arg| arg.0 = (*destroys).into());
                let buffer = self.pointer_at(buffer)?;
                args.iter_mut().take(1).for_each(|arg| arg.0 = buffer.into());
                self.call(verb(*destroys), function, &args, result)
            }
            Move::Async { continuation, context } => {
                let (slot, context) = (self.pointer_at(continuation)?, self.pointer_at(context)?);
                let function = self.machine.load_pointer(slot)?;
                let params = self.signature_of(function)?.0;
                let mut args = self.arguments(&params)?;
                // Whichever of them the function takes for its context is right.
                args.iter_mut()
                    .filter(|arg| arg.1 == Type::PTR)
                    .for_each(|arg| arg.0 = context.into());
                self.call(verb(false), function, &args, Type::VOID)
            }
        }
    }

    /// The parameters and the result of a continuation, lowered or not.
    fn signature_of(&self, function: Pointer) -> Result<(Vec<Type>, Type)> {
        let (module, memory) = (self.machine.module, &self.machine.memory);
        let like = match memory.resolve(function).map(|(object, _)| memory[object].kind) {
            Some(Kind::Function(function)) => function,
            Some(Kind::Continuation { coroutine, .. }) => match &self.machine.coroutines[coroutine]
            {
                it if it.abi == Abi::Async => {
                    let suspend = module.body(it.function).zip(it.suspended_at());
                    let fields = suspend.and_then(|(body, at)| module.fields(body.result_type(at)));
                    return Ok((fields.unwrap_or_default().to_vec(), Type::VOID));
                }
                it => match it.abi {
                    Abi::Retcon { prototype: Some(prototype), .. } => prototype,
                    _ => undefined!("a continuation has no prototype"),
                },
            },
            _ => undefined!("a continuation is no function"),
        };
        let signature = module.signature(module[like].ty);
        Ok((signature.params.to_vec(), signature.result))
    }

    fn arguments(&mut self, params: &[Type]) -> Result<Vec<Typed>> {
        let world = self.machine.world();
        let seed = mix(!world.seed, world.events.len() as u64);
        let argument = |(&ty, index)| Ok((self.machine.seeded(ty, mix(seed, index))?, ty));
        params.iter().zip(0..).map(argument).collect()
    }

    fn call(&mut self, what: String, function: Pointer, args: &[Typed], result: Type) -> Result {
        self.record(&what, args)?;
        let outcome = self.machine.run(function, args, result);
        self.has_returned |= outcome.is_ok();
        match outcome {
            Ok(_) if result == Type::VOID => self.record("returns", &[])?,
            Ok(value) => {
                self.last_result = value.clone();
                self.record("returns", &[(value, result)])?;
            }
            Err(Stop::Uncaught) => self.record("throws", &[])?,
            Err(stop) => return Err(stop),
        }
        self.record_outside_memory()
    }

    fn record(&mut self, what: &str, values: &[Typed]) -> Result {
        let event = self.machine.observe(what.to_owned(), values);
        self.machine.record(event)
    }

    /// Observes each object that the source has written to, and that others can read.
    fn record_outside_memory(&mut self) -> Result {
        const WHAT: &str = "leaves in memory";
        let world = self.machine.world();
        let names: Vec<Name> = if world.expected.is_some() {
            let seen = world.next_expected().filter(|event| event.what == WHAT).map(|e| &e.values);
            let name = |seen: &Seen| match seen {
                Seen::Pointer { to, .. } => Some(to.clone()?.0),
                _ => None,
            };
            seen.into_iter().flatten().filter_map(name).collect()
        } else {
            let objects = self.machine.memory.objects().zip(Origin::FIRST_OBJECT..);
            let written = objects.filter(|(object, _)| object.is_written);
            written.filter_map(|(_, slot)| self.machine.name_of(Origin(slot))).collect()
        };
        let find = |name| Ok((self.machine.find(name)?.into(), Type::PTR));
        let objects = names.iter().map(find).collect::<Result<Vec<_>>>()?;
        if objects.is_empty() {
            return Ok(());
        } else if self.limits_its_writes() {
            self.machine
                .doubt("the function writes to memory, and has attributes that may forbid it");
        }
        self.record(WHAT, &objects)
    }

    fn limits_its_writes(&self) -> bool {
        use AttrKind::{DeadOnReturn, DeadOnUnwind, ReadNone, ReadOnly};
        let module = self.machine.module;
        let attrs = module.function_attributes(self.function);
        let params = 0..module.signature(module[self.function].ty).params.len();
        let mut sets = params.map(|index| attrs.param(index)).chain([attrs.function]);
        sets.any(|set| {
            [DeadOnReturn, DeadOnUnwind, ReadNone, ReadOnly]
                .iter()
                .any(|&kind| module.has_attr(set, kind))
        })
    }

    fn place_of(&mut self, pointer: Pointer) -> Option<Place> {
        if self.first_result.pointer().is_ok_and(|result| result.address == pointer.address) {
            return Some(Place::Returned);
        }
        let (object, offset) = self.machine.memory.resolve(pointer)?;
        let index = self.machine.world().allocations.iter().position(|it| it.origin == object);
        let named =
            || self.machine.name_of_place(object, offset).map(|(name, at)| Place::Named(name, at));
        index.map(|index| Place::Allocation(index, offset)).or_else(named)
    }

    /// An optimiser may drop a frame whose handle the function kept to itself.
    fn frame_at(&mut self, place: &Place) -> Result<Pointer> {
        let frame = self.pointer_at(place)?;
        let destroy = frame.offset(self.machine.pointer_size);
        let memory = &self.machine.memory;
        let is_blank = |(object, offset): (Origin, u64)| {
            memory[object].life == Life::Live && memory[object].written(offset).is_none()
        };
        if matches!(place, Place::Allocation(..)) && memory.resolve(destroy).is_some_and(is_blank) {
            return Err(frame_is_gone());
        }
        Ok(frame)
    }

    fn pointer_at(&mut self, place: &Place) -> Result<Pointer> {
        match place {
            Place::Returned => self.first_result.pointer(),
            Place::Named(name, offset) => Ok(self.machine.find(name)?.offset(*offset)),
            Place::Allocation(index, offset) => {
                match self.machine.world().allocations.get(*index) {
                    Some(allocation) => Ok(allocation.offset(*offset)),
                    None => Err(frame_is_gone()),
                }
            }
        }
    }
}

fn frame_is_gone() -> Stop {
    Stop::Unable("the handle is not returned, and the result has no frame to resume".to_owned())
}
