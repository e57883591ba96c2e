//! Reading instructions other than calls. Operands collect in [`BodyReader::operands`].

use smallvec::SmallVec;

use super::Result;
use super::body::BodyReader;
use super::lexer::Kind;
use crate::{
    Access, Align, BinaryOp, CastOp, Error, Flags, FloatPredicate, IntPredicate, Op, Ordering,
    Release, RmwOp, Type, TypeKind,
};

/// The operations that take just a list of typed values.
pub(super) fn simple_op(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"select" => Op::Select,
        b"fneg" => Op::FNeg,
        b"freeze" => Op::Freeze,
        b"extractelement" => Op::ExtractElement,
        b"insertelement" => Op::InsertElement,
        b"shufflevector" => Op::ShuffleVector,
        _ => return None,
    })
}

impl BodyReader<'_, '_> {
    /// The operation and the type of the result. `None` for a call that is a debug record.
    pub fn instruction(&mut self) -> Result<Option<(Op, Type)>> {
        let (word, offset) = (self.parser.word(), self.parser.token.offset);
        let rule: fn(&mut Self) -> Result<(Op, Type)> = match word {
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => {
                return self.call();
            }
            b"load" => Self::load,
            b"store" => Self::store,
            b"br" => Self::branch,
            b"alloca" => Self::alloca,
            b"phi" => Self::phi,
            b"ret" => Self::ret,
            b"switch" => Self::switch,
            b"indirectbr" => Self::indirect_branch,
            b"unreachable" => |_| Ok((Op::Unreachable, Type::VOID)),
            b"resume" => |reader| reader.operand().map(|_| (Op::Resume, Type::VOID)),
            b"fence" => |reader| Ok((Op::Fence(reader.atomicity(true)?), Type::VOID)),
            b"cmpxchg" => Self::compare_exchange,
            b"atomicrmw" => Self::read_modify_write,
            b"va_arg" => Self::va_arg,
            b"landingpad" => Self::landing_pad,
            b"catchpad" => |reader| reader.funclet_pad(Op::CatchPad),
            b"cleanuppad" => |reader| reader.funclet_pad(Op::CleanupPad),
            b"catchswitch" => Self::catch_switch,
            b"catchret" => Self::catch_return,
            b"cleanupret" => Self::cleanup_return,
            _ => return self.computation(word, offset).map(Some),
        };
        self.parser.advance();
        rule(self).map(Some)
    }

    /// Reads an operand with its type, and returns the type.
    pub fn operand(&mut self) -> Result<Type> {
        let ty = self.parser.value_type()?;
        self.operand_of(ty).map(|()| ty)
    }

    pub fn operand_of(&mut self, ty: Type) -> Result<()> {
        self.value(ty).map(|value| self.operands.push(value))
    }

    fn next_operand(&mut self) -> Result<Type> {
        self.parser.expect(b',').and_then(|()| self.operand())
    }

    pub fn label(&mut self) -> Result<()> {
        self.parser.expect_word("label").and_then(|()| self.operand_of(Type::LABEL))
    }

    /// Reads `open item, item... close`.
    pub fn list(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.parser.expect(open)?;
        let mut has_more = !self.parser.at(close);
        while has_more {
            item(self)?;
            has_more = self.parser.eat(b',');
        }
        self.parser.expect(close)
    }

    /// Takes a comma, unless it leads to the instruction's metadata.
    fn eat_operand_comma(&mut self) -> bool {
        self.parser.at(b',') && self.parser.lexer.next_byte() != b'!' && self.parser.eat(b',')
    }

