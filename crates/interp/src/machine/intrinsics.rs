//! The intrinsics that are not about coroutines.

use corolit_ir::{BinaryOp, Flags, Global, Intrinsic, Op, Type};

use super::{Args, CallSite, Machine};
use crate::arithmetic::{Typed, evaluate, float, integer, is_vector, lanewise, width};
use crate::memory::{Kind, Life};
use crate::stop::{Result, Stop};
use crate::value::{Byte, Pointer, Scalar, Val, mask};

/// The room that a variadic argument takes at least, and the most alignment that one gets.
const VARIADIC_SLOT: u64 = 8;
const VARIADIC_ALIGN: u64 = 16;

impl Machine<'_> {
    /// Calls `llvm.NAME`.
    pub(super) fn intrinsic(
        &mut self,
        function: Global,
        name: &[u8],
        args: Args,
        site: CallSite,
    ) -> Result {
        if self.is_at_floor() {
            undefined!("an intrinsic is called through a pointer");
        }
        match self.module.intrinsic(function) {
            Some(known) if known.is_coroutine() || known.is_lifetime_marker() => {
                self.known_intrinsic(known, args, site)
            }
            _ => {
                let name = str::from_utf8(name).unwrap_or_default();
                self.plain_intrinsic(name, args, site.result).and_then(|v| self.complete(v))
            }
        }
    }

    /// Calls a coroutine intrinsic or a lifetime marker.
    pub(super) fn known_intrinsic(
        &mut self,
        known: Intrinsic,
        args: Args,
        site: CallSite,
    ) -> Result {
        if known.is_coroutine() {
            return self.coroutine_intrinsic(known, args, site);
        }
        let local = args.pointer(args.0.len().saturating_sub(1)).ok();
        if let Some((local, 0)) = local.and_then(|local| self.memory.resolve(local))
            && matches!(self.memory[local].kind, Kind::Stack(_))
        {
            let life = if known == Intrinsic::LifetimeStart { Life::Live } else { Life::Dormant };
            self.memory.set_life(local, life, self.site());
        }
        self.complete(Val::VOID)
    }

    fn plain_intrinsic(&mut self, name: &str, args: Args, ty: Type) -> Result<Val> {
        let (family, rest) = name.split_once('.').unwrap_or((name, ""));
        match family {
            "dbg" | "donothing" | "fake" | "sideeffect" | "prefetch" | "instrprof" | "va_end" => {}
            "invariant" | "pseudoprobe" | "var" => {}
            "experimental" if rest.starts_with("noalias") => {}
            "assume" if args.number(0)? == 0 => undefined!("an assumption is false"),
            "assume" => {}
            "trap" | "debugtrap" | "ubsantrap" => return Err(Stop::Abort("a trap")),
            "expect" | "threadlocal" | "launder" | "strip" | "annotation" | "ssa" => {
                return args.value(0).cloned();
            }
            "is" if rest.starts_with("constant") => return Ok(false.into()),
            "objectsize" if args.number(1)? != 0 => return Ok(Val::int(0_u8)),
            "objectsize" => return Ok(Val::int(mask(width(self.module, ty)))),
            "ptrmask" => {
                let pointer = args.pointer(0)?;
                return Ok(Pointer { address: pointer.address & args.number(1)?, ..pointer }.into());
            }
            "eh" if rest.starts_with("typeid") => {
                return Ok(Val::int(self.runtime.exceptions.type_id(args.pointer(0)?)));
            }
            "memcpy" | "memmove" | "memset" => self.move_bytes(family, args)?,
            // Good only for measuring how deep the stack is.
            "frameaddress" => {
                return Ok(Val::layout((1 << 31) - 64 * (self.stack.len() as u64 % (1 << 24))));
            }
            "stacksave" => return Ok(Val::layout(self.locals().len() as u64)),
            "stackrestore" => {
                let kept = (args.number(0)? as usize).min(self.locals().len());
                self.locals().split_off(kept).into_iter().for_each(|local| self.release(local));
            }
            "va_start" => self.start_variadic(args.pointer(0)?)?,
            "va_copy" => self.memory.copy(args.pointer(0)?, args.pointer(1)?, self.va_list().1)?,
            "swift" if self.world.is_some() => return Ok(self.foreign_object(0)?.into()),
            "vector" if rest.starts_with("reduce.") => return self.reduce(&rest[7..], args, ty),
            _ => match self.combine(name, ty, args.0)? {
                Some(result) => return Ok(result),
                None => unsupported!("the intrinsic @llvm.{name}"),
            },
        }
        Ok(Val::int(0_u8))
    }

    /// `memcpy`, `memmove` or `memset`.
    pub fn move_bytes(&mut self, name: &str, args: Args) -> Result {
        let size = args.number(2)?;
        self.steps = self.steps.saturating_add(size / 64);
        if size == 0 {
            return Ok(());
        }
        let to = args.pointer(0)?;
        if name == "memset" {
            let Scalar { bits, undefined, .. } = args.value(1)?.scalar();
            let byte = Byte { undefined: undefined as u8, ..Byte::known(bits as u8) };
            return self.memory.write(to, size, 1).map(|bytes| bytes.fill(byte));
        }
        let from = args.pointer(1)?;
        self.memory.copy(to, from, size)?;
        if name == "memcpy" && (1..size).contains(&to.address.abs_diff(from.address)) {
            undefined!("the ranges of a memcpy overlap");
        }
        Ok(())
    }

    fn reduce(&self, name: &str, args: Args, ty: Type) -> Result<Val> {
        let spread = |(value, _): &Typed| match value {
            Val::List(lanes) => lanes.to_vec(),
            start => vec![start.clone()],
        };
        let mut lanes = args.0.iter().flat_map(spread);
        let first = lanes.next().unwrap_or(Val::VOID);
        lanes.try_fold(first, |sum, lane| {
            match self.combine(name, ty, &[(sum, ty), (lane, ty)])? {
                Some(sum) => Ok(sum),
                None => unsupported!("the reduction {name}"),
            }
        })
    }

    /// The arithmetic operation, intrinsic or function of `<math.h>` with this name, if any.
    pub fn combine(&self, name: &str, ty: Type, args: &[Typed]) -> Result<Option<Val>> {
        use BinaryOp::{Add, And, FAdd, FMul, FSub, Mul, Or, Sub, Xor};
        let (module, mut words) = (self.module, name.split('.'));
        let (family, variant) = (words.next().unwrap_or(name), words.next().unwrap_or_default());
        let Some(&(_, from)) = args.first() else { return Ok(None) };
        let mut binary = [Add, Sub, Mul, And, Or, Xor, FAdd, FSub, FMul].into_iter();
        if let Some(op) = binary.find(|op| op.keyword() == family && args.len() == 2) {
            return evaluate(module, Op::Binary(op), Flags::empty(), ty, args).map(Some);
        }
        if is_vector(module, ty) {
            let lane = |ty, args: &[Typed]| match self.combine(name, ty, args)? {
                Some(lane) => Ok(lane),
                None => unsupported!("{name} of vectors"),
            };
            return lanewise(module, ty, args, lane).map(Some);
        }
        let scalars = [0, 1, 2].map(|i| args.get(i).map(|arg| arg.0.scalar()).unwrap_or_default());
        let bits = scalars.map(|scalar| scalar.bits);
        let result = match module.int_bits(from) {
            Some(from @ ..=128) if variant == "with" => {
                let result = integer::with_overflow(family, from, bits[0], bits[1]);
                result.map(|(bits, overflows)| Val::from_iter([Val::int(bits), overflows.into()]))
            }
            Some(from @ ..=128) => integer::intrinsic(family, variant, from, bits)
                .map(|bits| Val::int(bits & mask(width(module, ty)))),
            None if module.float_kind(from).is_some() && ty == from => {
                float::function(family, module.float_kind(ty), bits)?.map(Val::int)
            }
            _ => None,
        };
        if result.is_some() && scalars.iter().any(|scalar| scalar.undefined != 0) {
            return Val::filled(module, ty, Byte::UNDEFINED).map(Some);
        }
        Ok(result)
    }

    /// The offset in a `va_list` of the pointer to arguments on the stack, and the list's size.
    fn va_list(&self) -> (u64, u64) {
        let is = |word| self.module.triple().contains(word);
        match () {
            () if is("x86_64") && !is("windows") => (8, 24),
            () if is("aarch64") && !is("windows") && !is("apple") => (0, 32),
            () => (0, self.pointer_size),
        }
    }

    /// Passes every argument on the stack, and marks the registers as used up.
    fn start_variadic(&mut self, list: Pointer) -> Result {
        let args = self.top().variadic_args.clone();
        let room = args.iter().map(|(_, ty)| self.module.alloc_size(*ty) + 2 * VARIADIC_ALIGN);
        let area = self.allocate_local(room.sum(), VARIADIC_ALIGN)?;
        let mut next = area;
        for arg in &args {
            let slot = self.variadic_slot(&mut next, arg.1);
            self.store(slot, arg, 1)?;
        }
        let (offset, size) = self.va_list();
        self.memory.write(list, size, 1)?.fill(Byte::known(0));
        if offset > 0 {
            self.store(list, &(Val::int(48_u64 | 176 << 32), Type::I64), 1)?;
        }
        self.store_pointer(list.offset(offset), area)
    }

    fn variadic_slot(&self, next: &mut Pointer, ty: Type) -> Pointer {
        let align = self.module.abi_align(ty).bytes().min(VARIADIC_ALIGN);
        let slot = next.offset(next.address.wrapping_neg() % align);
        *next = slot.offset(self.module.alloc_size(ty).next_multiple_of(VARIADIC_SLOT));
        slot
    }

    pub(super) fn next_variadic(&mut self, list: Pointer, ty: Type) -> Result<Val> {
        let cursor = list.offset(self.va_list().0);
        let mut next = self.load_pointer(cursor)?;
        let slot = self.variadic_slot(&mut next, ty);
        self.store_pointer(cursor, next)?;
        self.load(slot, ty, 1)
    }
}
