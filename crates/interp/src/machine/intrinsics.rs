//! The intrinsics that are not about coroutines.

use corolit_ir::{Flags, Global, Intrinsic, Tail, Type};

use super::{Args, CallSite, Machine};
use crate::arithmetic::{functions, width};
use crate::memory::{Kind, Life};
use crate::stop::{Result, Stop};
use crate::value::{Byte, Pointer, Scalar, Val, mask};
use crate::verify::Reading;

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
                self.leave_for(site.tail.filter(|&tail| tail == Tail::May));
                let result = self.plain_intrinsic(name, args, site.result)?;
                let (body, at) = (self.top().body, self.top().at);
                self.deliver(if body.flags(at).intersects(Flags::FAST) {
                    result.opened()
                } else {
                    result
                })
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
        let mut words = name.split('.');
        let (family, variant) = (words.next().unwrap_or(name), words.next().unwrap_or_default());
        match family {
            "dbg" | "donothing" | "fake" | "sideeffect" | "prefetch" | "instrprof" | "va_end" => {}
            "invariant" | "pseudoprobe" | "var" => {}
            "experimental" if variant == "noalias" => {}
            "assume" if args.number(0)? == 0 => undefined!("an assumption is false"),
            "assume" => {}
            "trap" | "debugtrap" | "ubsantrap" => return Err(Stop::Abort("a trap")),
            "expect" | "threadlocal" | "launder" | "strip" | "annotation" | "ptr" | "ssa"
            | "arithmetic" => return args.value(0).cloned(),
            "is" if variant == "constant" => return Ok(Val::from(false).opened()),
            "allow" => return Ok(Val::from(true).opened()),
            "objectsize" if args.number(1)? != 0 => return Ok(Val::int(0_u8).opened()),
            "objectsize" => return Ok(Val::int(mask(width(self.module, ty))).opened()),
            "load" if variant == "relative" => {
                let table = args.pointer(0)?;
                let distance = self.load(table.offset(args.number(1)?), Type::I32, 4)?.size()?;
                let target = Val::layout(table.offset(distance as i32 as u64).address);
                return Ok(self.memory.with_origin(target.pointer()?).into());
            }
            "masked" => return self.access_lanes(variant, args),
            "ptrmask" => {
                let pointer = args.pointer(0)?;
                return Ok(Pointer { address: pointer.address & args.number(1)?, ..pointer }.into());
            }
            "eh" if variant == "typeid" => {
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
            "va_start" => self.va_start(args.pointer(0)?)?,
            "va_copy" => self.va_copy(args.pointer(0)?, args.pointer(1)?)?,
            "swift" if self.world.is_some() => return Ok(self.foreign_object(0)?.into()),
            _ => match functions::apply(self.module, name, ty, args.0)? {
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
            let Scalar { bits, undefined, origin } = args.value(1)?.scalar();
            let byte = Byte { bits: bits as u8, undefined: undefined as u8, origin };
            return self.memory.write(to, size, 1).map(|bytes| bytes.fill(byte));
        }
        let from = args.pointer(1)?;
        self.invent(from, size, Reading::Bytes)?;
        self.memory.copy(to, from, size)?;
        if name == "memcpy" && (1..size).contains(&to.address.abs_diff(from.address)) {
            undefined!("the ranges of a memcpy overlap");
        }
        Ok(())
    }

    /// `llvm.masked.NAME`. Before LLVM 22, an alignment stood between the address and the mask.
    fn access_lanes(&mut self, name: &str, args: Args) -> Result<Val> {
        let (data, address, mask) = match (name, args.0) {
            ("load" | "gather" | "expandload", [address, .., mask, data])
            | ("store" | "scatter" | "compressstore", [data, address, .., mask]) => {
                (data, &address.0, &mask.0)
            }
            _ => unsupported!("the intrinsic @llvm.masked.{name}"),
        };
        let (ty, mut lanes) = (self.module.scalar_type(data.1), data.0.members().to_vec());
        let (is_packed, mut done) = (matches!(name, "expandload" | "compressstore"), 0);
        for (index, lane) in lanes.iter_mut().enumerate() {
            if mask.member(index).defined("a mask")? == 0 {
                continue;
            }
            let position = if is_packed { done } else { index as u64 };
            let at = match address {
                Val::List(_) => address.member(index).pointer()?,
                first => first.pointer()?.offset(position * self.module.alloc_size(ty)),
            };
            if name.ends_with("load") || name == "gather" {
                *lane = self.load(at, ty, 1)?;
            } else {
                self.store(at, &(lane.clone(), ty), 1)?;
            }
            done += 1;
        }
        Ok(Val::from_iter(lanes))
    }
}
