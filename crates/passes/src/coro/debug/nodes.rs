//! Typed views of the debug nodes that the lowering reads and edits.

use corolit_ir::{Global, Md, Module, Node, NodeData};

/// A `DISubprogram`.
#[derive(Clone, Copy)]
pub(in crate::coro) struct Subprogram(pub Node);

impl Subprogram {
    pub fn of(module: &Module, function: Global) -> Option<Self> {
        module.attachment(module[function].attachments, "dbg").map(Self)
    }

    pub fn file(self, module: &Module) -> Md {
        module.field(self.0, "file")
    }

    pub fn line(self, module: &Module) -> Md {
        module.field(self.0, "line")
    }

    pub fn declaration(self, module: &Module) -> Option<Self> {
        module.field(self.0, "declaration").as_node().map(Self)
    }

    /// The variables and labels that are described even if no code mentions them.
    pub fn retained_nodes(self, module: &Module) -> impl Iterator<Item = Md> {
        let list = module.field(self.0, "retainedNodes").as_node();
        list.into_iter().flat_map(|list| module.node_operands(list))
    }

    /// Whether its unit describes variables, and not only lines.
    pub fn has_full_debug(self, module: &Module) -> bool {
        self.unit_field(module, "emissionKind") == Some(b"FullDebug")
    }

    pub fn is_cxx(self, module: &Module) -> bool {
        let language = self.unit_field(module, "language");
        let name = self.unit_field(module, "sourceLanguageName");
        language.is_some_and(|it| it.starts_with(b"DW_LANG_C_plus_plus"))
            || name == Some(b"DW_LNAME_C_plus_plus")
    }

    /// Its contents, with some fields changed.
    pub fn with(self, module: &Module, changes: &[(&str, Md)]) -> NodeData {
        module.with_fields(module.node(self.0), changes)
    }

    /// A new subprogram like this one, for a function that has no variables of its own.
    pub fn copy_for_wrapper(self, module: &Module, linkage_name: &[u8]) -> Self {
        let changes = [
            ("linkageName", module.md_string(linkage_name)),
            ("retainedNodes", Md::Null),
            ("declaration", Md::Null),
        ];
        Self(module.add_node(self.with(module, &changes)))
    }

    /// A location in it that is on no line.
    pub fn no_line(self, module: &Module) -> Location {
        Location(
            module.keyed_node("DILocation", &[("line", Md::Number(0)), ("scope", self.0.into())]),
        )
    }

    /// The start of its first line.
    pub fn start(self, module: &Module) -> Location {
        let fields =
            [("line", self.line(module)), ("column", Md::Number(1)), ("scope", self.0.into())];
        Location(module.keyed_node("DILocation", &fields))
    }

    fn unit_field<'m>(self, module: &'m Module, key: &str) -> Option<&'m [u8]> {
        module.md_text(module.field(module.field(self.0, "unit").as_node()?, key))
    }
}

/// A `DILocation`.
#[derive(Clone, Copy)]
pub(in crate::coro) struct Location(pub Node);

impl Location {
    /// 0 if it has none.
    pub fn line(self, module: &Module) -> Md {
        match module.field(self.0, "line") {
            Md::Null => Md::Number(0),
            line => line,
        }
    }

    pub fn has_line(self, module: &Module) -> bool {
        self.line(module) != Md::Number(0)
    }

    pub fn column(self, module: &Module) -> Md {
        module.field(self.0, "column")
    }

    pub fn file(self, module: &Module) -> Option<Md> {
        Some(module.field(module.field(self.0, "scope").as_node()?, "file"))
    }

    pub fn inlined_at(self, module: &Module) -> Option<Self> {
        module.field(self.0, "inlinedAt").as_node().map(Self)
    }

    /// The place in the function itself, if this is in code that was inlined there.
    pub fn outermost(self, module: &Module) -> Self {
        std::iter::successors(Some(self), |at| at.inlined_at(module)).last().unwrap_or(self)
    }
}

/// A `DILocalVariable`.
#[derive(Clone, Copy)]
pub(super) struct LocalVariable(pub Node);

impl LocalVariable {
    pub fn name(self, module: &Module) -> Md {
        module.field(self.0, "name")
    }

    pub fn ty(self, module: &Module) -> Md {
        module.field(self.0, "type")
    }
}
