//! The module: interned tables, and an ordered list of globals with their bodies.

use std::ops::{Index, IndexMut};
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::constant::SmallConstants;
use crate::draft::Drafts;
use crate::global::GlobalEntry;
use crate::intern::Interner;
use crate::types::{TypeData, common_types};
use crate::{
    Attachments, Attr, AttrKind, AttrList, AttrSet, Attributes, Body, Bundles, CallConv, Const,
    ConstKind, DataLayout, Dialect, Error, Function, Global, GlobalData, GlobalKind, Id, Indices,
    Intrinsic, Node, NodeData, Release, Type,
};

id! {
    /// An interned string of bytes.
    pub Symbol
}

/// One line of `module asm`.
#[derive(Clone, Copy)]
pub(crate) struct Assembly {
    /// The processor and the features that it is for, as they are written in parentheses.
    pub properties: Option<Symbol>,
    pub line: Symbol,
}

/// One translation unit of IR. Indexing it with a [`Global`] gives the [`GlobalData`].
pub struct Module {
    /// What `; ModuleID` shows: usually the path that the module was read from.
    pub id: Option<String>,
    /// The spellings that the module uses, where it has a choice.
    pub dialect: Dialect,
    /// Whether work on bodies is spread over rayon's current thread pool.
    pub parallel: bool,

    pub(crate) release: Release,
    pub(crate) source_filename: Option<Symbol>,
    pub(crate) triple: Option<Symbol>,
    pub(crate) data_layout_text: Option<Symbol>,
    pub(crate) data_layout: DataLayout,
    /// Where the triple stands in the text.
    pub(crate) triple_offset: Option<u32>,
    /// False if the module names no layout, and its triple implies none.
    pub(crate) has_data_layout: bool,
    pub(crate) assembly: Vec<Assembly>,
    /// The selection kind of each comdat.
    pub(crate) comdats: FxHashMap<Symbol, Symbol>,
    pub(crate) named_metadata: Vec<(Symbol, Vec<Node>)>,
    /// ThinLTO summary entries, as they are written.
    pub(crate) summaries: Vec<Symbol>,

    symbols: Interner<Symbol, Box<[u8]>>,
    pub(crate) types: Interner<Type, TypeData>,
    pub(crate) constants: Interner<Const, (Type, ConstKind)>,
    pub(crate) small_constants: SmallConstants,
    pub(crate) attr_sets: Interner<AttrSet, Box<[Attr]>>,
    pub(crate) attr_lists: Interner<AttrList, Attributes>,
    pub(crate) nodes: Interner<Node, NodeData>,
    pub(crate) attachments: Interner<Attachments, Box<[(Symbol, Node)]>>,
    pub(crate) bundles: Interner<Bundles, Box<[(Symbol, u32)]>>,
    pub(crate) indices: Interner<Indices, Box<[u32]>>,

    pub(crate) globals: Vec<GlobalEntry>,
    pub(crate) drafts: Drafts,
    globals_by_name: FxHashMap<Symbol, Global>,
    /// One bit for each intrinsic that has been declared.
    declared_intrinsics: u128,
    first_global: Option<Global>,
    last_global: Option<Global>,
    next_global_suffix: u32,
}