    /// An operation that only computes a value, whose type follows from its operands.
    fn computation(&mut self, word: &[u8], offset: u32) -> Result<(Op, Type)> {
        let module = self.parser.module;
        let known = match word {
            b"getelementptr" | b"icmp" | b"fcmp" | b"extractvalue" | b"insertvalue" => None,
            _ => Some(
                (BinaryOp::from_keyword(word).map(Op::Binary))
                    .or_else(|| CastOp::from_keyword(word).map(Op::Cast))
                    .or_else(|| simple_op(word))
                    .ok_or_else(|| self.parser.expected("an instruction"))?,
            ),
        };
        self.parser.advance();
        self.flags = self.parser.flags();
        let op = match word {
            b"icmp" => {
                Some(Op::ICmp(self.parser.keyword(IntPredicate::from_keyword, "a predicate")?))
            }
            b"fcmp" => {
                Some(Op::FCmp(self.parser.keyword(FloatPredicate::from_keyword, "a predicate")?))
            }
            b"getelementptr" => {
                let source = self.parser.value_type()?;
                self.parser.expect(b',').map(|()| Some(Op::Gep(source)))?
            }
            _ => known,
        };
        let mut types: SmallVec<[Type; 8]> = smallvec::smallvec![self.operand()?];
        let (mut target, mut indices) = (None, SmallVec::<[u32; 4]>::new());
        match op {
            Some(Op::Cast(_)) => {
                target =
                    Some(self.parser.expect_word("to").and_then(|()| self.parser.value_type())?)
            }
            Some(Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_)) => {
                self.parser.expect(b',').and_then(|()| self.operand_of(types[0]))?;
                types.push(types[0]);
            }
            _ => {
                while self.eat_operand_comma() {
                    match self.parser.token.kind {
                        Kind::Number if op.is_none() => indices.push(self.parser.unsigned()?),
                        _ => types.push(self.operand()?),
                    }
                }
            }
        }
        let op = op.unwrap_or_else(|| match word {
            b"extractvalue" => Op::ExtractValue(module.intern_indices(&indices)),
            _ => Op::InsertValue(module.intern_indices(&indices)),
        });
        let ty = module.pure_result_type(op, &self.operands, &types, target);
        Ok((op, ty.map_err(|cause| Error::new(Some(offset), cause))?))
    }

    fn phi(&mut self) -> Result<(Op, Type)> {
        self.flags = self.parser.flags();
        let ty = self.parser.value_type()?;
        let mut has_more = self.parser.at(b'[');
        while has_more {
            self.parser.expect(b'[').and_then(|()| self.operand_of(ty))?;
            self.parser.expect(b',').and_then(|()| self.operand_of(Type::LABEL))?;
            self.parser.expect(b']')?;
            has_more = self.eat_operand_comma();
        }
        Ok((Op::Phi, ty))
    }

    fn va_arg(&mut self) -> Result<(Op, Type)> {
        self.operand().and_then(|_| self.parser.expect(b','))?;
        Ok((Op::VaArg, self.parser.value_type()?))
    }
}

/// Memory.
impl BodyReader<'_, '_> {
    /// The scope and the ordering of an access, if it is atomic.
    fn atomicity(&mut self, is_atomic: bool) -> Result<Access> {
        let mut access = Access::default();
        if is_atomic {
            if self.parser.eat_word("syncscope") {
                access.scope = Some(self.parser.parenthesized(|parser| parser.string_symbol())?);
            }
            access.ordering = Some(self.ordering()?);
        }
        Ok(access)
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.parser.keyword(Ordering::from_keyword, "an atomic ordering")
    }

    fn alignment_or(&mut self, ty: Type, default: impl FnOnce() -> Align) -> Result<Align> {
        if self.eat_operand_comma() {
            return self.parser.expect_word("align").and_then(|()| self.parser.alignment());
        }
        Ok(self.default_alignment(ty, default()))
    }

    fn default_alignment(&mut self, ty: Type, align: Align) -> Align {
        let is_the_targets = matches!(self.parser.module.type_kind(ty), TypeKind::Target { .. });
        self.flags
            .set(Flags::IMPLICIT_ALIGN, is_the_targets || !self.parser.module.has_data_layout);
        align
    }

    fn access(&mut self, is_atomic: bool, ty: Type) -> Result<Access> {
        let (module, access) = (self.parser.module, self.atomicity(is_atomic)?);
        Ok(Access { align: self.alignment_or(ty, || module.abi_align(ty))?, ..access })
    }

    fn load(&mut self) -> Result<(Op, Type)> {
        let is_atomic = self.parser.eat_word("atomic");
        self.flags = self.parser.flags();
        let ty = self.parser.value_type()?;
        self.next_operand()?;
        Ok((Op::Load(self.access(is_atomic, ty)?), ty))
    }

    fn store(&mut self) -> Result<(Op, Type)> {
        let is_atomic = self.parser.eat_word("atomic");
        self.flags = self.parser.flags();
        let ty = self.operand()?;
        self.next_operand()?;
        Ok((Op::Store(self.access(is_atomic, ty)?), Type::VOID))
    }

    fn alignment_of_update(&mut self, ty: Type) -> Result<Align> {
        let size = self.parser.module.store_size(ty);
        self.alignment_or(ty, || Align::new(size).unwrap_or_default())
    }

    fn compare_exchange(&mut self) -> Result<(Op, Type)> {
        self.flags = self.parser.flags();
        let ty =
            self.operand().and_then(|_| self.next_operand()).and_then(|_| self.next_operand())?;
        let (access, on_failure) = (self.atomicity(true)?, self.ordering()?);
        let access = Access { align: self.alignment_of_update(ty)?, ..access };
        Ok((
            Op::CmpXchg(access, on_failure),
            self.parser.module.struct_type(&[ty, Type::I1], false),
        ))
    }

