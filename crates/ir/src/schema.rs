//! The order in which LLVM prints the fields of the common kinds of debug node, and which of them
//! it leaves out when they are zero. Tests match on both.

use crate::{Field, Md, Module};

/// The fields of one kind of node, in order. Those that end in `!` are printed even when zero.
pub(crate) type Schema = &'static [&'static str];

#[rustfmt::skip]
pub(crate) fn schema_of(kind: &[u8]) -> Schema {
    match kind {
        b"DILocation" => &["line!", "column", "scope!", "inlinedAt", "isImplicitCode"],
        b"DILocalVariable" => &["name", "arg", "scope!", "file", "line", "type", "flags", "align"],
        b"DILabel" => &["scope!", "name!", "file!", "line!", "column", "isArtificial"],
        b"DILexicalBlock" => &["scope!", "file", "line", "column"],
        b"DISubroutineType" => &["flags", "cc", "types!"],
        b"DIBasicType" => &["tag!", "name", "size", "align", "encoding", "flags"],
        b"DIDerivedType" => &[
            "tag!", "name", "scope", "file", "line", "baseType!", "size", "align", "offset", "flags",
            "extraData", "dwarfAddressSpace!",
        ],
        b"DICompositeType" => &[
            "tag!", "name", "scope", "file", "line", "baseType", "size", "align", "offset", "flags",
            "elements", "runtimeLang", "vtableHolder", "templateParams", "identifier",
        ],
        b"DISubprogram" => &[
            "name", "linkageName", "scope!", "file", "line", "type", "isLocal!", "isDefinition!",
            "scopeLine", "containingType", "virtuality!", "virtualIndex!", "thisAdjustment",
            "flags", "spFlags!", "isOptimized!", "unit", "templateParams", "declaration",
            "retainedNodes", "thrownTypes",
        ],
        _ => &[],
    }
}

/// Whether an entry of a schema is for `key`.
#[inline]
pub(crate) fn names(entry: &str, key: &[u8]) -> bool {
    entry.as_bytes().first() == key.first() && entry.trim_end_matches('!').as_bytes() == key
}

impl Module {
    /// Whether a field's value is its type's zero.
    #[inline]
    pub(crate) fn is_blank(&self, value: Md) -> bool {
        match value {
            Md::Null | Md::Number(0) => true,
            Md::String(text) => self.text(text).is_empty(),
            Md::Word(word) => matches!(self.text(word), b"false" | b"DIFlagZero"),
            _ => false,
        }
    }

    /// Sorts fields, and drops those that say nothing. Unknown ones stay after the one before them.
    pub(crate) fn canonical_fields(&self, schema: Schema, fields: &[Field]) -> Box<[Field]> {
        let mut ranked = Vec::with_capacity(fields.len());
        let mut rank = 0;
        for &field in fields {
            let key = field.key.map_or(&[][..], |key| self.text(key));
            let known = schema.iter().position(|entry| names(entry, key));
            rank = known.unwrap_or(rank);
            if known.is_none() || schema[rank].ends_with('!') || !self.is_blank(field.value) {
                ranked.push((rank, field));
            }
        }
        ranked.sort_by_key(|entry| entry.0);
        ranked.into_iter().map(|entry| entry.1).collect()
    }
}