impl Default for Module {
    fn default() -> Self {
        /// A table whose first id stands for the empty value.
        fn with_empty<K: Id, T: Default + std::hash::Hash + Eq>() -> Interner<K, T> {
            let table = Interner::default();
            table.intern(T::default());
            table
        }
        let symbols = Interner::default();
        for spelling in CallConv::SPELLINGS {
            symbols.intern_ref(spelling.as_bytes());
        }
        Self {
            id: None,
            dialect: Dialect::default(),
            parallel: false,
            release: Release::DEFAULT,
            source_filename: None,
            triple: None,
            data_layout_text: None,
            data_layout: DataLayout::default(),
            triple_offset: None,
            has_data_layout: true,
            assembly: Vec::new(),
            comdats: FxHashMap::default(),
            named_metadata: Vec::new(),
            summaries: Vec::new(),
            symbols,
            types: common_types(),
            constants: Interner::default(),
            small_constants: SmallConstants::default(),
            attr_sets: with_empty(),
            attr_lists: with_empty(),
            nodes: Interner::default(),
            attachments: with_empty(),
            bundles: with_empty(),
            indices: Interner::default(),
            globals: Vec::new(),
            drafts: Drafts::default(),
            globals_by_name: FxHashMap::default(),
            declared_intrinsics: 0,
            first_global: None,
            last_global: None,
            next_global_suffix: 0,
        }
    }
}

impl Index<Global> for Module {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.entry(global).data
    }
}

impl IndexMut<Global> for Module {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        &mut self.entry_mut(global).data
    }
}

/// Strings and the target.
impl Module {
    /// Interns a string.
    pub fn symbol(&self, text: impl AsRef<[u8]>) -> Symbol {
        self.symbols.intern_ref(text.as_ref())
    }

    /// The bytes of an interned string.
    #[inline]
    pub fn text(&self, symbol: Symbol) -> &[u8] {
        &self.symbols[symbol]
    }

    /// The target's rules for memory.
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// Fails if the sizes of types are unknown, so that the module can only be read and printed.
    pub fn check_data_layout(&self) -> Result<(), Error> {
        if self.has_data_layout {
            return Ok(());
        }
        let cause = format!(
            "the target '{}' is unknown, so the module needs a 'target datalayout'",
            self.triple()
        );
        Err(Error::new(self.triple_offset, cause).unsupported())
    }

    /// The target triple. Empty if there is none.
    pub fn triple(&self) -> &str {
        self.triple.and_then(|triple| str::from_utf8(self.text(triple)).ok()).unwrap_or_default()
    }

    /// Speeds up access to what has been interned so far.
    pub(crate) fn settle_tables(&mut self) {
        self.symbols.settle();
        self.types.settle();
        self.constants.settle();
        self.attr_sets.settle();
        self.attr_lists.settle();
        self.nodes.settle();
        self.attachments.settle();
    }

    /// Maps each item, in parallel if the module allows it. The results are in order.
    pub fn map_each<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        map: impl Fn(T) -> R + Sync + Send,
    ) -> Vec<R> {
        match self.parallel && items.len() > 1 {
            true => items.into_par_iter().map(map).collect(),
            false => items.into_iter().map(map).collect(),
        }
    }
}

/// The list of globals.
impl Module {
    #[inline]
    pub(crate) fn entry(&self, global: Global) -> &GlobalEntry {
        self.globals.get(global.index()).unwrap_or_else(|| self.draft(global))
    }

    fn entry_mut(&mut self, global: Global) -> &mut GlobalEntry {
        self.store_drafts();
        &mut self.globals[global.index()]
    }

    /// Every global, in order.
    pub fn globals(&self) -> impl Iterator<Item = Global> {
        std::iter::successors(self.first_global, |&global| self.entry(global).next)
    }

    /// The global that comes last.
    pub fn last_global(&self) -> Option<Global> {
        self.last_global
    }

    /// Every function, declared or defined, in order.
    pub fn functions(&self) -> impl Iterator<Item = Global> {
        self.globals().filter(|&global| self.as_function(global).is_some())
    }

    /// Every function whose body is in the module, in order.
    pub fn bodies(&self) -> impl Iterator<Item = (Global, &Body)> {
        self.globals().filter_map(|global| Some((global, self.body(global)?)))
    }

