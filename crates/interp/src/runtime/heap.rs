//! `malloc`, `new` and their kin.

use crate::machine::{Args, Machine};
use crate::memory::{Fill, Kind, Life};
use crate::stop::Result;
use crate::value::{Pointer, Val};

const MALLOC_ALIGN: u64 = 16;
/// The size and alignment of memory from an allocator that is only declared.
pub const UNKNOWN_SIZE: u64 = 1 << 20;
pub const UNKNOWN_ALIGN: u64 = 4096;

impl Machine<'_> {
    pub(super) fn heap(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let is_any = |prefixes: [&str; 2]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let pointer = match name {
            "malloc" => self.allocate_heap(args.number(0)?, MALLOC_ALIGN)?,
            "aligned_alloc" | "memalign" => self.allocate_heap(args.number(1)?, args.number(0)?)?,
            "calloc" => {
                let size = args.number(0)?.saturating_mul(args.number(1)?);
                let pointer = self.allocate_heap(size, MALLOC_ALIGN)?;
                self.memory[pointer.origin].fill = Fill::Zero;
                pointer
            }
            "realloc" => {
                let (old, size) = (args.pointer(0)?, args.number(1)?);
                let new = self.allocate_heap(size, MALLOC_ALIGN)?;
                if let Some((object, _)) = self.memory.resolve(old) {
                    self.memory.copy(new, old, size.min(self.memory[object].size))?;
                }
                self.free(old).map(|()| new)?
            }
            "strdup" => {
                let text = [self.string(args.pointer(0)?)?, vec![0]].concat();
                let copy = self.allocate_heap(text.len() as u64, MALLOC_ALIGN)?;
                self.memory.write_text(copy, &text).map(|()| copy)?
            }
            "posix_memalign" => {
                let pointer = self.allocate_heap(args.number(2)?, args.number(1)?)?;
                self.store_pointer(args.pointer(0)?, pointer).map(|()| Pointer::NULL)?
            }
            _ if is_any(["_Znw", "_Zna"]) => {
                let align = if name.contains("align_val_t") { args.number(1)? } else { 0 };
                self.allocate_heap(args.number(0)?, align.max(MALLOC_ALIGN))?
            }
            _ if name == "free" || is_any(["_ZdlPv", "_ZdaPv"]) => {
                self.free(args.pointer(0)?).map(|()| Pointer::NULL)?
            }
            _ => return Ok(None),
        };
        Ok(Some(pointer.into()))
    }

    fn allocate_heap(&mut self, size: u64, align: u64) -> Result<Pointer> {
        let is_roomy =
            self.world.as_ref().is_some_and(|world| world.conventions.guesses_frame_size);
        let size = if is_roomy { size.max(UNKNOWN_SIZE) } else { size };
        let pointer = self.allocate(Kind::Heap, size, align)?;
        self.world.iter_mut().for_each(|world| world.note_allocation(pointer));
        Ok(pointer)
    }

    pub fn allocate_unsized(&mut self) -> Result<Pointer> {
        self.allocate_heap(UNKNOWN_SIZE, UNKNOWN_ALIGN)
    }

    pub fn free(&mut self, pointer: Pointer) -> Result {
        let Some((origin, offset)) = self.memory.resolve(pointer) else {
            return if pointer.is_null() {
                Ok(())
            } else {
                undefined!("free of a dangling pointer")
            };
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
        self.memory.culprit = Some(origin);
        undefined!("{cause}")
    }
}
