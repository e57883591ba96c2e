//! Functions, global variables, aliases and ifuncs.

use std::sync::OnceLock;

use crate::{Align, Attachments, AttrList, AttrSet, Body, Const, Intrinsic, Symbol, Type};

id! {
    /// A function, a global variable, an alias or an ifunc.
    pub Global
}

keywords! {
    /// How the linker treats a global.
    Linkage {
        External = "external", Private = "private", Internal = "internal",
        AvailableExternally = "available_externally", LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr", Common = "common",
        Appending = "appending", ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether no other module can name the global.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the global may be dropped when this module does not use it.
    pub fn is_discardable(self) -> bool {
        self.is_local()
            || matches!(self, Self::AvailableExternally | Self::LinkOnce | Self::LinkOnceOdr)
    }

    /// Whether the linker may choose another definition, which need not behave like this one.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

/// A calling convention, by its spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallConv(pub(crate) Symbol);

impl CallConv {
    /// The symbols that every module starts with, in the order of the constants below.
    pub(crate) const SPELLINGS: [&str; 5] = ["", "fastcc", "tailcc", "swiftcc", "swifttailcc"];

    /// The default convention.
    pub const C: Self = Self(Symbol::at(0));
    /// `fastcc`
    pub const FAST: Self = Self(Symbol::at(1));
    /// `tailcc`
    pub const TAIL: Self = Self(Symbol::at(2));
    /// `swiftcc`
    pub const SWIFT: Self = Self(Symbol::at(3));
    /// `swifttailcc`
    pub const SWIFT_TAIL: Self = Self(Symbol::at(4));

    /// How it is written, which is the same in every module. The default convention has no text.
    pub fn spelling(self, module: &crate::Module) -> &[u8] {
        module.text(self.0)
    }
}

/// A global's definition or declaration.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GlobalData {
    /// What is particular to its kind.
    pub kind: GlobalKind,
    /// The type of what it holds, or a function's type.
    pub ty: Type,
    /// The address space of its address.
    pub address_space: u32,
    /// The linkage.
    pub linkage: Linkage,
    /// `dso_local`
    pub dso_local: bool,
    /// `hidden` or `protected`
    pub visibility: Option<Symbol>,
    /// `dllimport` or `dllexport`
    pub dll_storage: Option<Symbol>,
    /// `thread_local`, with its model.
    pub thread_local: Option<Symbol>,
    /// `unnamed_addr` or `local_unnamed_addr`
    pub unnamed_addr: Option<Symbol>,
    /// `section "..."`
    pub section: Option<Symbol>,
    /// `partition "..."`
    pub partition: Option<Symbol>,
    /// The name of its comdat.
    pub comdat: Option<Symbol>,
    /// The alignment, if one is given.
    pub align: Option<Align>,
    /// The attached metadata, `!dbg` included.
    pub attachments: Attachments,
    /// Where it stands in the module's text.
    pub offset: Option<u32>,
}

impl GlobalData {
    /// An external global with nothing else to say about it.
    pub fn new(ty: Type, kind: GlobalKind) -> Self {
        Self {
            kind,
            ty,
            address_space: 0,
            linkage: Linkage::External,
            dso_local: false,
            visibility: None,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Attachments::EMPTY,
            offset: None,
        }
    }

    /// The constants that the global refers to, outside a function's body.
    pub fn operands(&self) -> impl Iterator<Item = Const> {
        let operands = match &self.kind {
            GlobalKind::Function(f) => [f.personality, f.prefix, f.prologue],
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        operands.into_iter().flatten()
    }
}

/// The kinds of global.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum GlobalKind {
    /// A function. Its body is kept apart: see [`Module::body`](crate::Module::body).
    Function(Function),
    /// A variable or a named constant.
    Variable(Variable),
    /// Another name for an address.
    Alias(Const),
    /// A function that the given resolver picks at load time.
    IFunc(Const),
}

/// What is particular to a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// The calling convention.
    pub convention: CallConv,
    /// The attributes.
    pub attrs: AttrList,
    /// The routine that interprets its landing pads.
    pub personality: Option<Const>,
    /// `prefalign(...)`
    pub preferred_align: Option<Align>,
    /// `gc "..."`
    pub gc: Option<Symbol>,
    /// `prefix`
    pub prefix: Option<Const>,
    /// `prologue`
    pub prologue: Option<Const>,
    /// An intrinsic that the text calls without declaring it, perhaps with several types.
    pub(crate) is_implicit: bool,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            convention: CallConv::C,
            attrs: AttrList::EMPTY,
            personality: None,
            preferred_align: None,
            gc: None,
            prefix: None,
            prologue: None,
            is_implicit: false,
        }
    }
}

/// What is particular to a global variable.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Variable {
    /// The first value, unless the variable is only declared.
    pub initializer: Option<Const>,
    /// Whether it is `constant`.
    pub is_constant: bool,
    /// `externally_initialized`
    pub externally_initialized: bool,
    /// The attributes.
    pub attrs: AttrSet,
    /// The code model and sanitizer keywords, as they are written.
    pub(crate) properties: Vec<Symbol>,
}

impl Variable {
    /// Adds a code model or a sanitizer keyword, such as `no_sanitize_address`.
    pub fn add_property(&mut self, keyword: Symbol) {
        self.properties.push(keyword);
    }

    /// A `constant` with this value.
    pub fn constant(value: Const) -> Self {
        Self { initializer: Some(value), is_constant: true, ..Self::default() }
    }
}

/// A global with what the module knows about it.
pub(crate) struct GlobalEntry {
    pub data: GlobalData,
    pub name: Option<Symbol>,
    pub intrinsic: Option<Intrinsic>,
    /// Its address as a `ptr`, once that has been asked for.
    pub address: OnceLock<Const>,
    pub body: Option<Box<Body>>,
    /// Stays true while the body is taken out for editing.
    pub has_body: bool,
    pub previous: Option<Global>,
    pub next: Option<Global>,
}

impl GlobalEntry {
    /// An entry that is in no list, and has yet to claim its name.
    pub fn new(module: &crate::Module, name: &[u8], data: GlobalData) -> Self {
        Self {
            data,
            name: (!name.is_empty()).then(|| module.symbol(name)),
            intrinsic: Intrinsic::from_name(name),
            address: OnceLock::new(),
            body: None,
            has_body: false,
            previous: None,
            next: None,
        }
    }
}
