//! Reading the body of a function: its blocks, and the names of its values.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Result;
use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::scope::Key;
use crate::{
    Block, Body, DebugRecord, Error, Flags, Global, Inst, Op, Place, RecordKind, Release, Type,
    Value,
};

/// For a guess at the size of a body, so that its arenas seldom have to grow.
const BYTES_PER_INST: usize = 32;
const MAX_EXPECTED_INSTS: usize = 1 << 16;

/// A body, and what the module must learn from it.
#[derive(Default)]
pub(super) struct ReadBody<'t> {
    pub body: Body,
    pub numbered_blocks: Vec<(u32, Block)>,
    /// Intrinsics that are called but not declared. If there are any, the body is incomplete.
    pub undeclared: Vec<(Key<'t>, Type)>,
    pub calls_debug_intrinsics: bool,
}

struct Binding {
    value: Value,
    /// Where it was first used, for as long as it is not defined.
    awaited_at: Option<u32>,
}

pub(super) struct BodyReader<'a, 't> {
    pub parser: Parser<'a, 't>,
    pub read: ReadBody<'t>,
    /// The operands of the instruction that is being read.
    pub operands: SmallVec<[Value; 8]>,
    pub flags: Flags,
    /// The debug records that wait for the next instruction.
    pub records: Vec<DebugRecord>,
    bindings: FxHashMap<Key<'t>, Binding>,
    awaited_count: usize,
    next_number: u32,
}

