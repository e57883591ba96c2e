//! Run-time type information: `std::type_info`, base classes, and `dynamic_cast`.

use corolit_ir::Type;

use super::{WORD, errors};
use crate::machine::{Args, Machine};
use crate::memory::Kind;
use crate::stop::Result;
use crate::value::{Pointer, Val};

/// How many base classes of one class are searched.
const MAX_BASES: usize = 256;

/// The fields of a `type_info`, in words. A class with several bases has a count and a list.
const NAME: u64 = 1;
const BASE: u64 = 2;
/// The flags of a base in that list, below its offset.
const IS_VIRTUAL: i64 = 1;
const IS_PUBLIC: i64 = 2;
const FLAG_BITS: u32 = 8;

/// An object, or one of its bases.
#[derive(Clone, Copy)]
pub struct Subobject {
    pub type_info: Pointer,
    pub at: Pointer,
}

impl Machine<'_> {
    /// The `type_info` of a type that the library describes, by its mangled name.
    pub(super) fn type_info(&mut self, ty: &str) -> Result<Pointer> {
        self.variable(format!("_ZTI{ty}"), 3 * WORD, |this, at| {
            let name = this.allocate_text(ty.as_bytes())?;
            this.set_field(at, NAME, name)?;
            let Some(base) = errors::class_named(ty).and_then(|class| class.base) else {
                return Ok(());
            };
            let base = this.type_info(base)?;
            this.set_field(at, BASE, base)
        })
    }

    pub(super) fn is_pointer_type(&mut self, type_info: Pointer) -> bool {
        let name = self.field(type_info, NAME).and_then(|name| self.string(name));
        name.is_ok_and(|name| name.starts_with(b"P"))
    }

    /// The direct public bases of an object.
    fn bases(&mut self, Subobject { type_info, at }: Subobject) -> Result<Vec<Subobject>> {
        // The class of a `type_info` says what follows the name. Ours have none, and one base.
        let vtable = self.field(type_info, 0)?;
        let class = match self.memory.resolve(vtable).map(|(object, _)| self.memory[object].kind) {
            Some(Kind::Global(global)) => self.module.global_name(global),
            _ => b"",
        };
        if class.is_empty() || class.ends_with(b"__si_class_type_infoE") {
            let base = Some(self.field(type_info, BASE)?).filter(|base| !base.is_null());
            return Ok(Vec::from_iter(base.map(|type_info| Subobject { type_info, at })));
        } else if !class.ends_with(b"__vmi_class_type_infoE") {
            return Ok(Vec::new());
        }
        let mut bases = Vec::new();
        for index in 0..self.number_at(type_info.offset(BASE * WORD + 4), Type::I32)? {
            let entry = type_info.offset((BASE + 1 + 2 * index) * WORD);
            let flags = self.number_at(entry.offset(WORD), Type::I64)? as i64;
            let mut offset = (flags >> FLAG_BITS) as u64;
            if flags & IS_VIRTUAL != 0 {
                let vtable = self.field(at, 0)?;
                offset = self.number_at(vtable.offset(offset), Type::I64)?;
            }
            if flags & IS_PUBLIC != 0 {
                bases.push(Subobject { type_info: self.field(entry, 0)?, at: at.offset(offset) });
            }
        }
        Ok(bases)
    }

    /// Where the parts of an object that are of the type `wanted` lie.
    pub(super) fn parts_of_type(&mut self, whole: Subobject, wanted: Pointer) -> Vec<Pointer> {
        let (mut pending, mut found) = (vec![whole], Vec::<Pointer>::new());
        for _ in 0..MAX_BASES {
            let Some(part) = pending.pop() else { break };
            if part.type_info.address != wanted.address {
                // A description that is only a stub has no bases.
                pending.extend(self.bases(part).unwrap_or_default());
            } else if !found.contains(&part.at) {
                found.push(part.at);
            }
        }
        self.memory.culprit = None;
        found
    }

    pub(super) fn types(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        if name != "__dynamic_cast" {
            return Ok(None);
        }
        let (object, from, to) = (args.pointer(0)?, args.pointer(1)?, args.pointer(2)?);
        // Before its functions, a vtable has the way to the whole object and that object's type.
        let header = self.field(object, 0)?.offset((2 * WORD).wrapping_neg());
        let at = object.offset(self.field(header, 0)?.address);
        let whole = Subobject { type_info: self.field(header, 1)?, at };
        let mut found = self.parts_of_type(whole, to);
        if found.len() > 1 {
            found.retain(|&at| {
                self.parts_of_type(Subobject { type_info: to, at }, from).contains(&object)
            });
        }
        Ok(Some(if let [only] = found[..] { only } else { Pointer::NULL }.into()))
    }
}
