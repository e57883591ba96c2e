//! Makes up arguments, results and the memory of the world outside.
//!
//! Invented memory has no types, so the source's first read of a word decides whether it is a
//! pointer, which leads to more such memory. From then on, and in the result's run, the word has
//! the same bytes however it is read.

use corolit_ir::{FloatKind, Module, Type};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::arithmetic::{float, width};
use crate::machine::Machine;
use crate::memory::{Fill, Kind};
use crate::runtime::{UNKNOWN_ALIGN, UNKNOWN_SIZE};
use crate::seed::mix;
use crate::stop::Result;
use crate::value::{Pointer, Val, members_of, size_of_value};

/// How much of an invented object lies before the pointer to it, as a frame does before its promise.
pub const MARGIN: u64 = 256;
/// How far into one read words may become pointers.
const MAX_READ: u64 = 4096;

/// Whether each word is a pointer, by the label of its object and its offset.
pub type Words = FxHashMap<(u64, u64), bool>;

/// What a read takes some bytes for.
#[derive(Clone, Copy)]
pub enum Reading {
    Pointers,
    Numbers,
    /// It copies them, and so does not say.
    Bytes,
}

impl Reading {
    pub fn of(module: &Module, ty: Type) -> Self {
        match () {
            () if module.is_pointer(module.scalar_type(ty)) => Self::Pointers,
            () if module.is_aggregate(ty) => Self::Bytes,
            () => Self::Numbers,
        }
    }
}

impl Machine<'_> {
    pub fn foreign_object(&mut self, label: u64) -> Result<Pointer> {
        if let Some(&pointer) = self.world().foreign.get(&label) {
            return Ok(pointer);
        }
        let pointer = self.allocate(Kind::Foreign(label), UNKNOWN_SIZE, UNKNOWN_ALIGN)?;
        self.memory[pointer.origin].fill = Fill::Seeded(label);
        let pointer = pointer.offset(MARGIN);
        self.world().foreign.insert(label, pointer);
        Ok(pointer)
    }

    /// Puts pointers into the invented memory that is about to be read, where it has any.
    pub fn invent(&mut self, at: Pointer, size: u64, reading: Reading) -> Result {
        let Some((object, start)) = self.memory.resolve(at) else { return Ok(()) };
        let Fill::Seeded(label) = self.memory[object].fill else { return Ok(()) };
        let (word, end) = (self.pointer_size, start.saturating_add(size.min(MAX_READ)));
        for offset in
            (start - start % word..end.min(self.memory[object].size)).step_by(word as usize)
        {
            if (offset..offset + word).any(|it| self.memory[object].written(it).is_some()) {
                continue;
            }
            let world = self.world();
            let is_wanted = match reading {
                _ if world.expected.is_some() || offset < start || offset + word > end => false,
                Reading::Pointers => true,
                Reading::Numbers => false,
                Reading::Bytes => world.seed.is_multiple_of(2),
            };
            if *world.words.entry((label, offset)).or_insert(is_wanted) {
                let (target, was_written) =
                    (self.foreign_object(mix(label, offset))?, self.memory[object].is_written);
                let place = Pointer { address: self.memory[object].base + offset, origin: object };
                let is_constant = std::mem::take(&mut self.memory[object].is_constant);
                self.store_pointer(place, target)?;
                (self.memory[object].is_written, self.memory[object].is_constant) =
                    (was_written, is_constant);
            }
        }
        Ok(())
    }

    /// A value of any type.
    pub fn seeded(&mut self, ty: Type, seed: u64) -> Result<Val> {
        let module = self.module;
        if !module.is_sized(ty) {
            return Ok(Val::VOID);
        }
        size_of_value(module, ty)?;
        if let Some(members) = members_of(module, ty) {
            return members.zip(0..).map(|((ty, _), i)| self.seeded(ty, mix(seed, i))).collect();
        }
        Ok(match module.float_kind(ty) {
            _ if module.is_pointer(ty) => self.foreign_object(seed)?.into(),
            Some(kind) => {
                let bits = seeded_float(seed).to_bits().into();
                Val::int(float::convert(bits, Some(FloatKind::Double), Some(kind))?)
            }
            None if width(module, ty) == 1 => mix(seed, 1).is_multiple_of(2).into(),
            None => Val::from_big(module, ty, &seeded_integer(seed, width(module, ty))),
        })
    }
}

/// Often tiny, so that loops end and branches go every way, and else such that every bit counts.
fn seeded_integer(seed: u64, bits: u32) -> BigInt {
    let (choice, least) = (mix(seed, 1), -(BigInt::from(1) << (bits - 1)));
    match mix(seed, 2) % 8 {
        0..3 => (choice % 3).into(),
        3 | 4 => (choice % 100).into(),
        5 => [BigInt::from(-1), -&least - 1, least][choice as usize % 3].clone(),
        _ => (0..bits.div_ceil(32))
            .fold(BigInt::ZERO, |high, it| (high << 32) + mix(choice, it.into()) as u32),
    }
}

/// Finite, since what a NaN becomes is seldom specified.
fn seeded_float(seed: u64) -> f64 {
    let choice = mix(seed, 1);
    match mix(seed, 2) % 4 {
        0 => (choice % 3) as f64,
        1 => (choice % 100) as f64,
        _ => f64::from(choice as i32) / 65_537.0,
    }
}