impl<'a, 't> BodyReader<'a, 't> {
    /// `length` is that of the function's text.
    pub fn read(
        mut parser: Parser<'a, 't>,
        function: Global,
        length: usize,
    ) -> Result<ReadBody<'t>> {
        let mut names = Vec::new();
        let ty = parser.function_header(function, false, |name| names.push(name))?.ty;
        let mut body = Body::new(&parser.module.signature(ty).params);
        let expected = (length / BYTES_PER_INST).min(MAX_EXPECTED_INSTS);
        body.reserve(expected, expected / 4);
        let mut reader = Self {
            parser,
            read: ReadBody { body, ..ReadBody::default() },
            operands: SmallVec::new(),
            flags: Flags::empty(),
            records: Vec::new(),
            bindings: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            awaited_count: 0,
            next_number: 0,
        };
        for (arg, name) in reader.read.body.args().zip(names) {
            reader.define(name, |_, _| arg)?;
        }
        reader.parser.expect(b'{')?;
        reader.block()?;
        while !reader.parser.at(b'}') && !reader.parser.word().starts_with(b"uselistorder") {
            reader.block()?;
        }
        reader.finish()
    }

    fn finish(mut self) -> Result<ReadBody<'t>> {
        if self.awaited_count > 0 {
            let awaited = self.bindings.iter().filter_map(|(key, b)| Some((b.awaited_at?, key)));
            let (offset, key) = awaited.min_by_key(|entry| entry.0).expect("one is awaited");
            return Err(Error::new(Some(offset), format!("'%{key}' is not defined")));
        }
        self.read.body.shrink_to_fit();
        Ok(self.read)
    }

    /// Binds a name, or the next number. `make` gets the stand-in that earlier uses were given.
    fn define(
        &mut self,
        name: Option<Token<'t>>,
        make: impl FnOnce(&mut Body, Option<Value>) -> Value,
    ) -> Result<Value> {
        let offset = name.unwrap_or(self.parser.token).offset;
        let key = name.map(Key::of).filter(|key| *key != Key::Name(b""[..].into()));
        let key = key.unwrap_or(Key::Number(self.next_number));
        if let Key::Number(number) = key {
            if number < self.next_number {
                let cause =
                    format!("numbers must rise: expected '%{}' or higher", self.next_number);
                return Err(Error::new(Some(offset), cause));
            }
            self.next_number = number.saturating_add(1);
        }
        let body = &mut self.read.body;
        let value = match self.bindings.get_mut(&key) {
            None => {
                let value = make(body, None);
                self.bindings.insert(key.clone(), Binding { value, awaited_at: None });
                value
            }
            Some(Binding { value: stand_in, awaited_at }) => {
                let twice = || Error::new(Some(offset), format!("'%{key}' is defined twice"));
                let used_at = awaited_at.take().ok_or_else(twice)?;
                let value = make(body, Some(*stand_in));
                let [found, expected] =
                    [value, *stand_in].map(|v| body.type_of(self.parser.module, v));
                self.parser.check_type(used_at, found, expected)?;
                body.replace_all_uses(*stand_in, value);
                *stand_in = value;
                self.awaited_count -= 1;
                value
            }
        };
        match (key, value) {
            (Key::Name(name), _) => body.set_unique_name(value, &name),
            (Key::Number(number), Value::Block(block)) => {
                self.read.numbered_blocks.push((number, block))
            }
            _ => {}
        }
        Ok(value)
    }

    fn block(&mut self) -> Result<()> {
        let label = (self.parser.token.kind == Kind::Label).then(|| self.parser.advance());
        let value = self.define(label, |body, stand_in| {
            stand_in.and_then(Value::as_block).unwrap_or_else(|| body.create_block()).into()
        })?;
        let block = value.as_block().expect("a label names a block");
        self.read.body.place_block(block, None);
        loop {
            if self.parser.token.kind == Kind::Hash {
                let kind =
                    self.parser.token.text.strip_prefix(b"dbg_").and_then(RecordKind::from_keyword);
                let kind = kind.ok_or_else(|| self.parser.expected("a debug record"))?;
                self.parser.advance();
                self.parser.needs(Release::LLVM_19);
                self.debug_record(kind, false)?;
            } else if self.statement(block)? {
                return Ok(());
            }
        }
    }

    /// Reads an instruction with its name and metadata. Returns whether it ends the block.
    fn statement(&mut self, block: Block) -> Result<bool> {
        let offset = self.parser.token.offset;
        let name = (self.parser.token.kind == Kind::Local).then(|| self.parser.advance());
        if name.is_some() {
            self.parser.expect(b'=')?;
        }
        self.operands.clear();
        self.flags = Flags::empty();
        let Some((op, ty)) = self.instruction()? else { return Ok(false) };

        let body = &mut self.read.body;
        let inst = body.create(op, ty, &self.operands);
        body.set_flags(inst, self.flags);
        body.set_offset(inst, offset);
        body.place(inst, Place::End(block));
        for record in self.records.drain(..) {
            body.add_record(record, inst);
        }
        if ty != Type::VOID {
            self.define(name, |_, _| inst.into())?;
        } else if name.is_some() {
            return Err(Error::new(
                Some(offset),
                "an instruction with no result cannot have a name",
            ));
        }
        self.attachments(inst).map(|()| op.is_terminator())
    }

    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let mut others: SmallVec<[_; 4]> = SmallVec::new();
        while self.parser.eat(b',') {
            if (self.parser.token.kind, self.parser.token.text) == (Kind::Metadata, b"dbg") {
                self.parser.advance();
                self.read.body.set_location(inst, Some(self.parser.node()?));
            } else {
                others.push(self.parser.attachment()?);
            }
        }
        self.read.body.set_attachments(inst, self.parser.module.attach(&others));
        Ok(())
    }

    /// A value whose type has been read.
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        if self.parser.token.kind != Kind::Local {
            return self.parser.constant(ty).map(Value::Const);
        }
        let (token, body) = (self.parser.advance(), &mut self.read.body);
        let binding = self.bindings.entry(Key::of(token)).or_insert_with(|| {
            self.awaited_count += 1;
            let value = match ty {
                Type::LABEL => body.create_block().into(),
                _ => body.create(Op::Freeze, ty, &[]).into(),
            };
            Binding { value, awaited_at: Some(token.offset) }
        });
        let found = body.type_of(self.parser.module, binding.value);
        self.parser.check_type(token.offset, found, ty).map(|()| binding.value)
    }

    pub fn typed_value(&mut self) -> Result<Value> {
        let ty = self.parser.value_type()?;
        self.value(ty)
    }
}