    /// The global with this name.
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        self.globals_by_name.get(&self.symbol(name)).copied()
    }

    /// The name of a global, without the `@`. Empty if it is only numbered.
    pub fn global_name(&self, global: Global) -> &[u8] {
        self.entry(global).name.map_or(&[], |name| self.text(name))
    }

    /// Adds a global at the end. If the name is taken, it gets a numeric suffix.
    pub fn add_global(&mut self, name: impl AsRef<[u8]>, data: GlobalData) -> Global {
        self.store_drafts();
        let global = Global::from_index(self.globals.len());
        let entry = GlobalEntry::new(self, name.as_ref(), data);
        self.globals.push(entry);
        self.admit_global(global, self.last_global);
        global
    }

    /// Gives a global another name. If the name is taken, it gets a numeric suffix.
    pub fn rename_global(&mut self, global: Global, name: &[u8]) {
        let symbol = (!name.is_empty()).then(|| self.symbol(name));
        let entry = self.entry_mut(global);
        entry.intrinsic = Intrinsic::from_name(name);
        if let Some(old) = std::mem::replace(&mut entry.name, symbol) {
            self.globals_by_name.remove(&old);
        }
        self.claim_name(global);
    }

    /// Makes a global's name its own, with a suffix if another has it.
    pub(crate) fn claim_name(&mut self, global: Global) {
        let Some(wanted) = self.entry(global).name else { return };
        self.declared_intrinsics |= self.intrinsic(global).map_or(0, |it| 1 << it as u32);
        let mut symbol = wanted;
        while self.globals_by_name.contains_key(&symbol) {
            self.next_global_suffix += 1;
            let suffix = format!(".{}", self.next_global_suffix);
            symbol = self.symbol([self.text(wanted), suffix.as_bytes()].concat());
        }
        self.globals_by_name.insert(symbol, global);
        self.entry_mut(global).name = Some(symbol);
    }

    /// Puts `global` right after `anchor`.
    pub fn move_global_after(&mut self, global: Global, anchor: Global) {
        self.unlink_global(global);
        self.link_global(global, Some(anchor));
    }

    /// Deletes a global, which nothing but metadata may still refer to.
    pub fn remove_global(&mut self, global: Global) {
        self.unlink_global(global);
        self.rename_global(global, b"");
        let entry = self.entry_mut(global);
        (entry.body, entry.has_body) = (None, false);
    }

    /// Whether a global is in the module, or is a draft that is yet to be admitted.
    pub fn contains_global(&self, global: Global) -> bool {
        let is_draft = global.index() >= self.globals.len();
        is_draft || self.entry(global).previous.is_some() || self.first_global == Some(global)
    }

    pub(crate) fn link_global(&mut self, global: Global, previous: Option<Global>) {
        self.store_drafts();
        let next = self.link_after(previous).replace(global);
        *self.link_before(next) = Some(global);
        let entry = self.entry_mut(global);
        (entry.previous, entry.next) = (previous, next);
    }

    fn unlink_global(&mut self, global: Global) {
        let entry = self.entry_mut(global);
        let (previous, next) = (entry.previous.take(), entry.next.take());
        *self.link_after(previous) = next;
        *self.link_before(next) = previous;
    }

    fn link_after(&mut self, global: Option<Global>) -> &mut Option<Global> {
        global.map_or(&mut self.first_global, |global| &mut self.globals[global.index()].next)
    }

    fn link_before(&mut self, global: Option<Global>) -> &mut Option<Global> {
        global.map_or(&mut self.last_global, |global| &mut self.globals[global.index()].previous)
    }
}

/// Functions and their bodies.
impl Module {
    /// The function with this name, declared at the end if there is none.
    pub fn declare_function(&mut self, name: &str, ty: Type) -> Global {
        let function = self.require_function(name, ty);
        self.admit_required();
        function
    }

