//! Memory as separate objects, with every access checked.
//!
//! No address is used twice, and no object is better aligned than it asked to be. A pointer can
//! reach only the object that it was derived from.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::ops::Range;

use corolit_ir::{Block, Global, Inst};
use rustc_hash::FxBuildHasher;

use crate::seed::mix;
use crate::stop::{Result, Stop};
use crate::value::{Byte, Origin, Pointer, Word, mask};

/// An instruction of a function.
pub type Site = (Global, Inst);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A local, with the depth of the activation that owns it, unless a coroutine does.
    Stack(Option<u32>),
    Heap,
    /// Made by the language runtime, such as an exception.
    Runtime,
    Global(Global),
    /// Memory, or a function, of the world outside the module. The label is the same in each run.
    Foreign(u64),
    Function(Global),
    /// A function of the library that the module need not declare.
    Builtin(u32),
    Label(Global, Block),
    /// Another name for a local of a coroutine, which a callee was given and which may be revoked.
    Loan,
    /// What continues an unsplit coroutine.
    Continuation {
        coroutine: u32,
        destroys: bool,
    },
    /// Both functions of the frame that `llvm.coro.noop` gives.
    Noop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Live,
    /// Outside its lifetime markers.
    Dormant,
    Dead,
    /// A promise, which now lives in its frame, or a loan.
    Moved(Pointer),
}

/// The families of functions that allocate. Each frees only its own memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allocator {
    Malloc,
    New,
    NewArray,
}

/// What an object holds where nothing was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Undefined,
    Zero,
    Seeded(u64),
    /// Whatever the library that defines it has put there, and that library is missing.
    Missing,
}

pub struct Object {
    pub base: u64,
    pub size: u64,
    pub kind: Kind,
    pub life: Life,
    pub fill: Fill,
    /// Without one, any function may free it.
    pub allocator: Option<Allocator>,
    pub is_constant: bool,
    pub is_written: bool,
    /// Whether a dead object had this slot before. Pointers to that one may still be about.
    is_successor: bool,
    pub made_at: Option<Site>,
    pub ended_at: Option<Site>,
    /// As far as it has been written.
    bytes: Vec<Byte>,
}

/// How many dead objects are remembered, for the sake of messages.
const QUARANTINE: usize = 1 << 14;
/// The room between objects.
const GAP: u64 = 16;
/// What an object counts against the limit before anything is written to it.
const OVERHEAD: u64 = 16;
const MAX_DIGESTED: u64 = 1 << 16;
/// How many bytes of a copy are held at a time.
const COPY_PIECE: u64 = 4096;
const UNWRITTEN: Byte = Byte { origin: Origin::UNWRITTEN, ..Byte::UNDEFINED };

pub struct Memory {
    objects: Vec<Object>,
    /// In order. An entry is stale once its slot holds another object.
    by_base: Vec<(u64, Origin)>,
    dead: VecDeque<Origin>,
    next_address: u64,
    last_address: u64,
    used: u64,
    limit: u64,
    /// For each activation, whether it is in a `tail` call, which may not touch its locals.
    pub in_tail_call: Vec<bool>,
    /// The object that the last failed access was about.
    pub culprit: Option<Origin>,
}

impl Object {
    pub fn byte(&self, offset: u64) -> Byte {
        match (self.written(offset), self.fill) {
            (Some(byte), _) => byte,
            (None, Fill::Undefined | Fill::Missing) => Byte::UNDEFINED,
            (None, Fill::Seeded(seed)) if mix(seed, 0) % 4 == 3 => {
                Byte::known(mix(seed, offset) as u8)
            }
            // Small numbers make for short loops, and for branches that go both ways.
            (None, Fill::Seeded(seed)) if offset.is_multiple_of(4) => {
                Byte::known(mix(seed, offset) as u8 % 4)
            }
            (None, _) => Byte::known(0),
        }
    }

    fn check_is_present(&self, mut offsets: Range<u64>) -> Result {
        if self.fill == Fill::Missing && offsets.any(|offset| self.written(offset).is_none()) {
            return Err(Stop::Unable(
                "a variable is read that is neither defined nor built in".to_owned(),
            ));
        }
        Ok(())
    }

    pub fn written(&self, offset: u64) -> Option<Byte> {
        self.bytes.get(offset as usize).copied().filter(|byte| byte.origin != Origin::UNWRITTEN)
    }
}

