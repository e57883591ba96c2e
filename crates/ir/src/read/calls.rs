//! Reading calls, and debug records, which older releases write as calls.

use smallvec::SmallVec;

use super::Result;
use super::body::BodyReader;
use super::lexer::Kind;
use super::scope::Key;
use crate::{Attributes, Call, DebugRecord, Md, Op, RecordKind, Tail, Type, TypeKind, Value};

impl BodyReader<'_, '_> {
    /// `call`, `invoke` or `callbr`. `None` if it is a debug record.
    pub fn call(&mut self) -> Result<Option<(Op, Type)>> {
        let module = self.parser.module;
        let tail = self.parser.eat_keyword(Tail::from_keyword);
        if tail.is_some() && self.parser.word() != b"call" {
            return Err(self.parser.expected("'call'"));
        }
        let keyword = self.parser.advance().text;
        self.flags = self.parser.flags();
        let convention = self.parser.calling_convention()?;
        let mut attributes = Attributes::default();
        attributes.result = self.parser.attributes()?;
        let space =
            self.parser.address_space()?.unwrap_or(module.data_layout().program_address_space);
        let written_type = self.parser.any_type()?;
        if let Some(kind) = self.debug_intrinsic().filter(|_| keyword == b"call") {
            self.parser.advance();
            self.read.calls_debug_intrinsics = true;
            return self.debug_record(kind, true).map(|()| None);
        }

        // The callee's type follows from the arguments, so it is read after them.
        let at_callee = (self.parser.token, self.parser.lexer.position);
        self.skip_callee()?;
        self.operands.push(Value::Metadata(Md::Null));
        let arg_types = self.arguments(&mut attributes)?;
        let ty = match module.type_kind(written_type) {
            TypeKind::Function(_) => written_type,
            _ => module.function_type(written_type, &arg_types, false),
        };
        let after_arguments = (self.parser.token, self.parser.lexer.position);
        (self.parser.token, self.parser.lexer.position) = at_callee;
        self.operands[0] = self.callee(ty, space)?;
        (self.parser.token, self.parser.lexer.position) = after_arguments;

        attributes.function = self.parser.attributes()?;
        let (attrs, bundles) = (module.attr_list(attributes), self.bundles()?);
        let call = Call { attrs, convention, tail, bundles, ..Call::new(ty, arg_types.len()) };
        if keyword != b"call" {
            self.parser.expect_word("to").and_then(|()| self.label())?;
        }
        let op = match keyword {
            b"call" => Op::Call(call),
            b"invoke" => self
                .parser
                .expect_word("unwind")
                .and_then(|()| self.label())
                .map(|()| Op::Invoke(call))?,
            _ => self.list(*b"[]", Self::label).map(|()| Op::CallBr(call))?,
        };
        Ok(Some((op, module.signature(ty).result)))
    }

    fn skip_callee(&mut self) -> Result<()> {
        let parser = &mut self.parser;
        let first = parser.advance();
        if first.kind != Kind::Word
            || matches!(first.text, b"null" | b"undef" | b"poison" | b"zeroinitializer")
        {
            return Ok(());
        }
        while matches!(
            parser.token.kind,
            Kind::Word | Kind::String | Kind::Global | Kind::Punctuation(b',')
        ) {
            parser.advance();
        }
        match first.text {
            b"asm" | b"no_cfi" | b"dso_local_equivalent" => Ok(()),
            _ => parser.bracketed_text(b'(', b')').map(drop),
        }
    }

    fn callee(&mut self, ty: Type, address_space: u32) -> Result<Value> {
        let token = self.parser.token;
        if token.kind == Kind::Global && token.text.starts_with(b"llvm.") {
            let key = Key::of(token);
            if !self.parser.scope.globals.contains_key(&key) {
                self.read.undeclared.push((key, ty));
                return Ok(Value::Metadata(Md::Null));
            }
        }
        self.value(self.parser.module.pointer_to(ty, address_space))
    }

