//! Reading constants.

use std::sync::PoisonError;

use super::lexer::Kind;
use super::parser::Parser;
use super::scope::{BlockRequest, Key};
use super::{Result, numbers};
use crate::constant::InRange;
use crate::{
    BinaryOp, CastOp, Const, ConstExpr, ConstKind, Error, Flags, FloatKind, FloatPredicate, Global,
    InlineAsm, IntPredicate, Op, Release, Type, TypeKind, Value,
};

impl Parser<'_, '_> {
    pub fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Result<Const> {
        let (module, token) = (self.module, self.token);
        let constant = match (token.kind, token.text) {
            (Kind::Number, _)
                if let (Some(small), Some(_)) = (token.number(), module.int_bits(ty)) =>
            {
                module.int(ty, small.into())
            }
            (Kind::Number, _) | (Kind::Word, [b'f', b'0', b'x', ..])
                if let Some(format) = module.float_kind(ty) =>
            {
                return self.float_constant(ty, format);
            }
            (Kind::Number, _) | (Kind::Word, [b'u' | b's' | b'f', b'0', b'x', ..]) => {
                let bits = module.int_or_byte_bits(ty);
                let kind = bits.and_then(|bits| numbers::integer(token.text, bits));
                module.intern_const(ty, kind.ok_or_else(|| self.not_of_type(ty))?)
            }
            (Kind::Global, _) => {
                let address = module.address_of(self.global_reference()?);
                return self
                    .check_type(token.offset, module.const_type(address), ty)
                    .map(|()| address);
            }
            (Kind::Word, b"true" | b"false") if ty == Type::I1 => {
                module.bool(token.text == b"true")
            }
            (Kind::Word, b"null") if module.is_pointer(ty) => module.zero(ty),
            (Kind::Word, b"none") if ty == Type::TOKEN => module.zero(ty),
            (Kind::Word, b"true" | b"false" | b"null" | b"none") => {
                return Err(self.not_of_type(ty));
            }
            (Kind::Word, b"zeroinitializer" | b"undef" | b"poison")
                if matches!(module.type_kind(ty), TypeKind::Label | TypeKind::Function(_)) =>
            {
                return Err(self.not_of_type(ty));
            }
            (Kind::Word, b"zeroinitializer") => module.zero(ty),
            (Kind::Word, b"undef") => module.undef(ty),
            (Kind::Word, b"poison") => module.intern_const(ty, ConstKind::Poison),
            _ => {
                let constant = self.nested(|parser| parser.compound_constant(ty))?;
                return self
                    .check_type(token.offset, module.const_type(constant), ty)
                    .map(|()| constant);
            }
        };
        self.advance();
        Ok(constant)
    }

    fn float_constant(&mut self, ty: Type, format: FloatKind) -> Result<Const> {
        let mut text = self.token.text;
        // The payload of a NaN is part of the literal, as in `+nan(0x1)`.
        let rest = &self.lexer.text[self.token.offset as usize..];
        if text.ends_with(b"nan")
            && rest.get(text.len()) == Some(&b'(')
            && let Some(close) = memchr::memchr(b')', rest)
        {
            text = &rest[..=close];
            self.lexer.position = self.token.offset as usize + text.len();
        }
        let bits = numbers::exact_float(text, format).or_else(|| {
            self.needs(Release::LLVM_23);
            numbers::float(text, format)
        });
        let bits = bits.ok_or_else(|| self.not_of_type(ty))?;
        self.advance();
        Ok(self.module.intern_const(ty, ConstKind::Float(bits)))
    }

    fn not_of_type(&self, ty: Type) -> Error {
        self.expected(format_args!("a value of type '{}'", self.module.display_type(ty)))
    }

