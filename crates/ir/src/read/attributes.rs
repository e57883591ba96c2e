//! Reading attributes and calling conventions.

use smallvec::SmallVec;

use super::Result;
use super::lexer::Kind;
use super::parser::Parser;
use crate::{Attr, AttrKind, AttrSet, CallConv};

/// How the names of calling conventions start, when they do not end in `cc`.
const CONVENTION_PREFIXES: [&str; 6] = ["ptx_", "spir_", "amdgpu_", "aarch64_", "cheriot_", "cc"];

impl Parser<'_, '_> {
    /// The attributes that stand here, with those of the groups that they name.
    #[inline]
    pub fn attributes(&mut self) -> Result<AttrSet> {
        match self.token.kind {
            Kind::Word | Kind::String | Kind::Hash => self.some_attributes(),
            _ => Ok(AttrSet::EMPTY),
        }
    }

    fn some_attributes(&mut self) -> Result<AttrSet> {
        let mut attrs: SmallVec<[Attr; 8]> = SmallVec::new();
        let mut group = AttrSet::EMPTY;
        loop {
            if let (Kind::Hash, Some(number)) = (self.token.kind, self.token.number()) {
                attrs.extend_from_slice(self.module.attrs(group));
                // As in LLVM, a group that is never defined is empty.
                group = self.scope.attribute_groups.get(&number).copied().unwrap_or_default();
                self.advance();
            } else if self.token.kind == Kind::String {
                let key = self.string_symbol()?;
                let value =
                    if self.eat(b'=') { self.string_symbol()? } else { self.module.symbol("") };
                attrs.push(Attr::String(key, value));
            } else if let Some(kind) = self.eat_keyword(AttrKind::from_keyword) {
                attrs.push(self.attribute_argument(kind)?);
            } else if attrs.is_empty() {
                return Ok(group);
            } else {
                return Ok(self.module.with_attrs(group, attrs));
            }
        }
    }

    fn attribute_argument(&mut self, kind: AttrKind) -> Result<Attr> {
        use AttrKind::*;
        Ok(match kind {
            Align | AlignStack if self.at(b'(') => {
                Attr::Int(kind, self.parenthesized(Self::alignment)?.bytes())
            }
            Align | AlignStack => {
                self.eat(b'=');
                Attr::Int(kind, self.alignment()?.bytes())
            }
            DeadOnReturn | UwTable if !self.at(b'(') => Attr::Flag(kind),
            DeadOnReturn | Dereferenceable | DereferenceableOrNull => {
                Attr::Int(kind, self.parenthesized(Self::unsigned)?)
            }
            ByRef | ByVal | ElementType | InAlloca | Preallocated | StructRet => {
                Attr::Type(kind, self.parenthesized(Self::any_type)?)
            }
            Memory => self.module.memory_attr(&self.argument_text()?),
            _ if kind > Align => Attr::Text(kind, self.module.symbol(self.argument_text()?)),
            _ => Attr::Flag(kind),
        })
    }

    /// `attributes #0 = { ... }`
    pub fn attribute_group(&mut self) -> Result<(u32, AttrSet)> {
        self.advance();
        let number = self.token.number().ok_or_else(|| self.expected("a group such as '#0'"))?;
        self.advance();
        self.expect(b'=').and_then(|()| self.expect(b'{'))?;
        let set = self.attributes()?;
        if self.eat(b'}') { Ok((number, set)) } else { Err(self.expected("an attribute")) }
    }

    pub fn calling_convention(&mut self) -> Result<CallConv> {
        let word = self.word();
        if self.eat_word("ccc") {
            Ok(CallConv::C)
        } else if self.eat_word("cc") {
            Ok(match self.unsigned::<u32>()? {
                0 => CallConv::C,
                8 => CallConv::FAST,
                number => CallConv(self.module.symbol(format!("cc{number}"))),
            })
        } else if word.ends_with(b"cc")
            || CONVENTION_PREFIXES.iter().any(|p| word.starts_with(p.as_bytes()))
        {
            self.word_with_arguments().map(CallConv)
        } else {
            Ok(CallConv::C)
        }
    }
}
