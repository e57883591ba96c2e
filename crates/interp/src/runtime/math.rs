//! `<math.h>`, in terms of the intrinsics with the same names.

use corolit_ir::{FloatKind, Type};

use crate::arithmetic::functions;
use crate::machine::{Args, Machine};
use crate::stop::Result;
use crate::value::Val;

impl Machine<'_> {
    pub(super) fn math(&mut self, name: &str, args: Args, ty: Type) -> Result<Option<Val>> {
        let module = self.module;
        let Some(&(_, from)) = args.0.first() else { return Ok(None) };
        let name = match module.float_kind(from) {
            Some(FloatKind::Double) => name,
            Some(FloatKind::Float) => name.strip_suffix('f').unwrap_or_default(),
            Some(_) => name.strip_suffix('l').unwrap_or_default(),
            None => return Ok(None),
        };
        // These give two results, the last of them or both through pointers.
        let fields = match name {
            "frexp" => [from, Type::I32],
            "modf" | "sincos" => [from, from],
            _ => return functions::apply(module, name, ty, args.0),
        };
        let pair = module.struct_type(&fields, false);
        let Some(pair) = functions::apply(module, name, pair, &args.0[..1])? else {
            return Ok(None);
        };
        for ((place, _), index) in args.from(1).iter().rev().zip([1, 0]) {
            self.store(place.pointer()?, &(pair.member(index), fields[index]), 1)?;
        }
        Ok(Some(pair.member(0)))
    }
}
