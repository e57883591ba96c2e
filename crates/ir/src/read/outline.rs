//! The first pass over a text: finds where each top-level entity is, and skips what is in brackets.
//!
//! With the outline, entities can be read in an order that needs no forward references.

use super::Result;
use super::lexer::{Kind, Lexer, Token};
use crate::Error;

/// One top-level entity.
#[derive(Clone, Copy)]
pub(super) struct Entity<'t> {
    /// The first token.
    pub head: Token<'t>,
    /// Where the next entity starts.
    pub end: u32,
    /// The name of the function, for `define` and `declare`.
    pub function: Option<Token<'t>>,
    /// Where the braces that end the entity open, if it ends in braces.
    pub braces: Option<u32>,
}

impl Entity<'_> {
    pub fn is_definition(&self) -> bool {
        (self.head.kind, self.head.text) == (Kind::Word, b"define")
    }
}

#[derive(Default)]
pub(super) struct Outline<'t> {
    /// The target, the source's name, assembly, comdats and summaries.
    pub header: Vec<Entity<'t>>,
    pub types: Vec<Entity<'t>>,
    pub attribute_groups: Vec<Entity<'t>>,
    pub globals: Vec<Entity<'t>>,
    /// The number of each node, where it starts, and where the next entity does.
    pub nodes: Vec<(u32, u32, u32)>,
    pub named_metadata: Vec<Entity<'t>>,
}

impl<'t> Outline<'t> {
    pub fn of(text: &'t [u8], start: usize) -> Result<Self> {
        let mut outline = Self::default();
        let mut lexer = Lexer { text, position: start };
        let mut token = lexer.next();
        while token.kind != Kind::End {
            let mut entity = Entity { head: token, end: 0, function: None, braces: None };
            let mut previous = token;
            token = lexer.next();
            while !starts_entity(previous, token, &lexer) {
                entity.braces = (token.kind == Kind::Punctuation(b'{')).then_some(token.offset);
                match token.kind {
                    Kind::Punctuation(b'{') => skip(&mut lexer, token, b'{', b'}')?,
                    Kind::Punctuation(b'(') => skip(&mut lexer, token, b'(', b')')?,
                    Kind::Global => entity.function = entity.function.or(Some(token)),
                    _ => {}
                }
                previous = std::mem::replace(&mut token, lexer.next());
            }
            outline.add(Entity { end: token.offset, ..entity });
        }
        Ok(outline)
    }

    fn add(&mut self, entity: Entity<'t>) {
        let Entity { head, end, .. } = entity;
        match (head.kind, head.text) {
            (Kind::Metadata, _) => match head.number() {
                Some(number) => self.nodes.push((number, head.offset, end)),
                None => self.named_metadata.push(entity),
            },
            (Kind::Global, _) => self.globals.push(Entity { function: None, ..entity }),
            (Kind::Word, b"define" | b"declare") => self.globals.push(entity),
            (Kind::Word, b"attributes") => self.attribute_groups.push(entity),
            (Kind::Local, _) => self.types.push(entity),
            // The order of uses changes no meaning, and is not kept.
            (Kind::Word, b"uselistorder" | b"uselistorder_bb") => {}
            _ => self.header.push(entity),
        }
    }
}

fn starts_entity(previous: Token<'_>, token: Token<'_>, lexer: &Lexer<'_>) -> bool {
    match token.kind {
        Kind::End => true,
        Kind::Punctuation(b'^') => true,
        _ if previous.kind == Kind::Punctuation(b'=') => false,
        Kind::Global | Kind::Local | Kind::Comdat | Kind::Metadata => {
            lexer.clone().next().kind == Kind::Punctuation(b'=')
        }
        Kind::Word => match token.text {
            b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
            b"uselistorder" | b"uselistorder_bb" | b"deplibs" => true,
            b"target" => lexer.clone().next().kind == Kind::Word,
            _ => false,
        },
        _ => false,
    }
}

fn skip(lexer: &mut Lexer<'_>, token: Token<'_>, open: u8, close: u8) -> Result<()> {
    lexer.skip_balanced(open, close).ok_or_else(|| {
        Error::new(Some(token.offset), format!("this '{}' is never closed", char::from(open)))
    })
}
