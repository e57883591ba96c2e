//! Reading metadata.

use smallvec::SmallVec;

use super::Result;
use super::lexer::Kind;
use super::parser::Parser;
use crate::schema::{names, schema_of};
use crate::{Field, Md, Node, NodeData, Symbol};

impl Parser<'_, '_> {
    /// `!0`, or a node that is written in place.
    pub fn node(&mut self) -> Result<Node> {
        let Some(number) = self.token.number().filter(|_| self.token.kind == Kind::Metadata) else {
            return self.nested(Self::node_contents).map(|data| self.module.add_node(data));
        };
        let node = self.scope.node(number);
        let node = node.ok_or_else(|| self.error(format!("'!{number}' is not defined")))?;
        self.advance();
        Ok(node)
    }

    /// `!{!0, !1}`, as named metadata has it.
    pub fn node_list(&mut self) -> Result<Vec<Node>> {
        self.expect(b'!').and_then(|()| self.expect(b'{'))?;
        let mut nodes = Vec::new();
        self.list(b'}', |parser| parser.node().map(|node| nodes.push(node)))?;
        Ok(nodes)
    }

    pub fn node_contents(&mut self) -> Result<NodeData> {
        let distinct = self.eat_word("distinct");
        if self.eat(b'!') {
            return Ok(NodeData { distinct, ..self.tuple()? });
        }
        if self.token.kind != Kind::Metadata
            || !(self.token.text.starts_with(b"DI") || self.token.text == b"GenericDINode")
        {
            return Err(self.expected("a metadata node"));
        }
        let kind = self.advance().text;
        let mut fields: SmallVec<[Field; 16]> = SmallVec::new();
        let schema = schema_of(kind);
        // What LLVM printed is canonical already, and one walk along the schema shows that.
        let (mut ahead, mut is_canonical) = (schema.iter(), true);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let key = (parser.token.kind == Kind::Label).then(|| parser.advance().text);
            let value = parser.field_value()?;
            let entry = ahead.find(|entry| names(entry, key.unwrap_or_default()));
            is_canonical &=
                entry.is_some_and(|e| e.ends_with('!') || !parser.module.is_blank(value));
            fields.push(Field { key: key.map(|key| parser.intern_word(key)), value });
            Ok(())
        })?;
        let fields = match is_canonical || schema.is_empty() {
            true => fields[..].into(),
            false => self.module.canonical_fields(schema, &fields),
        };
        Ok(NodeData { kind: Some(self.intern_word(kind)), distinct, fields })
    }

    fn tuple(&mut self) -> Result<NodeData> {
        let mut fields: SmallVec<[Field; 16]> = SmallVec::new();
        self.expect(b'{')?;
        self.list(b'}', |parser| {
            parser.metadata().map(|value| fields.push(Field { key: None, value }))
        })?;
        Ok(NodeData { kind: None, distinct: false, fields: fields[..].into() })
    }

    /// Whether metadata proper stands here, and not a value that is used as metadata.
    pub fn at_metadata(&self) -> bool {
        self.token.kind == Kind::Metadata || self.at(b'!') || self.word() == b"null"
    }

    /// An operand of a tuple.
    pub fn metadata(&mut self) -> Result<Md> {
        if self.eat_word("null") {
            Ok(Md::Null)
        } else if self.at(b'!') && self.peek().kind == Kind::String {
            self.advance();
            self.string_symbol().map(Md::String)
        } else if self.at_metadata() {
            self.node().map(Md::Node)
        } else {
            self.typed_constant().map(Md::Const)
        }
    }

    fn field_value(&mut self) -> Result<Md> {
        let token = self.token;
        let is_bare = |next: Kind| matches!(next, Kind::Punctuation(b',' | b')' | b'|'));
        match token.kind {
            Kind::String => self.string_symbol().map(Md::String),
            Kind::Punctuation(b'{') => {
                self.nested(Self::tuple).map(|data| self.module.add_node(data).into())
            }
            Kind::Word if token.text == b"null" || !is_bare(self.peek().kind) => self.metadata(),
            Kind::Word | Kind::Number => {
                self.advance();
                if !self.at(b'|') {
                    return Ok(token
                        .number()
                        .map_or_else(|| Md::Word(self.intern_word(token.text)), Md::Number));
                }
                let mut flags = token.text.to_vec();
                while self.eat(b'|') {
                    let kind =
                        if self.token.kind == Kind::Number { Kind::Number } else { Kind::Word };
                    flags.extend([b" | ", self.take(kind, "a flag")?.text].concat());
                }
                Ok(Md::Word(self.module.symbol(flags)))
            }
            _ => self.metadata(),
        }
    }

    /// `!kind !0`
    pub fn attachment(&mut self) -> Result<(Symbol, Node)> {
        let kind = self.take(Kind::Metadata, "metadata such as '!dbg'")?.text;
        Ok((self.intern_word(kind), self.node()?))
    }
}
