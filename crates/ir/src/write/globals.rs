//! Printing the top level of a module.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::instructions::Slots;
use super::numbering::in_printed_order;
use super::printer::Printer;
use crate::{
    Attr, Body, Global, GlobalData, GlobalKind, Linkage, RecordKind, Release, TypeKind, Value,
};

impl Printer<'_> {
    /// All that comes before the functions.
    pub fn preamble(&mut self) {
        let module = self.module;
        if let Some(id) = module.id.as_ref().filter(|id| !id.contains(['\n', '\r'])) {
            self.put("; ModuleID = '").put(id).put("'\n");
        }
        let source = module.source_filename.or(module.id.as_ref().map(|id| module.symbol(id)));
        for (key, value) in [
            ("source_filename", source),
            ("target datalayout", module.data_layout_text),
            ("target triple", module.triple),
        ] {
            if let Some(value) = value {
                self.put(key).put(" = ").quoted_symbol(value).put("\n");
            }
        }
        self.assembly();
        self.paragraph(&self.numbering.types, |printer, &ty| {
            printer.ty(ty);
            match module.structural_kind(ty) {
                TypeKind::Named { .. } => printer.put(" = type opaque"),
                fields => printer.put(" = type ").type_kind(ty, fields),
            };
        });

        let globals = in_printed_order(module);
        let mut seen = FxHashSet::default();
        let users = module.functions().chain(globals.iter().copied());
        for name in
            users.filter_map(|global| module[global].comdat).filter(|&name| seen.insert(name))
        {
            self.put("\n$")
                .name(module.text(name))
                .put(" = comdat ")
                .symbol(module.comdats[&name])
                .put("\n");
        }
        let kind_of = |global: &Global| std::mem::discriminant(&module[*global].kind);
        for group in globals.chunk_by(|a, b| kind_of(a) == kind_of(b)) {
            if module.as_function(group[0]).is_none() {
                self.paragraph(group, |printer, &global| printer.variable_or_alias(global));
            }
        }
    }

    fn assembly(&mut self) {
        let lines = &self.module.assembly;
        if self.module.release() < Release::LLVM_23 {
            return self.paragraph(lines, |printer, assembly| {
                printer.put("module asm ").quoted_symbol(assembly.line);
            });
        }
        let groups: Vec<_> = lines.chunk_by(|a, b| a.properties == b.properties).collect();
        self.paragraph(&groups, |printer, group| {
            printer.put("module asm");
            if let Some(properties) = group[0].properties {
                printer.put("(").symbol(properties).put(")");
            }
            for assembly in *group {
                printer.put("\n    ").quoted_symbol(assembly.line);
            }
        });
    }

    /// A blank line and then a line for each item, if there are any.
    fn paragraph<T>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, &T)) {
        self.put_if(!items.is_empty(), "\n");
        for item in items {
            print(self, item);
            self.put("\n");
        }
    }

    fn linkage_and_visibility(&mut self, data: &GlobalData) -> &mut Self {
        if data.linkage != Linkage::External {
            self.put(data.linkage.keyword()).put(" ");
        }
        let is_hidden = data.visibility.is_some() && data.linkage != Linkage::ExternWeak;
        self.put_if(data.dso_local && !data.linkage.is_local() && !is_hidden, "dso_local ");
        self.keyword(data.visibility).keyword(data.dll_storage)
    }

    fn placement(&mut self, global: Global, separator: &str) {
        let (module, data) = (self.module, &self.module[global]);
        for (key, value) in [("section ", data.section), ("partition ", data.partition)] {
            if let Some(value) = value {
                self.put(separator).put(key).quoted_symbol(value);
            }
        }
        if let GlobalKind::Variable(variable) = &data.kind {
            for &property in &variable.properties {
                self.put(separator).symbol(property);
            }
        }
        if let Some(comdat) = data.comdat.map(|comdat| module.text(comdat)) {
            self.put(separator).put("comdat");
            if comdat != module.global_name(global) {
                self.put("($").name(comdat).put(")");
            }
        }
        if let Some(align) = data.align {
            self.put(separator).put("align ").number(align.bytes());
        }
    }

    fn variable_or_alias(&mut self, global: Global) {
        let data = &self.module[global];
        self.global_name(global);
        let is_external = self.module.is_declaration(global) && data.linkage == Linkage::External;
        self.put(" = ").put_if(is_external, "external ");
        self.linkage_and_visibility(data).keyword(data.thread_local).keyword(data.unnamed_addr);
        match &data.kind {
            GlobalKind::Variable(variable) => {
                if data.address_space != 0 {
                    self.address_space(data.address_space).put(" ");
                }
                self.put_if(variable.externally_initialized, "externally_initialized ");
                self.put(if variable.is_constant { "constant " } else { "global " }).ty(data.ty);
                if let Some(initializer) = variable.initializer {
                    self.put(" ").constant(initializer);
                }
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                self.put(if matches!(data.kind, GlobalKind::Alias(_)) {
                    "alias "
                } else {
                    "ifunc "
                })
                .ty(data.ty);
                match self.module.const_kind(*target) {
                    crate::ConstKind::Expr(_) => self.put(", ").constant(*target),
                    _ => self.put(", ").typed_constant(*target),
                }
            }
            GlobalKind::Function(_) => {}
        }
        self.placement(global, ", ");
        self.attachments(data.attachments, ", ");
        if let GlobalKind::Variable(variable) = &data.kind {
            self.group(variable.attrs);
        }
    }

    pub fn function(&mut self, global: Global, body: Option<&Body>) {
        let (module, data) = (self.module, &self.module[global]);
        let (function, attributes) = (module.function(global), module.function_attributes(global));
        let signature = module.signature(data.ty);

        let keywords =
            module.attrs(attributes.function).iter().filter(|attr| attr.kind().is_some());
        let keywords: Vec<Attr> = keywords.copied().collect();
        self.put("\n").put_if(!keywords.is_empty(), "; Function Attrs:");
        keywords.iter().for_each(|&attr| self.put(" ").attribute(attr, false));
        self.put_if(!keywords.is_empty(), "\n").put(if body.is_some() {
            "define"
        } else {
            "declare"
        });
        if body.is_none() {
            self.attachments(data.attachments, " ");
        }
        self.put(" ").linkage_and_visibility(data).keyword(Some(function.convention.0));
        self.out.pop();
        self.attributes(attributes.result).put(" ").ty(signature.result);
        self.put(" ").global_name(global);

        let slots = body.map(Slots::of);
        self.put("(").separated(signature.params.iter().enumerate(), |printer, (index, &ty)| {
            printer.ty(ty);
            printer.attributes(attributes.param(index));
            if let (Some(body), Some(slots)) = (body, &slots) {
                printer.put(" ").local(body, slots, Value::Arg(index as u32));
            }
        });
        self.ellipsis(signature.variadic, signature.params.len()).put(")");
        if let Some(word) = data.unnamed_addr {
            self.put(" ").symbol(word);
        }
        if data.address_space != 0 || module.data_layout().program_address_space != 0 {
            self.put(" ").address_space(data.address_space);
        }
        self.group(attributes.function);
        self.placement(global, " ");
        if let Some(align) = function.preferred_align {
            self.put(" prefalign(").number(align.bytes()).put(")");
        }
        if let Some(gc) = function.gc {
            self.put(" gc ").quoted_symbol(gc);
        }
        for (key, value) in [
            (" prefix ", function.prefix),
            (" prologue ", function.prologue),
            (" personality ", function.personality),
        ] {
            if let Some(value) = value {
                self.put(key).typed_constant(value);
            }
        }
        if let (Some(body), Some(slots)) = (body, slots) {
            self.attachments(data.attachments, " ");
            self.put(" {").blocks(body, &slots, signature.variadic);
            self.put("}");
        }
        self.put("\n");
    }

    /// A pass may make a kind of debug record that the module has no intrinsic declared for.
    pub fn missing_debug_intrinsics(&mut self) {
        let module = self.module;
        let bodies = module.dialect.debug_intrinsics.then(|| module.bodies()).into_iter().flatten();
        let kinds: BTreeSet<RecordKind> = bodies
            .flat_map(|(_, body)| body.all_records().map(|record| body.record(record).kind))
            .collect();
        for kind in kinds {
            let name = format!("llvm.dbg.{}", kind.keyword());
            let count = match kind {
                RecordKind::Label => 1,
                RecordKind::Assign => 6,
                _ => 3,
            };
            if module.find_global(&name).is_none() {
                self.put(format!(
                    "\ndeclare void @{name}({})\n",
                    vec!["metadata"; count].join(", ")
                ));
            }
        }
    }

    pub fn groups(&mut self) {
        let module = self.module;
        self.paragraph(&self.numbering.groups, |printer, &set| {
            printer.put("attributes").group(set);
            printer.put(" = {");
            module.attrs(set).iter().for_each(|&attr| printer.put(" ").attribute(attr, true));
            printer.put(" }");
        });
    }

    pub fn named_metadata(&mut self) {
        self.paragraph(&self.module.named_metadata, |printer, (name, nodes)| {
            printer.metadata_name(*name).put(" = !{").separated(nodes.iter().copied(), Self::node);
            printer.put("}");
        });
        self.put_if(!self.numbering.nodes.is_empty(), "\n");
    }

    pub fn summaries(&mut self) {
        self.paragraph(&self.module.summaries, |printer, &entry| {
            printer.symbol(entry);
        });
    }
}