    fn arguments(&mut self, attributes: &mut Attributes) -> Result<SmallVec<[Type; 8]>> {
        let mut types = SmallVec::new();
        self.list(*b"()", |reader| {
            // A `musttail` call passes its caller's variable arguments on.
            if reader.parser.eat_word("...") {
                return Ok(());
            }
            let ty = reader.parser.value_type()?;
            attributes.set_param(types.len(), reader.parser.attributes()?);
            types.push(ty);
            let value = match ty {
                Type::METADATA => reader.metadata_operand()?,
                _ => reader.value(ty)?,
            };
            reader.operands.push(value);
            Ok(())
        })?;
        Ok(types)
    }

    /// Metadata, or a value that stands for itself.
    fn metadata_operand(&mut self) -> Result<Value> {
        if self.parser.at_metadata() {
            self.parser.metadata().map(Value::Metadata)
        } else {
            self.typed_value()
        }
    }

    /// An operand of a bundle or of a pad.
    pub fn operand_or_metadata(&mut self) -> Result<()> {
        let value = match self.parser.eat_word("metadata") {
            true => Value::Metadata(self.parser.metadata()?),
            false => self.typed_value()?,
        };
        self.operands.push(value);
        Ok(())
    }

    fn bundles(&mut self) -> Result<crate::Bundles> {
        let mut bundles = Vec::new();
        if self.parser.at(b'[') {
            self.list(*b"[]", |reader| {
                let (tag, start) = (reader.parser.string_symbol()?, reader.operands.len());
                reader.list(*b"()", Self::operand_or_metadata)?;
                bundles.push((tag, (reader.operands.len() - start) as u32));
                Ok(())
            })?;
        }
        Ok(self.parser.module.intern_bundles(&bundles))
    }
}

/// Debug records.
impl BodyReader<'_, '_> {
    fn debug_intrinsic(&self) -> Option<RecordKind> {
        let token = Some(self.parser.token).filter(|token| token.kind == Kind::Global)?;
        RecordKind::from_keyword(token.text.strip_prefix(b"llvm.dbg.")?)
    }

    /// Moves past `punctuation`, and the `metadata` that a call has before each argument.
    fn next_record_operand(&mut self, punctuation: u8, is_call: bool) -> Result<()> {
        self.parser.expect(punctuation)?;
        if is_call && self.parser.eat_word("i64") {
            // Long ago `llvm.dbg.value` had an offset here.
            self.parser.advance();
            self.parser.expect(b',')?;
        }
        if is_call { self.parser.expect_word("metadata") } else { Ok(()) }
    }

    fn record_metadata(&mut self, is_call: bool) -> Result<Md> {
        self.next_record_operand(b',', is_call).and_then(|()| self.parser.metadata())
    }

    /// Reads from the opening parenthesis on, and keeps the record for the next instruction.
    pub fn debug_record(&mut self, kind: RecordKind, is_call: bool) -> Result<()> {
        let mut record =
            DebugRecord::new(kind, Value::Metadata(Md::Null), Md::Null, Md::Null, None);
        record.values.clear();
        self.next_record_operand(b'(', is_call)?;
        if kind == RecordKind::Label {
            record.variable = self.parser.metadata()?;
        } else {
            record.is_list =
                (self.parser.token.kind, self.parser.token.text) == (Kind::Metadata, b"DIArgList");
            if record.is_list {
                self.parser.advance();
                self.list(*b"()", |reader| {
                    reader.typed_value().map(|value| record.values.push(value))
                })?;
            } else {
                record.values.push(self.metadata_operand()?);
            }
            record.variable = self.record_metadata(is_call)?;
            record.expression = self.record_metadata(is_call)?;
        }
        if kind == RecordKind::Assign {
            let id = self.record_metadata(is_call)?;
            self.next_record_operand(b',', is_call)?;
            record.values.push(self.metadata_operand()?);
            record.assignment = Some((id, self.record_metadata(is_call)?));
        }
        if !is_call {
            record.location = self.record_metadata(false)?.as_node();
        }
        self.parser.expect(b')')?;
        if is_call {
            self.parser.attributes()?;
            while self.parser.eat(b',') {
                let (key, node) = self.parser.attachment()?;
                record.location =
                    record.location.or((self.parser.module.text(key) == b"dbg").then_some(node));
            }
        }
        self.records.push(record);
        Ok(())
    }
}