impl Memory {
    pub fn new(pointer_bits: u32, limit: u64) -> Self {
        Self {
            objects: Vec::new(),
            by_base: Vec::new(),
            dead: VecDeque::new(),
            next_address: 1 << (pointer_bits / 2).min(20),
            last_address: u64::MAX >> (65 - pointer_bits.clamp(2, 64)),
            used: 0,
            limit,
            in_tail_call: Vec::new(),
            culprit: None,
        }
    }

    pub fn allocate(
        &mut self,
        kind: Kind,
        size: u64,
        align: u64,
        made_at: Option<Site>,
    ) -> Result<Pointer> {
        let align = align.clamp(1, 1 << 32);
        let base = self.next_address.next_multiple_of(2 * align) + align;
        self.next_address = (base.checked_add(size.saturating_add(GAP)))
            .filter(|&end| end <= self.last_address)
            .ok_or_else(|| Stop::Unable(format!("no room for an object of {size} bytes")))?;
        self.check_room(OVERHEAD)?;
        self.used += OVERHEAD;
        let reused = (self.dead.len() > QUARANTINE).then(|| self.dead.pop_front()).flatten();
        let object = Object {
            base,
            size,
            kind,
            life: Life::Live,
            fill: Fill::Undefined,
            allocator: None,
            is_constant: false,
            is_written: false,
            is_successor: reused.is_some(),
            made_at,
            ended_at: None,
            bytes: Vec::new(),
        };
        let origin = reused.unwrap_or(Origin(self.objects.len() as u32 + Origin::FIRST_OBJECT));
        match reused {
            Some(slot) => self[slot] = object,
            None => self.objects.push(object),
        }
        if self.by_base.len() > 2 * self.objects.len() {
            let mut by_base = std::mem::take(&mut self.by_base);
            by_base.retain(|&(base, origin)| self[origin].base == base);
            self.by_base = by_base;
        }
        self.by_base.push((base, origin));
        Ok(Pointer { address: base, origin })
    }

    /// Fails if `bytes` more would pass the limit.
    pub fn check_room(&self, bytes: u64) -> Result {
        if self.used.saturating_add(bytes) > self.limit {
            return Err(Stop::Unable("too much memory in use (see --max-memory)".to_owned()));
        }
        Ok(())
    }

    /// Changes the life of an object that is not dead, and forgets its contents.
    pub fn set_life(&mut self, origin: Origin, life: Life, at: Option<Site>) {
        let object = &mut self[origin];
        if object.life == Life::Dead {
            return;
        }
        (object.life, object.ended_at) = (life, at.filter(|_| life != Life::Live));
        self.used -= std::mem::take(&mut object.bytes).len() as u64;
        if life == Life::Dead {
            self.used -= OVERHEAD;
            self.dead.push_back(origin);
        }
    }

    /// A digest of all live objects, unless there is too much to look at often.
    pub fn digest(&self) -> Option<u64> {
        if self.used > MAX_DIGESTED {
            return None;
        }
        let live = self.objects.iter().filter(|object| object.life == Life::Live);
        let contents: Vec<_> = live.map(|object| (object.base, &object.bytes)).collect();
        Some(FxBuildHasher.hash_one(contents))
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter()
    }

    /// The object that a pointer belongs to, and the offset into it, which may be out of bounds.
    #[inline]
    pub fn resolve(&self, pointer: Pointer) -> Option<(Origin, u64)> {
        let origin = match pointer.origin {
            origin if origin.0 >= Origin::FIRST_OBJECT => origin,
            _ => self.object_at(pointer.address)?,
        };
        let (mut origin, mut offset) = (origin, pointer.address.wrapping_sub(self[origin].base));
        // A loan may be of a promise.
        for _ in 0..2 {
            let Life::Moved(home) = self[origin].life else { break };
            (origin, offset) =
                (home.origin, home.offset(offset).address.wrapping_sub(self[home.origin].base));
        }
        Some((origin, offset))
    }

    /// Makes a name for an object that has the same address, and that can end on its own.
    pub fn lend(&mut self, object: Origin, at: Option<Site>) -> Result<Origin> {
        let loan = self.allocate(Kind::Loan, 0, 1, at)?.origin;
        let base = self[object].base;
        (self[loan].base, self[loan].is_successor) = (base, false);
        self[loan].life = Life::Moved(Pointer { address: base, origin: object });
        Ok(loan)
    }

