//! Reading types.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::lexer::Kind;
use super::parser::Parser;
use super::scope::Key;
use super::{MAX_NESTING, Result};
use crate::{Error, FloatKind, Release, Type, TypeKind};

const MAX_INT_BITS: u32 = 1 << 23;

/// Reads first, so that threads do not fight over the cache line.
#[inline]
fn raise(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

impl Parser<'_, '_> {
    /// Whether what follows `type` defines a structure, and not a synonym.
    pub fn at_structure(&self) -> bool {
        self.at(b'{')
            || self.word() == b"opaque"
            || (self.at(b'<') && self.peek().kind == Kind::Punctuation(b'{'))
    }

    /// A type that values can have.
    #[inline]
    pub fn value_type(&mut self) -> Result<Type> {
        let offset = self.token.offset;
        match self.any_type()? {
            Type::VOID => Err(Error::new(Some(offset), "only a function's result can be void")),
            ty => Ok(ty),
        }
    }

    pub fn any_type(&mut self) -> Result<Type> {
        let mut ty = self.base_type()?;
        for _ in 0..MAX_NESTING {
            ty = match self.token.kind {
                Kind::Punctuation(b'(') => self.nested(|parser| parser.function_type(ty))?,
                Kind::Punctuation(b'*') => self.typed_pointer(ty)?,
                Kind::Word if self.token.text == b"addrspace" => self.typed_pointer(ty)?,
                _ => return Ok(ty),
            };
        }
        Err(self.error(format!("nesting is deeper than the limit of {MAX_NESTING}")).past_limit())
    }

    fn typed_pointer(&mut self, pointee: Type) -> Result<Type> {
        let address_space = self.address_space()?.unwrap_or(0);
        if matches!(pointee, Type::VOID | Type::LABEL) {
            return Err(self.error("there are no pointers to this type: write 'ptr'"));
        }
        self.expect(b'*')?;
        raise(&self.scope.saw_typed_pointer);
        Ok(self.module.pointer_to(pointee, address_space))
    }

    #[inline]
    fn base_type(&mut self) -> Result<Type> {
        let ty = match (self.token.kind, self.token.text) {
            (Kind::Word, b"ptr") => {
                self.advance();
                raise(&self.scope.saw_opaque_pointer);
                return Ok(self.module.ptr_type(self.address_space()?.unwrap_or(0)));
            }
            (Kind::Word, b"i64") => Type::I64,
            (Kind::Word, b"i32") => Type::I32,
            (Kind::Word, b"i8") => Type::I8,
            (Kind::Word, b"i1") => Type::I1,
            (Kind::Word, b"void") => Type::VOID,
            (Kind::Word, b"label") => Type::LABEL,
            (Kind::Word, b"token") => Type::TOKEN,
            (Kind::Word, b"metadata") => Type::METADATA,
            (Kind::Word, b"target") => return self.nested(Self::target_type),
            (Kind::Word, word) => self.module.intern_type(self.rare_scalar(word)?),
            (Kind::Local, _) => {
                let key = Key::of(self.token);
                let found = self.scope.types.get(&key);
                *found.ok_or_else(|| self.error(format!("the type '%{key}' is not defined")))?
            }
            (Kind::Punctuation(b'[' | b'<' | b'{'), _) => return self.nested(Self::compound_type),
            _ => return Err(self.expected("a type")),
        };
        self.advance();
        Ok(ty)
    }

    fn rare_scalar(&self, word: &[u8]) -> Result<TypeKind> {
        let digits = word.strip_prefix(b"i").or(word.strip_prefix(b"b"));
        let width = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
        match (word, width) {
            (_, Some(bits)) if !(1..=MAX_INT_BITS.into()).contains(&bits) => {
                Err(self.error(format!("an integer has 1 to {MAX_INT_BITS} bits")))
            }
            ([b'b', ..], Some(bits)) => {
                self.needs(Release::LLVM_23);
                Ok(TypeKind::Byte(bits as u32))
            }
            (_, Some(bits)) => Ok(TypeKind::Int(bits as u32)),
            (b"x86_mmx", _) => Ok(TypeKind::X86Mmx),
            (b"x86_amx", _) => Ok(TypeKind::X86Amx),
            _ => FloatKind::from_keyword(word)
                .map(TypeKind::Float)
                .ok_or_else(|| self.expected("a type")),
        }
    }

    fn compound_type(&mut self) -> Result<Type> {
        let start = self.token.offset;
        let kind = if self.eat(b'[') {
            let len = self.unsigned()?;
            self.expect_word("x")?;
            let element = self.member_type()?;
            self.expect(b']')?;
            TypeKind::Array { element, len }
        } else if self.eat(b'{') {
            self.struct_fields(false)?
        } else {
            self.advance();
            let kind =
                if self.eat(b'{') { self.struct_fields(true)? } else { self.vector_type(start)? };
            self.expect(b'>')?;
            kind
        };
        Ok(self.module.intern_type(kind))
    }

    fn member_type(&mut self) -> Result<Type> {
        let offset = self.token.offset;
        let ty = self.value_type()?;
        match self.module.type_kind(ty) {
            TypeKind::Label | TypeKind::Metadata | TypeKind::Token | TypeKind::Function(_) => {
                Err(Error::new(Some(offset), "an aggregate cannot hold this type"))
            }
            _ => Ok(ty),
        }
    }

    fn struct_fields(&mut self, packed: bool) -> Result<TypeKind> {
        let mut fields = Vec::new();
        self.list(b'}', |parser| parser.member_type().map(|field| fields.push(field)))?;
        Ok(TypeKind::Struct { fields: fields.into(), packed })
    }

    fn vector_type(&mut self, offset: u32) -> Result<TypeKind> {
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let len = self.unsigned()?;
        self.expect_word("x")?;
        let element = self.value_type()?;
        match self.module.type_kind(element) {
            TypeKind::Int(_)
            | TypeKind::Byte(_)
            | TypeKind::Float(_)
            | TypeKind::Ptr { .. }
            | TypeKind::Target { .. }
                if len > 0 =>
            {
                Ok(TypeKind::Vector { element, len, scalable })
            }
            _ => Err(Error::new(Some(offset), "a vector holds one or more numbers or pointers")),
        }
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        self.advance();
        let (mut params, mut variadic) = (Vec::new(), false);
        self.list(b')', |parser| {
            variadic = parser.eat_word("...");
            if variadic { Ok(()) } else { parser.value_type().map(|param| params.push(param)) }
        })?;
        Ok(self.module.function_type(result, &params, variadic))
    }

    fn target_type(&mut self) -> Result<Type> {
        self.advance();
        self.parenthesized(|parser| {
            let name = parser.string_symbol()?;
            let (mut types, mut integers) = (Vec::new(), Vec::new());
            while parser.eat(b',') {
                match parser.token.kind {
                    Kind::Number => integers.push(parser.unsigned()?),
                    _ => types.push(parser.any_type()?),
                }
            }
            let kind = TypeKind::Target { name, types: types.into(), integers: integers.into() };
            Ok(parser.module.intern_type(kind))
        })
    }

    /// Fails unless a value of type `found` may stand where `expected` is written.
    #[inline]
    pub fn check_type(&self, offset: u32, found: Type, expected: Type) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        let [found, expected] = [found, expected].map(|ty| self.module.display_type(ty));
        Err(Error::new(Some(offset), format!("this value has type '{found}', not '{expected}'")))
    }
}
