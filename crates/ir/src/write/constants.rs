//! Printing constants.

use super::floats;
use super::instructions::Slots;
use super::printer::Printer;
use crate::constant::InRange;
use crate::{Const, ConstExpr, ConstKind, Flags, FloatKind, Global, Op, Type, TypeKind};

impl Printer<'_> {
    pub fn global_name(&mut self, global: Global) {
        let number = self.numbering.global_numbers[global];
        match self.module.global_name(global) {
            [] => self.put("@").number(number),
            name => self.put("@").name(name),
        };
    }

    pub fn typed_constant(&mut self, constant: Const) {
        self.ty(self.module.const_type(constant));
        self.put(" ").constant(constant);
    }

    pub fn constant(&mut self, constant: Const) {
        let (module, ty) = (self.module, self.module.const_type(constant));
        _ = match *module.const_kind(constant) {
            ConstKind::Int(value) if ty == Type::I1 => {
                self.put(if value == 0 { "false" } else { "true" })
            }
            ConstKind::Int(_) => {
                let value = module.as_signed(constant).unwrap_or_default();
                match i64::try_from(value) {
                    Ok(small) => self.number(small),
                    Err(_) => self.number(value),
                }
            }
            ConstKind::WideInt(ref value) => self.put(value.to_string()),
            ConstKind::Float(bits) => {
                let kind = module.float_kind(ty).unwrap_or(FloatKind::Double);
                self.put(floats::spell(bits, kind, module.release()))
            }
            ConstKind::Zero if ty == Type::TOKEN => self.put("none"),
            ConstKind::Zero if module.is_pointer(ty) => self.put("null"),
            ConstKind::Zero => self.put("zeroinitializer"),
            ConstKind::Undef => self.put("undef"),
            ConstKind::Global(global) if module.contains_global(global) => {
                return self.global_name(global);
            }
            ConstKind::Poison | ConstKind::Global(_) => self.put("poison"),
            ConstKind::Bytes(ref bytes) => self.put("c").quoted(bytes),
            ConstKind::Aggregate(ref elements) => match *module.structural_kind(ty) {
                TypeKind::Struct { packed, .. } => {
                    self.braced(elements, packed, Self::typed_constant)
                }
                TypeKind::Array { .. } => self.constant_list("[", elements, "]"),
                _ => self.constant_list("<", elements, ">"),
            },
            ConstKind::Splat(element) => self.constant_list("splat (", &[element], ")"),
            ConstKind::PtrAuth(ref operands) => self.constant_list("ptrauth (", operands, ")"),
            ConstKind::DsoLocalEquivalent(target) => {
                return self.put("dso_local_equivalent ").constant(target);
            }
            ConstKind::NoCfi(target) => return self.put("no_cfi ").constant(target),
            ConstKind::BlockAddress(function, key) => return self.block_address(function, key, ty),
            ConstKind::Expr(ref expr) => self.expression(expr, ty),
            ConstKind::Asm(ref asm) => self
                .put("asm ")
                .symbol(asm.keywords)
                .quoted_symbol(asm.template)
                .put(", ")
                .quoted_symbol(asm.constraints),
        };
    }

    fn constant_list(&mut self, open: &str, elements: &[Const], close: &str) -> &mut Self {
        self.put(open).separated(elements.iter().copied(), Self::typed_constant);
        self.put(close)
    }

    fn block_address(&mut self, function: Global, key: crate::Symbol, ty: Type) {
        match self.module.body(function).and_then(|body| Some((body, body.addressed_block(key)?))) {
            Some((body, block)) => {
                self.put("blockaddress(").global_name(function);
                self.put(", ")
                    .within(body, &Slots::for_value(body, block.into()))
                    .value(block.into());
            }
            // Nothing can jump to a block that is gone, but its address must not be null.
            None => self.put("inttoptr (i32 1 to ").ty(ty),
        }
        self.put(")");
    }

    /// The keyword of an operation, its flags and its predicate.
    #[inline]
    pub fn operation(&mut self, op: Op, mut flags: Flags) -> &mut Self {
        self.put(op.keyword());
        if matches!(op, Op::Load(access) | Op::Store(access) if access.ordering.is_some()) {
            self.put(" atomic");
        }
        if flags.contains(Flags::FAST) {
            flags.remove(Flags::FAST);
            self.put(" fast");
        }
        if !flags.is_empty() {
            for (_, keyword) in Flags::KEYWORDS.iter().filter(|entry| flags.contains(entry.0)) {
                self.put(" ").put(keyword);
            }
        }
        match op {
            Op::ICmp(predicate) => self.put(" ").put(predicate.keyword()),
            Op::FCmp(predicate) => self.put(" ").put(predicate.keyword()),
            Op::AtomicRmw(operation, _) => self.put(" ").put(operation.keyword()),
            _ => self,
        }
    }

    /// What follows the operands of a cast, an `extractvalue` or an `insertvalue`.
    pub fn operation_suffix(&mut self, op: Op, ty: Type) {
        match op {
            Op::Cast(_) => self.put(" to ").ty(ty),
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                for &index in self.module.indices(path) {
                    self.put(", ").number(index);
                }
            }
            _ => {}
        }
    }

    fn expression(&mut self, expr: &ConstExpr, ty: Type) -> &mut Self {
        self.operation(expr.op, expr.flags);
        if let Some(InRange::Bytes(range)) = expr.in_range {
            self.put(" inrange(").symbol(range).put(")");
        }
        self.put(" (");
        if let Op::Gep(source) = expr.op {
            self.ty(source);
            self.put(", ");
        }
        self.separated(expr.operands.iter().enumerate(), |printer, (index, &operand)| {
            printer
                .put_if(expr.in_range == Some(InRange::Operand(index)), "inrange ")
                .typed_constant(operand);
        });
        self.operation_suffix(expr.op, ty);
        self.put(")")
    }
}