    fn object_at(&self, address: u64) -> Option<Origin> {
        let after = self.by_base.partition_point(|&(base, _)| base <= address);
        let &(base, origin) = self.by_base[..after].last()?;
        (self[origin].base == base && address - base <= self[origin].size).then_some(origin)
    }

    #[inline]
    fn get(&self, origin: Origin) -> Option<&Object> {
        self.objects.get(origin.0.wrapping_sub(Origin::FIRST_OBJECT) as usize)
    }

    /// Whether a pointer with this origin stands for another address than its own.
    #[inline]
    pub fn has_moved(&self, origin: Origin) -> bool {
        self.get(origin).is_some_and(|object| matches!(object.life, Life::Moved(_)))
    }

    /// The pointer with the origin that its address implies.
    pub fn with_origin(&self, pointer: Pointer) -> Pointer {
        self.resolve(pointer).map_or(pointer, |(origin, offset)| Pointer {
            address: self[origin].base.wrapping_add(offset),
            origin,
        })
    }

    /// Checks an access, and finds its object and offset.
    pub fn locate(
        &mut self,
        at: Pointer,
        size: u64,
        align: u64,
        verb: &str,
    ) -> Result<(Origin, u64)> {
        let Some((origin, offset)) = self.resolve(at) else {
            let what = if at.address < 256 { "a null" } else { "a dangling" };
            undefined!("{verb} through {what} pointer");
        };
        let object = &self[origin];
        if object.is_successor
            && object.base.saturating_sub(at.address) > GAP
            && origin == at.origin
        {
            undefined!("{verb} of memory that was released long ago");
        }
        let cause = match (object.life, object.kind) {
            (Life::Dead, Kind::Stack(_)) => format!("{verb} of a local after its function ended"),
            (_, Kind::Loan) => format!(
                "{verb} of a coroutine's local, through an address that a callee kept too long"
            ),
            (Life::Dead, _) => format!("{verb} after free"),
            (Life::Dormant, _) => format!("{verb} of a local outside its lifetime"),
            _ if offset > object.size || size > object.size - offset => format!(
                "{verb} out of bounds: {size} bytes at offset {} of {}",
                offset as i64, object.size
            ),
            _ if at.address & (align - 1) != 0 => format!(
                "misaligned {verb}: it needs {align} bytes, and the address has {}",
                1_u64 << at.address.trailing_zeros()
            ),
            _ if self.is_out_of_reach(object) => {
                format!("{verb} of a local during a tail call from its function")
            }
            _ => return Ok((origin, offset)),
        };
        self.blame(origin, cause)
    }

    /// Reports undefined behaviour, with the history of an object.
    pub fn blame<T>(&mut self, object: Origin, cause: String) -> Result<T> {
        self.culprit = Some(object);
        Err(Stop::Undefined(cause))
    }

    #[inline]
    fn is_out_of_reach(&self, object: &Object) -> bool {
        matches!(object.kind, Kind::Stack(Some(depth)) if self.in_tail_call[depth as usize])
    }

    /// The bytes of a word in an object, if it is plain that they may be accessed.
    #[inline]
    fn place_of_word(&self, at: Pointer, width: u32, align: u64) -> Option<Range<usize>> {
        let object = self.get(at.origin)?;
        let start = at.address.checked_sub(object.base)?;
        let end = start.checked_add(width.div_ceil(8).into())?;
        let is_plain = matches!(object.life, Life::Live)
            && end <= object.size
            && at.address & (align - 1) == 0
            && !self.is_out_of_reach(object);
        is_plain.then_some(start as usize..end as usize)
    }

    /// A shortcut for [`Self::read`], for a word that was written and has one origin.
    #[inline]
    pub fn read_word(&self, at: Pointer, width: u32, align: u64) -> Option<Word> {
        let place = self.place_of_word(at, width, align)?;
        let bytes = self[at.origin].bytes.get(place)?;
        let origin = bytes.first().map(|byte| byte.origin).filter(|&it| it != Origin::UNWRITTEN)?;
        let (mut bits, mut undefined, mut is_mixed) = (0, 0, false);
        for byte in bytes.iter().rev() {
            bits = bits << 8 | u64::from(byte.bits);
            undefined = undefined << 8 | u64::from(byte.undefined);
            is_mixed |= byte.origin != origin;
        }
        let mask = mask(width) as u64;
        (!is_mixed).then_some(Word { bits: bits & mask, undefined: undefined & mask, origin })
    }