    pub fn global_reference(&mut self) -> Result<Global> {
        let token = self.take(Kind::Global, "a global")?;
        let key = Key::of(token);
        let undefined = || Error::new(Some(token.offset), format!("'@{key}' is not defined"));
        self.scope.globals.get(&key).copied().ok_or_else(undefined)
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Const> {
        let kind = match (self.token.kind, self.token.text) {
            (Kind::Punctuation(b'[' | b'<' | b'{'), _) => self.aggregate(ty)?,
            (Kind::Word, b"c") => {
                self.advance();
                let bytes = self.string()?;
                let byte = self
                    .module
                    .element_type(ty, 0)
                    .filter(|&element| matches!(self.module.type_kind(element), TypeKind::Byte(8)));
                let ty = self.module.array_type(byte.unwrap_or(Type::I8), bytes.len() as u64);
                return Ok(self.module.intern_const(ty, ConstKind::Bytes(bytes.into())));
            }
            (Kind::Word, b"splat") if self.module.scalar_type(ty) != ty => {
                let offset = self.advance().offset;
                let element = self.parenthesized(Self::typed_constant)?;
                self.check_type(
                    offset,
                    self.module.const_type(element),
                    self.module.scalar_type(ty),
                )?;
                ConstKind::Splat(element)
            }
            (Kind::Word, b"asm") => self.inline_asm()?,
            (Kind::Word, b"blockaddress") => self.block_address()?,
            (Kind::Word, b"dso_local_equivalent") => {
                self.advance();
                ConstKind::DsoLocalEquivalent(self.constant(ty)?)
            }
            (Kind::Word, b"no_cfi") => {
                self.advance();
                ConstKind::NoCfi(self.constant(ty)?)
            }
            (Kind::Word, b"ptrauth") => {
                self.advance();
                self.expect(b'(')?;
                ConstKind::PtrAuth(self.constant_list(b')')?.into())
            }
            (Kind::Word, _) => return self.constant_expression(),
            _ => return Err(self.not_of_type(ty)),
        };
        Ok(self.module.intern_const(ty, kind))
    }

    fn constant_list(&mut self, close: u8) -> Result<Vec<Const>> {
        let mut constants = Vec::new();
        self.list(close, |parser| {
            parser.typed_constant().map(|constant| constants.push(constant))
        })?;
        Ok(constants)
    }

    fn aggregate(&mut self, ty: Type) -> Result<ConstKind> {
        let (module, offset) = (self.module, self.token.offset);
        let (open, close): (&[u8], &[u8]) = match module.structural_kind(ty) {
            TypeKind::Array { .. } => (b"[", b"]"),
            TypeKind::Vector { .. } => (b"<", b">"),
            TypeKind::Struct { packed: false, .. } => (b"{", b"}"),
            TypeKind::Struct { .. } => (b"<{", b"}>"),
            _ => return Err(self.not_of_type(ty)),
        };
        open.iter().try_for_each(|&bracket| self.expect(bracket))?;
        let elements = self.constant_list(close[0])?;
        close[1..].iter().try_for_each(|&bracket| self.expect(bracket))?;
        let fits = |(i, &e): (usize, &Const)| {
            module.element_type(ty, i as u64) == Some(module.const_type(e))
        };
        if module.element_count(ty) != Some(elements.len() as u64)
            || !elements.iter().enumerate().all(fits)
        {
            let cause = format!("these elements do not make a '{}'", module.display_type(ty));
            return Err(Error::new(Some(offset), cause));
        }
        Ok(ConstKind::Aggregate(elements.into()))
    }

    fn inline_asm(&mut self) -> Result<ConstKind> {
        self.advance();
        let known = ["sideeffect", "alignstack", "inteldialect", "unwind"];
        let keywords: String =
            known.iter().filter(|w| self.eat_word(w)).flat_map(|w| [w, " "]).collect();
        let template = self.string_symbol()?;
        self.expect(b',')?;
        let (keywords, constraints) = (self.module.symbol(keywords), self.string_symbol()?);
        Ok(ConstKind::Asm(Box::new(InlineAsm { keywords, template, constraints })))
    }

    fn block_address(&mut self) -> Result<ConstKind> {
        self.advance();
        self.parenthesized(|parser| {
            let function = parser.global_reference()?;
            parser.expect(b',')?;
            let token = parser.take(Kind::Local, "a block")?;
            let label = Key::of(token);
            let key = parser.module.symbol(format!("{label:?}"));
            let mut requests =
                parser.scope.block_requests.lock().unwrap_or_else(PoisonError::into_inner);
            requests.push(BlockRequest { function, key, label, offset: token.offset });
            Ok(ConstKind::BlockAddress(function, key))
        })
    }

    #[inline]
    pub fn flags(&mut self) -> Flags {
        std::iter::from_fn(|| self.eat_keyword(Flags::from_keyword)).collect()
    }

    /// An operation on constants. Its type follows from its operands.
    pub fn constant_expression(&mut self) -> Result<Const> {
        let (module, start) = (self.module, self.token);
        let not_a_value = self.expected("a value");
        self.advance();
        let flags = self.flags();
        let mut op = match start.text {
            b"getelementptr" => Op::Gep(Type::VOID),
            b"icmp" => Op::ICmp(self.keyword(IntPredicate::from_keyword, "a predicate")?),
            b"fcmp" => Op::FCmp(self.keyword(FloatPredicate::from_keyword, "a predicate")?),
            word => super::instructions::simple_op(word)
                .or(BinaryOp::from_keyword(word).map(Op::Binary))
                .or(CastOp::from_keyword(word).map(Op::Cast))
                .or((word == b"extractvalue").then(|| Op::ExtractValue(module.intern_indices(&[]))))
                .or((word == b"insertvalue").then(|| Op::InsertValue(module.intern_indices(&[]))))
                .ok_or(not_a_value)?,
        };
        let mut in_range = None;
        if self.eat_word("inrange") {
            in_range = Some(InRange::Bytes(module.symbol(self.argument_text()?)));
        }
        self.expect(b'(')?;
        if let Op::Gep(source) = &mut op {
            *source = self.value_type()?;
            self.expect(b',')?;
        }
        let (mut operands, mut indices, mut target) = (Vec::new(), Vec::new(), None);
        self.list(b')', |parser| {
            if parser.token.kind == Kind::Number {
                return parser.unsigned().map(|index| indices.push(index));
            }
            if parser.eat_word("inrange") {
                in_range = Some(InRange::Operand(operands.len()));
            }
            operands.push(parser.typed_constant()?);
            if matches!(op, Op::Cast(_)) {
                target = Some(parser.expect_word("to").and_then(|()| parser.value_type())?);
            }
            Ok(())
        })?;
        if let Op::ExtractValue(path) | Op::InsertValue(path) = &mut op {
            *path = module.intern_indices(&indices);
        }

        let values: Vec<Value> = operands.iter().map(|&operand| operand.into()).collect();
        let types: Vec<Type> = operands.iter().map(|&operand| module.const_type(operand)).collect();
        let ty = module.pure_result_type(op, &values, &types, target);
        let ty = ty.map_err(|cause| Error::new(Some(start.offset), cause))?;
        if op == Op::Cast(CastOp::BitCast) && types[0] == ty {
            return Ok(operands[0]);
        }
        let expr = ConstExpr { op, flags, operands: operands.into(), in_range };
        Ok(module.intern_const(ty, ConstKind::Expr(Box::new(expr))))
    }
}
