//! Reads the entities of an outline, in an order in which each needs only earlier ones.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::PoisonError;

use rustc_hash::FxHashMap;

use super::body::BodyReader;
use super::lexer::{Kind, unescape};
use super::outline::{Entity, Outline};
use super::parser::Parser;
use super::scope::{Key, Scope};
use super::{MAX_NESTING, ReadOptions, Result, upgrade};
use crate::{
    DataLayout, Error, Function, Global, GlobalData, GlobalKind, Id, IdMap, Module, NodeData,
    Triple, Type, TypeKind,
};

/// How many metadata nodes one task reads.
const NODES_PER_TASK: usize = 2048;

pub(super) fn read<'t>(
    outline: &Outline<'t>,
    scope: &mut Scope<'t>,
    options: &ReadOptions,
    typed_pointers: bool,
) -> Result<Module> {
    let mut module = Module::default();
    module.parallel = options.parallel;
    module.dialect.typed_pointers = typed_pointers;
    let mut stages = Stages { module, scope, outline, options };
    stages.header()?;
    stages.types()?;
    stages.attribute_groups()?;
    stages.reserve_nodes()?;
    let definitions = stages.globals()?;
    stages.module.settle_tables();
    stages.nodes()?;
    stages.bodies(definitions)?;
    stages.module.settle_tables();
    Ok(stages.module)
}

struct Stages<'a, 't> {
    module: Module,
    scope: &'a mut Scope<'t>,
    outline: &'a Outline<'t>,
    options: &'a ReadOptions,
}

fn redefinition(offset: u32, name: std::fmt::Arguments<'_>) -> Error {
    Error::new(Some(offset), format!("'{name}' is defined twice"))
}

impl Parser<'_, '_> {
    fn expect_end(&self, end: u32) -> Result<()> {
        if self.token.offset == end { Ok(()) } else { Err(self.expected("a top-level entity")) }
    }
}

