//! Printing metadata.

use super::numbering::is_inline;
use super::printer::Printer;
use crate::scan::is_name_byte;
use crate::{Attachments, Md, Node, Symbol};

impl Printer<'_> {
    /// `!name`, which has escapes where other names have quotes.
    pub fn metadata_name(&mut self, name: Symbol) -> &mut Self {
        self.put("!");
        for (index, &byte) in self.module.text(name).iter().enumerate() {
            match is_name_byte(byte) && !(index == 0 && byte.is_ascii_digit()) {
                true => self.out.push(byte),
                false => self.escape(byte),
            }
        }
        self
    }

    pub fn attachments(&mut self, attachments: Attachments, separator: &str) {
        for &(kind, node) in self.module.attachments(attachments) {
            self.put(separator).metadata_name(kind).put(" ").node(node);
        }
    }

    pub fn node(&mut self, node: Node) {
        match self.numbering.node_numbers[node] {
            Some(number) => drop(self.put("!").number(number)),
            None if is_inline(self.module, node) => self.node_contents(node),
            None => drop(self.put("!{...}")),
        }
    }

    pub fn metadata(&mut self, md: Md) {
        _ = match md {
            Md::Node(node) => return self.node(node),
            Md::Const(constant) if !self.is_deleted(md) => return self.typed_constant(constant),
            Md::Null | Md::Const(_) => self.put("null"),
            Md::String(text) => self.put("!").quoted_symbol(text),
            Md::Number(number) => self.number(number),
            Md::Word(word) => self.symbol(word),
        };
    }

    /// Metadata does not keep a global alive.
    fn is_deleted(&self, md: Md) -> bool {
        matches!(md, Md::Const(c) if self.module.as_global(c).is_some_and(|g| !self.module.contains_global(g)))
    }

    pub fn node_definition(&mut self, node: Node) {
        self.node(node);
        self.put(" = ").node_contents(node);
        self.put("\n");
    }

    fn node_contents(&mut self, node: Node) {
        let data = self.module.node(node);
        self.put_if(data.distinct, "distinct ").put("!");
        match data.kind {
            Some(kind) => self.symbol(kind).put("("),
            None => self.put("{"),
        };
        self.separated(&data.fields, |printer, field| {
            let Some(key) = field.key else { return printer.metadata(field.value) };
            printer.symbol(key).put(": ");
            match field.value {
                Md::String(text)
                    if printer.module.text(key) != b"value"
                        || !printer.takes_metadata_value(node) =>
                {
                    let is_any_metadata = printer.module.text(key) == b"extraData";
                    printer.put_if(is_any_metadata, "!").quoted_symbol(text);
                }
                Md::Node(list) if printer.module.text(key) == b"operands" => {
                    let operands = printer.module.node_operands(list);
                    printer.put("{").separated(operands, Self::metadata);
                    printer.put("}");
                }
                value => printer.metadata(value),
            }
        });
        self.put(if data.kind.is_some() { ")" } else { "}" });
    }

    /// The `value` of a template parameter is any metadata, where that of a macro is a string.
    fn takes_metadata_value(&self, node: Node) -> bool {
        self.module.node_kind(node) == b"DITemplateValueParameter"
    }
}