    /// A shortcut for [`Self::write`]. It gives `None`, and does nothing, where that might fail.
    #[inline]
    pub fn write_word(
        &mut self,
        at: Pointer,
        width: u32,
        align: u64,
        mut word: Word,
    ) -> Option<()> {
        let place =
            self.place_of_word(at, width, align).filter(|_| !self[at.origin].is_constant)?;
        for byte in self.writable(at.origin, place).ok()? {
            *byte = Byte {
                bits: word.bits as u8,
                undefined: word.undefined as u8,
                origin: word.origin,
            };
            (word.bits, word.undefined) = (word.bits >> 8, word.undefined >> 8);
        }
        Some(())
    }

    #[inline]
    fn writable(&mut self, origin: Origin, place: Range<usize>) -> Result<&mut [Byte]> {
        if let growth @ 1.. = place.end.saturating_sub(self[origin].bytes.len()) {
            self.check_room(growth as u64)?;
            if self[origin].bytes.try_reserve(growth).is_err() {
                return Err(Stop::Unable("the interpreter is out of memory".to_owned()));
            }
            self.used += growth as u64;
            self[origin].bytes.resize(place.end, UNWRITTEN);
        }
        let object = &mut self[origin];
        object.is_written = true;
        Ok(&mut object.bytes[place])
    }

    /// Replaces the contents of `into` with `size` bytes.
    pub fn read(&mut self, at: Pointer, size: u64, align: u64, into: &mut Vec<Byte>) -> Result {
        let (origin, offset) = self.locate(at, size, align, "read")?;
        self.check_room(size)?;
        let object = &self[origin];
        object.check_is_present(offset..offset + size)?;
        into.clear();
        into.extend((offset..offset + size).map(|offset| object.byte(offset)));
        Ok(())
    }

    /// The bytes to overwrite.
    pub fn write(&mut self, at: Pointer, size: u64, align: u64) -> Result<&mut [Byte]> {
        let (origin, offset) = self.locate(at, size, align, "write")?;
        if self[origin].is_constant {
            undefined!("write to a constant");
        }
        self.writable(origin, offset as usize..(offset + size) as usize)
    }

    pub fn copy(&mut self, to: Pointer, from: Pointer, size: u64) -> Result {
        if size == 0 {
            return Ok(());
        }
        self.locate(from, size, 1, "read")?;
        self.locate(to, size, 1, "write")?;
        // Where the ranges overlap, no piece is overwritten before it is read.
        let (pieces, mut bytes) = (size.div_ceil(COPY_PIECE), Vec::new());
        let is_upward = self.with_origin(to).address > self.with_origin(from).address;
        for index in 0..pieces {
            let start = COPY_PIECE * if is_upward { pieces - 1 - index } else { index };
            let len = COPY_PIECE.min(size - start);
            self.read(from.offset(start), len, 1, &mut bytes)?;
            self.write(to.offset(start), len, 1)?.copy_from_slice(&bytes);
        }
        Ok(())
    }

    pub fn write_text(&mut self, to: Pointer, text: &[u8]) -> Result {
        let bytes = self.write(to, text.len() as u64, 1)?;
        bytes.iter_mut().zip(text).for_each(|(to, &from)| *to = Byte::known(from));
        Ok(())
    }

    /// At most `limit` defined bytes, up to and without `end`.
    pub fn read_text(&mut self, at: Pointer, limit: u64, end: Option<u8>) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        for index in 0..limit {
            let (origin, offset) = self.locate(at.offset(index), 1, 1, "read")?;
            self[origin].check_is_present(offset..offset + 1)?;
            match self[origin].byte(offset) {
                Byte { undefined: 1.., .. } => undefined!("a string has an undefined byte"),
                Byte { bits, .. } if Some(bits) == end => break,
                Byte { bits, .. } => text.push(bits),
            }
            self.check_room(index)?;
        }
        Ok(text)
    }
}

impl std::ops::Index<Origin> for Memory {
    type Output = Object;

    #[inline]
    fn index(&self, origin: Origin) -> &Object {
        &self.objects[(origin.0 - Origin::FIRST_OBJECT) as usize]
    }
}

impl std::ops::IndexMut<Origin> for Memory {
    #[inline]
    fn index_mut(&mut self, origin: Origin) -> &mut Object {
        &mut self.objects[(origin.0 - Origin::FIRST_OBJECT) as usize]
    }
}