    /// What is particular to a function, if the global is one.
    pub fn as_function(&self, global: Global) -> Option<&Function> {
        match &self[global].kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Like [`Self::as_function`], but panics on another kind of global.
    pub fn function(&self, global: Global) -> &Function {
        self.as_function(global).expect("the global is a function")
    }

    /// Like [`Self::function`], for changing it.
    pub fn function_mut(&mut self, global: Global) -> &mut Function {
        match &mut self[global].kind {
            GlobalKind::Function(function) => function,
            _ => panic!("the global is not a function"),
        }
    }

    /// The attributes of a function.
    pub fn function_attributes(&self, function: Global) -> &Attributes {
        self.attributes(self.function(function).attrs)
    }

    /// Whether a function as a whole has an attribute.
    pub fn function_has(&self, function: Global, kind: AttrKind) -> bool {
        self.has_attr(self.function_attributes(function).function, kind)
    }

    /// The intrinsic that a global's name makes it.
    #[inline]
    pub fn intrinsic(&self, global: Global) -> Option<Intrinsic> {
        self.entry(global).intrinsic
    }

    /// The intrinsic whose address a constant is.
    pub(crate) fn intrinsic_at(&self, address: Const) -> Option<Intrinsic> {
        let ConstKind::Global(global) = *self.const_kind(address) else { return None };
        let entry = self.entry(global);
        entry.intrinsic.filter(|_| matches!(entry.data.kind, GlobalKind::Function(_)))
    }

    /// False only if nothing in the module can call an intrinsic, which saves a search.
    #[inline]
    pub fn may_call(&self, intrinsic: Intrinsic) -> bool {
        self.declared_intrinsics >> intrinsic as u32 & 1 == 1
            || self.drafts.has_required.load(Ordering::Relaxed)
    }

    /// Whether the linker or the loader may choose another definition, which need not behave like
    /// this one.
    pub fn is_interposable(&self, global: Global) -> bool {
        let data = &self[global];
        let is_bound_here = data.dso_local || data.linkage.is_local() || data.visibility.is_some();
        data.linkage.is_interposable() || (!is_bound_here && self.has_flag("SemanticInterposition"))
    }

    /// Whether the global is defined in another module.
    pub fn is_declaration(&self, global: Global) -> bool {
        match &self[global].kind {
            GlobalKind::Function(_) => !self.entry(global).has_body,
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            _ => false,
        }
    }

    /// The body of a function, unless it is a declaration or the body has been taken out.
    pub fn body(&self, function: Global) -> Option<&Body> {
        self.entry(function).body.as_deref()
    }

    /// Takes a body out, to edit it while using the module. The function still counts as defined.
    pub fn take_body(&mut self, function: Global) -> Option<Body> {
        self.entry_mut(function).body.take().map(|body| *body)
    }

    /// Defines a function, or puts back the body that was taken.
    pub fn set_body(&mut self, function: Global, body: Body) {
        let entry = self.entry_mut(function);
        (entry.body, entry.has_body) = (Some(Box::new(body)), true);
    }

    /// Takes out the body of a defined function for the length of `edit`.
    pub fn edit_body<R>(
        &mut self,
        function: Global,
        edit: impl FnOnce(&mut Self, &mut Body) -> R,
    ) -> R {
        let mut body = self.entry_mut(function).body.take().expect("the function has a body");
        let result = edit(self, &mut body);
        self.entry_mut(function).body = Some(body);
        self.admit_required();
        result
    }

    /// Edits the bodies of `functions`, in parallel if the module allows it. All of them are
    /// taken out meanwhile. Declarations are skipped.
    pub fn edit_bodies<R: Send>(
        &mut self,
        functions: &[Global],
        edit: impl Fn(&Self, Global, &mut Body) -> R + Sync,
    ) -> Vec<R> {
        let take = |&function: &Global| Some((function, self.entry_mut(function).body.take()?));
        let mut bodies: Vec<_> = functions.iter().filter_map(take).collect();
        let results = self.map_each(bodies.iter_mut().collect(), |(f, body)| edit(self, *f, body));
        for (function, body) in bodies {
            self.entry_mut(function).body = Some(body);
        }
        self.settle_tables();
        self.admit_required();
        results
    }
}
