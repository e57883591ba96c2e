//! `malloc`, `new` and their kin.

use corolit_ir::Type;

use crate::machine::{Args, Machine};
use crate::memory::{Allocator, Fill, Kind, Life};
use crate::stop::{Result, Stop};
use crate::value::{Pointer, Val};

const MALLOC_ALIGN: u64 = 16;
/// The size and alignment of memory from an allocator that is only declared.
pub const UNKNOWN_SIZE: u64 = 1 << 20;
pub const UNKNOWN_ALIGN: u64 = 4096;

/// The mangled type of the last parameter but for `std::nothrow`, where it is an alignment.
const ALIGNED: &str = "St11align_val_t";

impl Machine<'_> {
    pub(super) fn heap(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let pointer = match name {
            "malloc" => self.malloc(args.number(0)?, MALLOC_ALIGN)?,
            "aligned_alloc" | "memalign" => self.malloc(args.number(1)?, args.number(0)?)?,
            "calloc" => {
                let size = args.number(0)?.saturating_mul(args.number(1)?);
                let pointer = self.malloc(size, MALLOC_ALIGN)?;
                self.memory[pointer.origin].fill = Fill::Zero;
                pointer
            }
            "realloc" => {
                let (old, size) = (args.pointer(0)?, args.number(1)?);
                let new = self.malloc(size, MALLOC_ALIGN)?;
                if let Some((object, _)) = self.memory.resolve(old) {
                    self.memory.copy(new, old, size.min(self.memory[object].size))?;
                }
                self.free_as(Allocator::Malloc, old, None).map(|()| new)?
            }
            "strdup" | "strndup" => {
                let limit = if name == "strdup" { u64::MAX } else { args.number(1)? };
                let text = [self.memory.read_text(args.pointer(0)?, limit, Some(0))?, vec![0]];
                let copy = self.malloc(text[0].len() as u64 + 1, MALLOC_ALIGN)?;
                self.memory.write_text(copy, &text.concat()).map(|()| copy)?
            }
            "posix_memalign" => {
                let pointer = self.malloc(args.number(2)?, args.number(1)?)?;
                self.store_pointer(args.pointer(0)?, pointer).map(|()| Pointer::NULL)?
            }
            "free" => {
                self.free_as(Allocator::Malloc, args.pointer(0)?, None).map(|()| Pointer::NULL)?
            }
            _ => return self.operator(name, args),
        };
        Ok(Some(pointer.into()))
    }

    /// Calls any form of the global `operator new` or `operator delete`.
    pub(super) fn operator(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let Some((operator, params)) = name.split_at_checked("_Znw".len()) else { return Ok(None) };
        let is_array = operator.ends_with('a');
        let allocator = if is_array { Allocator::NewArray } else { Allocator::New };
        let (single, first) = match operator {
            "_Znw" | "_Zna" if params.starts_with(['m', 'j', 'y']) => ("_Znw", &params[..1]),
            "_Zdl" | "_Zda" if params.starts_with("Pv") => ("_Zdl", "Pv"),
            _ => return Ok(None),
        };
        let is_sized = params[first.len()..].starts_with(['m', 'j', 'y']);
        let align = params.contains(ALIGNED).then_some(1 + usize::from(is_sized));

        // Each form falls back on a plainer one, which the program may have replaced.
        let plain_params = format!("{first}{}", if align.is_some() { ALIGNED } else { "" });
        let replaced = |operator| self.program.defined(format!("{operator}{plain_params}"));
        if let Some(function) = replaced(operator).or_else(|| replaced(single)) {
            let kept = [Some(0), align].into_iter().filter_map(|index| args.0.get(index?).cloned());
            return match self.run(self.address_of(function), &Vec::from_iter(kept), Type::PTR) {
                Err(Stop::Uncaught) if params.contains("nothrow_t") => {
                    self.discard_exception().map(|()| Some(Pointer::NULL.into()))
                }
                result => result.map(Some),
            };
        }
        if single == "_Zdl" {
            let size = is_sized.then(|| args.number(1)).transpose()?;
            return self.free_as(allocator, args.pointer(0)?, size).map(|()| Some(Val::VOID));
        }
        let align = align.map_or(Ok(0), |index| args.number(index))?.max(MALLOC_ALIGN);
        Ok(Some(self.allocate_heap(Some(allocator), args.number(0)?, align)?.into()))
    }

    fn malloc(&mut self, size: u64, align: u64) -> Result<Pointer> {
        self.allocate_heap(Some(Allocator::Malloc), size, align)
    }

    pub fn allocate_unsized(&mut self) -> Result<Pointer> {
        self.allocate_heap(None, UNKNOWN_SIZE, UNKNOWN_ALIGN)
    }

    fn allocate_heap(&mut self, by: Option<Allocator>, size: u64, align: u64) -> Result<Pointer> {
        let is_roomy = self.world.as_ref().is_some_and(|it| it.conventions.guesses_frame_size);
        let size = if is_roomy { size.max(UNKNOWN_SIZE) } else { size };
        let pointer = self.allocate(Kind::Heap, size, align)?;
        // Terse tests free with whatever is at hand.
        self.memory[pointer.origin].allocator = by.filter(|_| self.runtime.has_main && !is_roomy);
        self.world.iter_mut().for_each(|world| world.note_allocation(pointer));
        Ok(pointer)
    }

    /// Frees memory that must have come from `allocator`, and have `size` if that is given.
    fn free_as(&mut self, allocator: Allocator, pointer: Pointer, size: Option<u64>) -> Result {
        if let Some((origin, 0)) = self.memory.resolve(pointer)
            && let object = &self.memory[origin]
            && let (Life::Live, Some(actual)) = (object.life, object.allocator)
        {
            // Whoever replaces `operator new` alone counts on `delete` to call `free`.
            let is_replaced =
                actual == Allocator::Malloc && self.program.defined("_Znwm").is_some();
            let ((made_by, _), (_, freed_by)) = (actual.names(), allocator.names());
            let cause = match size {
                _ if is_replaced => return self.free(pointer),
                _ if actual != allocator => format!("`{freed_by}` of memory from `{made_by}`"),
                Some(size) if size != object.size => {
                    format!("`{freed_by}` of {size} bytes, where {} were allocated", object.size)
                }
                _ => return self.free(pointer),
            };
            return self.memory.blame(origin, cause);
        }
        self.free(pointer)
    }

    pub fn free(&mut self, pointer: Pointer) -> Result {
        let (origin, offset) = match self.memory.resolve(pointer) {
            Some(place) => place,
            None if pointer.is_null() => return Ok(()),
            None => undefined!("free of a dangling pointer"),
        };
        let cause = match (self.memory[origin].kind, self.memory[origin].life, offset) {
            (Kind::Foreign(_), ..) => return Ok(()),
            (Kind::Heap, Life::Live, 0) => {
                self.release(origin);
                return Ok(());
            }
            (Kind::Heap, _, 0) => "double free",
            (Kind::Heap, ..) => "free of a pointer into the middle of an allocation",
            _ => "free of memory that is not on the heap",
        };
        self.memory.blame(origin, cause.to_owned())
    }
}

impl Allocator {
    /// What allocates, and what frees.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Malloc => ("malloc", "free"),
            Self::New => ("new", "delete"),
            Self::NewArray => ("new[]", "delete[]"),
        }
    }
}