impl<'t> Stages<'_, 't> {
    /// Applies `rule` to an entity, all of which it must take.
    fn whole<T>(
        &self,
        entity: &Entity<'t>,
        rule: impl FnOnce(&mut Parser<'_, 't>) -> Result<T>,
    ) -> Result<T> {
        let mut parser = Parser::new(&self.module, self.scope, entity.head.offset);
        let result = rule(&mut parser)?;
        parser.expect_end(entity.end).map(|()| result)
    }

    /// Like [`Self::whole`], for `NAME = ...`.
    fn definition<T>(
        &self,
        entity: &Entity<'t>,
        rule: impl FnOnce(&mut Parser<'_, 't>) -> Result<T>,
    ) -> Result<T> {
        self.whole(entity, |parser| {
            parser.advance();
            parser.expect(b'=').and_then(|()| rule(parser))
        })
    }

    fn header(&mut self) -> Result<()> {
        let options = self.options;
        let mut layout_offset = None;
        for entity in &self.outline.header {
            match (entity.head.kind, entity.head.text) {
                (Kind::Word, b"source_filename") => {
                    self.module.source_filename =
                        Some(self.definition(entity, |p| p.string_symbol())?);
                }
                (Kind::Word, b"target") => {
                    let (is_triple, value) = self.whole(entity, |parser| parser.target())?;
                    if is_triple {
                        self.module.triple = Some(value);
                        self.module.triple_offset = Some(entity.head.offset);
                    } else {
                        (self.module.data_layout_text, layout_offset) =
                            (Some(value), Some(entity.head.offset));
                    }
                }
                (Kind::Word, b"module") => {
                    let lines = self.whole(entity, |parser| parser.module_assembly())?;
                    self.module.assembly.extend(lines);
                }
                (Kind::Word, b"deplibs") => {}
                (Kind::Comdat, name) => {
                    let selection = self.definition(entity, |parser| parser.comdat_selection())?;
                    self.module.comdats.insert(self.module.symbol(unescape(name)), selection);
                }
                (Kind::Punctuation(b'^'), _) => {
                    let text = &self.scope.text[entity.head.offset as usize..entity.end as usize];
                    self.module.summaries.push(self.module.symbol(text.trim_ascii_end()));
                }
                _ => self.whole(entity, |_| Ok(()))?,
            }
        }
        let module = &mut self.module;
        let overridden = |text: &Option<String>| text.as_ref().map(|text| module.symbol(text));
        let (triple, layout) = (overridden(&options.triple), overridden(&options.data_layout));
        module.triple = triple.or(module.triple);
        module.data_layout_text = layout.or(module.data_layout_text);

        let written = module.data_layout_text.map_or(&[][..], |text| module.text(text));
        let layout = if written.is_empty() && !module.triple().is_empty() {
            Triple::new(module.triple()).data_layout()
        } else {
            Some(String::from_utf8_lossy(written).into_owned())
        };
        module.has_data_layout = layout.is_some();
        module.data_layout = DataLayout::parse(&layout.unwrap_or_default()).map_err(|entry| {
            Error::new(layout_offset, format!("the data layout has a malformed entry, '{entry}'"))
        })?;
        Ok(())
    }

    fn types(&mut self) -> Result<()> {
        let mut structures = Vec::new();
        let mut synonyms = Vec::new();
        for entity in &self.outline.types {
            let mut parser = Parser::new(&self.module, self.scope, entity.head.offset);
            let key = Key::of(parser.advance());
            parser.expect(b'=').and_then(|()| parser.expect_word("type"))?;
            if !parser.at_structure() {
                synonyms.push((entity, key));
                continue;
            }
            let numbered = matches!(key, Key::Number(_));
            let name = self.module.symbol(unescape(entity.head.text));
            let ty = self.module.intern_type(TypeKind::Named { name, numbered });
            if self.scope.types.insert(key.clone(), ty).is_some() {
                return Err(redefinition(entity.head.offset, format_args!("%{key}")));
            }
            structures.push((entity, ty));
        }
        for (entity, key) in synonyms {
            let ty =
                self.definition(entity, |p| p.expect_word("type").and_then(|()| p.any_type()))?;
            self.check_nesting(ty, entity, &mut IdMap::default())?;
            self.scope.types.insert(key, ty);
        }
        for &(entity, ty) in &structures {
            let definition = self.definition(entity, |parser| {
                parser.advance();
                if parser.eat_word("opaque") { Ok(None) } else { parser.any_type().map(Some) }
            })?;
            self.module.types[ty].definition.get_or_init(|| definition);
        }
        let mut heights = IdMap::default();
        structures.iter().try_for_each(|&(entity, ty)| self.check_nesting(ty, entity, &mut heights))
    }

    /// Names let types nest without brackets, and even contain themselves.
    fn check_nesting(
        &self,
        ty: Type,
        entity: &Entity<'t>,
        heights: &mut IdMap<Type, usize>,
    ) -> Result<()> {
        fn height(
            module: &Module,
            ty: Type,
            room: usize,
            known: &mut IdMap<Type, usize>,
        ) -> Option<usize> {
            if known[ty] == 0 {
                let is_named = |ty| matches!(module.type_kind(ty), TypeKind::Named { .. });
                let mut tallest = 0;
                for inner in
                    module.subtypes(ty).filter(|&t| !(module.is_pointer(ty) && is_named(t)))
                {
                    tallest = tallest.max(height(module, inner, room.checked_sub(1)?, known)?);
                }
                known[ty] = tallest + 1;
            }
            Some(known[ty]).filter(|&height| height <= room)
        }
        height(&self.module, ty, MAX_NESTING, heights).map(drop).ok_or_else(|| {
            let cause = format!(
                "this type contains itself, or nests deeper than the limit of {MAX_NESTING}"
            );
            Error::new(Some(entity.head.offset), cause)
        })
    }

    fn attribute_groups(&mut self) -> Result<()> {
        for entity in &self.outline.attribute_groups {
            let (number, set) = self.whole(entity, |parser| parser.attribute_group())?;
            let group = self.scope.attribute_groups.entry(number).or_default();
            *group = self.module.with_attrs(*group, self.module.attrs(set).iter().copied());
        }
        Ok(())
    }

    fn reserve_nodes(&mut self) -> Result<()> {
        for &(number, offset, _) in &self.outline.nodes {
            let node = self.module.nodes.push_distinct_mut(NodeData::default());
            if self.scope.node(number).is_some() {
                return Err(redefinition(offset, format_args!("!{number}")));
            } else if number == self.scope.nodes_in_order && node.index() == number as usize {
                self.scope.nodes_in_order += 1;
            } else {
                self.scope.other_nodes.insert(number, node);
            }
        }
        Ok(())
    }

    /// Reads all but the bodies. Returns each defined function with where its definition starts.
    fn globals(&mut self) -> Result<Vec<(Global, Range<u32>)>> {
        let mut named = Vec::with_capacity(self.outline.globals.len());
        for entity in &self.outline.globals {
            if let Some(global) = self.reserve_global(entity)? {
                named.push((global, entity));
            }
        }
        // Initializers mention other globals, whose types must be known by then.
        for heads_only in [true, false] {
            let parsed = self.module.map_each(named.clone(), |(global, entity)| {
                let mut parser = Parser::new(&self.module, self.scope, entity.head.offset);
                let data = parser.global(global, heads_only)?;
                if !heads_only
                    && entity.is_definition()
                    && entity.braces != Some(parser.token.offset)
                {
                    parser.bracketed_text(b'{', b'}')?;
                    return Err(parser.expected("a top-level entity"));
                }
                if heads_only || entity.is_definition() {
                    Ok(data)
                } else {
                    parser.expect_end(entity.end).map(|()| data)
                }
            });
            for (&(global, _), data) in named.iter().zip(parsed) {
                self.module[global] = data?;
            }
        }
        named.retain(|(_, entity)| entity.is_definition());
        Ok(named
            .into_iter()
            .map(|(global, entity)| (global, entity.head.offset..entity.end))
            .collect())
    }

    /// `None` for an intrinsic that was declared already, for other pointer types.
    fn reserve_global(&mut self, entity: &Entity<'t>) -> Result<Option<Global>> {
        let token = entity.function.unwrap_or(entity.head);
        if token.kind != Kind::Global {
            return Err(Error::new(Some(token.offset), "this function has no '@name'"));
        }
        let key = match Key::of(token) {
            Key::Name(name) if name.is_empty() => Key::Number(self.scope.next_global_number),
            key => key,
        };
        if let Key::Number(number) = key {
            self.scope.next_global_number = number.saturating_add(1);
        }
        let name = match self.options.opaque_pointers {
            true => upgrade::intrinsic_name(key.name()).into_owned(),
            false => key.name().to_vec(),
        };
        let Entry::Vacant(entry) = self.scope.globals.entry(key.clone()) else {
            return Err(redefinition(token.offset, format_args!("@{key}")));
        };
        if let Some(same) = self.module.find_global(&name) {
            entry.insert(same);
            return Ok(None);
        }
        let placeholder = GlobalData::new(Type::VOID, GlobalKind::Function(Function::default()));
        Ok(Some(*entry.insert(self.module.add_global(name, placeholder))))
    }

    fn nodes(&mut self) -> Result<()> {
        let tasks = self.outline.nodes.chunks(NODES_PER_TASK).collect();
        let parsed = self.module.map_each(tasks, |entities| {
            let mut parser = Parser::new(&self.module, self.scope, 0);
            let read_one = |&(number, start, end): &(u32, u32, u32)| {
                parser.seek(start);
                parser.advance();
                parser.expect(b'=')?;
                let data = parser.node_contents()?;
                let node = self.scope.node(number).expect("it has been reserved");
                parser.expect_end(end).map(|()| (node, data))
            };
            entities.iter().map(read_one).collect::<Result<Vec<_>>>()
        });
        for nodes in parsed {
            nodes?.into_iter().for_each(|(node, data)| self.module.set_node(node, data));
        }
        for entity in &self.outline.named_metadata {
            let nodes = self.definition(entity, |parser| parser.node_list())?;
            let name = self.module.symbol(unescape(entity.head.text));
            match self.module.named_metadata.iter_mut().find(|entry| entry.0 == name) {
                Some(entry) => entry.1.extend(nodes),
                None => self.module.named_metadata.push((name, nodes)),
            }
        }
        Ok(())
    }

    fn bodies(&mut self, mut pending: Vec<(Global, Range<u32>)>) -> Result<()> {
        let mut labels = FxHashMap::default();
        while !pending.is_empty() {
            let parsed = self.module.map_each(pending.clone(), |(function, text)| {
                BodyReader::read(
                    Parser::new(&self.module, self.scope, text.start),
                    function,
                    text.len(),
                )
            });
            let mut again = Vec::new();
            for ((function, text), read) in pending.into_iter().zip(parsed) {
                let read = read?;
                self.module.dialect.debug_intrinsics |= read.calls_debug_intrinsics;
                // An intrinsic may be called without a declaration, which a shared module cannot take.
                if read.undeclared.is_empty() {
                    self.module.set_body(function, read.body);
                    labels.insert(function, read.numbered_blocks);
                } else {
                    again.push((function, text));
                }
                for (key, ty) in read.undeclared {
                    let name = String::from_utf8_lossy(key.name()).into_owned();
                    let intrinsic = self.module.declare_function(&name, ty);
                    if self.module[intrinsic].offset.is_none() {
                        self.module.function_mut(intrinsic).is_implicit = true;
                    }
                    self.scope.globals.insert(key, intrinsic);
                }
            }
            pending = again;
        }

        let requests = self.scope.block_requests.get_mut().unwrap_or_else(PoisonError::into_inner);
        requests.sort_by_key(|request| request.offset);
        let mut blocks_by_label = FxHashMap::default();
        for request in requests {
            let blocks: &FxHashMap<_, _> =
                blocks_by_label.entry(request.function).or_insert_with(|| {
                    let numbered = labels.remove(&request.function).unwrap_or_default().into_iter();
                    let named = self.module.body(request.function).into_iter().flat_map(|body| {
                        body.blocks()
                            .map(|block| (Key::Name(body.name(block).to_vec().into()), block))
                    });
                    named
                        .chain(numbered.map(|(number, block)| (Key::Number(number), block)))
                        .collect()
                });
            let block = blocks.get(&request.label).copied();
            let cause = format!("the function has no block '%{}'", request.label);
            let block = block.ok_or_else(|| Error::new(Some(request.offset), cause))?;
            self.module.edit_body(request.function, |_, body| {
                body.set_addressed_block(request.key, block)
            });
        }
        Ok(())
    }
}