    fn read_modify_write(&mut self) -> Result<(Op, Type)> {
        self.flags = self.parser.flags();
        let op = self.parser.keyword(RmwOp::from_keyword, "an atomic operation")?;
        if self.flags.contains(Flags::ELEMENTWISE)
            || matches!(op, RmwOp::FMaximumNum | RmwOp::FMinimumNum)
        {
            self.parser.needs(Release::LLVM_23);
        }
        let ty = self.operand().and_then(|_| self.next_operand())?;
        let access = self.atomicity(true)?;
        Ok((Op::AtomicRmw(op, Access { align: self.alignment_of_update(ty)?, ..access }), ty))
    }

    fn alloca(&mut self) -> Result<(Op, Type)> {
        let module = self.parser.module;
        self.flags = self.parser.flags();
        let ty = self.parser.value_type()?;
        let (mut align, mut address_space) = (None, 0);
        while self.eat_operand_comma() {
            if self.parser.eat_word("align") {
                align = Some(self.parser.alignment()?);
            } else if let Some(space) = self.parser.address_space()? {
                address_space = space;
            } else {
                self.operand()?;
            }
        }
        if self.operands.is_empty() {
            self.operands.push(module.int(Type::I32, 1).into());
        }
        let align = align.unwrap_or_else(|| self.default_alignment(ty, module.preferred_align(ty)));
        Ok((Op::Alloca(ty, align), module.pointer_to(ty, address_space)))
    }
}

/// Control flow and exceptions.
impl BodyReader<'_, '_> {
    fn ret(&mut self) -> Result<(Op, Type)> {
        match self.parser.any_type()? {
            Type::VOID => {}
            ty => self.operand_of(ty)?,
        }
        Ok((Op::Ret, Type::VOID))
    }

    fn branch(&mut self) -> Result<(Op, Type)> {
        if self.operand()? != Type::LABEL {
            self.next_operand().and_then(|_| self.next_operand())?;
        }
        Ok((Op::Br, Type::VOID))
    }

    fn switch(&mut self) -> Result<(Op, Type)> {
        self.operand().and_then(|_| self.next_operand())?;
        self.parser.expect(b'[')?;
        while !self.parser.eat(b']') {
            self.operand().and_then(|_| self.next_operand())?;
        }
        Ok((Op::Switch, Type::VOID))
    }

    fn indirect_branch(&mut self) -> Result<(Op, Type)> {
        self.operand().and_then(|_| self.parser.expect(b','))?;
        self.list(*b"[]", Self::label).map(|()| (Op::IndirectBr, Type::VOID))
    }

    fn landing_pad(&mut self) -> Result<(Op, Type)> {
        let ty = self.parser.value_type()?;
        self.flags.set(Flags::CLEANUP, self.parser.eat_word("cleanup"));
        while self.parser.eat_word("catch") || self.parser.eat_word("filter") {
            self.operand()?;
        }
        Ok((Op::LandingPad, ty))
    }

    fn pad_after(&mut self, word: &str) -> Result<()> {
        self.parser.expect_word(word).and_then(|()| self.operand_of(Type::TOKEN))
    }

    /// Returns whether it names a block.
    fn unwind_clause(&mut self) -> Result<bool> {
        self.parser.expect_word("unwind")?;
        match self.parser.eat_word("to") {
            true => self.parser.expect_word("caller").map(|()| false),
            false => self.label().map(|()| true),
        }
    }

    fn funclet_pad(&mut self, op: Op) -> Result<(Op, Type)> {
        self.pad_after("within")?;
        self.list(*b"[]", Self::operand_or_metadata).map(|()| (op, Type::TOKEN))
    }

    fn catch_switch(&mut self) -> Result<(Op, Type)> {
        self.pad_after("within").and_then(|()| self.list(*b"[]", Self::label))?;
        Ok((Op::CatchSwitch(self.unwind_clause()?), Type::TOKEN))
    }

    fn catch_return(&mut self) -> Result<(Op, Type)> {
        self.pad_after("from").and_then(|()| self.parser.expect_word("to"))?;
        self.label().map(|()| (Op::CatchRet, Type::VOID))
    }

    fn cleanup_return(&mut self) -> Result<(Op, Type)> {
        self.pad_after("from")
            .and_then(|()| self.unwind_clause())
            .map(|_| (Op::CleanupRet, Type::VOID))
    }
}
