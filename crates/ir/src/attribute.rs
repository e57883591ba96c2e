//! Attributes of functions, results and parameters. Sets of them are sorted and interned.

use crate::{Align, MemoryEffects, Module, Symbol, Type};

keywords! {
    /// The name of an attribute. The order is the one in which LLVM prints them.
    AttrKind {
        AllocAlign = "allocalign", AllocPtr = "allocptr", AlwaysInline = "alwaysinline",
        ArgMemOnly = "argmemonly", Builtin = "builtin", Cold = "cold", Convergent = "convergent",
        CoroOnlyDestroyWhenComplete = "coro_only_destroy_when_complete",
        CoroElideSafe = "coro_elide_safe", DeadOnUnwind = "dead_on_unwind",
        DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation",
        Flatten = "flatten", FnRetThunkExtern = "fn_ret_thunk_extern", Hot = "hot",
        HybridPatchable = "hybrid_patchable", ImmArg = "immarg", InReg = "inreg",
        InaccessibleMemOnly = "inaccessiblememonly",
        InaccessibleMemOrArgMemOnly = "inaccessiblemem_or_argmemonly", InlineHint = "inlinehint",
        JumpTable = "jumptable", MinSize = "minsize", MustProgress = "mustprogress",
        Naked = "naked", Nest = "nest", NoAlias = "noalias", NoBuiltin = "nobuiltin",
        NoCallback = "nocallback", NoCapture = "nocapture", NoCfCheck = "nocf_check",
        NoCreateUndefOrPoison = "nocreateundeforpoison",
        NoDivergenceSource = "nodivergencesource", NoDuplicate = "noduplicate", NoExt = "noext",
        NoFree = "nofree", NoIpa = "noipa", NoImplicitFloat = "noimplicitfloat", NoInline = "noinline",
        NoMerge = "nomerge", NoOutline = "nooutline", NoProfile = "noprofile",
        NoRecurse = "norecurse", NoRedZone = "noredzone", NoReturn = "noreturn",
        NoSanitizeBounds = "nosanitize_bounds", NoSanitizeCoverage = "nosanitize_coverage",
        NoSync = "nosync", NoUndef = "noundef", NoUnwind = "nounwind",
        NonLazyBind = "nonlazybind", NonNull = "nonnull",
        NullPointerIsValid = "null_pointer_is_valid", OptForFuzzing = "optforfuzzing",
        OptDebug = "optdebug", OptSize = "optsize", OptNone = "optnone",
        PresplitCoroutine = "presplitcoroutine", ReadNone = "readnone", ReadOnly = "readonly",
        Returned = "returned", ReturnsTwice = "returns_twice", SignExt = "signext",
        SafeStack = "safestack", SanitizeAddress = "sanitize_address",
        SanitizeAllocToken = "sanitize_alloc_token", SanitizeHwAddress = "sanitize_hwaddress",
        SanitizeMemTag = "sanitize_memtag", SanitizeMemory = "sanitize_memory",
        SanitizeNumericalStability = "sanitize_numerical_stability",
        SanitizeRealtime = "sanitize_realtime",
        SanitizeRealtimeBlocking = "sanitize_realtime_blocking",
        SanitizeThread = "sanitize_thread", SanitizeType = "sanitize_type",
        ShadowCallStack = "shadowcallstack", SkipProfile = "skipprofile",
        Speculatable = "speculatable", SpeculativeLoadHardening = "speculative_load_hardening",
        Ssp = "ssp", SspReq = "sspreq", SspStrong = "sspstrong", StrictFp = "strictfp",
        SwiftAsync = "swiftasync", SwiftError = "swifterror", SwiftSelf = "swiftself",
        WillReturn = "willreturn", Writable = "writable", WriteOnly = "writeonly",
        ZeroExt = "zeroext",

        ByRef = "byref", ByVal = "byval", ElementType = "elementtype", InAlloca = "inalloca",
        Preallocated = "preallocated", StructRet = "sret",

        Align = "align", AllocKind = "allockind", AllocSize = "allocsize", Captures = "captures",
        DeadOnReturn = "dead_on_return",
        DenormalFpEnv = "denormal_fpenv", Dereferenceable = "dereferenceable",
        DereferenceableOrNull = "dereferenceable_or_null", Memory = "memory",
        NoFpClass = "nofpclass", AlignStack = "alignstack", UwTable = "uwtable",
        VScaleRange = "vscale_range", Range = "range", Initializes = "initializes",
    }
}

/// One attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    /// A keyword alone, such as `nounwind`.
    Flag(AttrKind),
    /// A keyword with a number, such as `align 8`.
    Int(AttrKind, u64),
    /// A keyword with a type, such as `byval(i32)`.
    Type(AttrKind, Type),
    /// A keyword with other text in parentheses, such as `captures(none)`.
    Text(AttrKind, Symbol),
    /// `memory(...)`: what it means, and the text in the parentheses.
    Memory(MemoryEffects, Symbol),
    /// `"key"="value"`. The value may be empty.
    String(Symbol, Symbol),
}

impl Attr {
    /// The keyword, unless this is a string attribute.
    pub fn kind(self) -> Option<AttrKind> {
        match self {
            Self::Flag(kind) | Self::Int(kind, _) | Self::Type(kind, _) | Self::Text(kind, _) => {
                Some(kind)
            }
            Self::Memory(..) => Some(AttrKind::Memory),
            Self::String(..) => None,
        }
    }
}

id! {
    /// The attributes of one function, result or parameter.
    pub AttrSet
}

id! {
    /// Interned [`Attributes`].
    pub AttrList
}

impl AttrSet {
    /// No attributes.
    pub const EMPTY: Self = Self::at(0);
}

impl AttrList {
    /// No attributes anywhere.
    pub const EMPTY: Self = Self::at(0);
}

impl Default for AttrSet {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// All the attributes of a function or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Attributes {
    /// Those of the function or the call as a whole.
    pub function: AttrSet,
    /// Those of the result.
    pub result: AttrSet,
    params: Vec<AttrSet>,
}

impl Attributes {
    /// The attributes of one parameter.
    pub fn param(&self, index: usize) -> AttrSet {
        self.params.get(index).copied().unwrap_or_default()
    }

    /// Replaces the attributes of one parameter.
    pub fn set_param(&mut self, index: usize, set: AttrSet) {
        if set == self.param(index) {
            return;
        }
        self.params.resize(self.params.len().max(index + 1), AttrSet::EMPTY);
        self.params[index] = set;
        // Equal lists must be equal values, to be interned as one.
        while self.params.pop_if(|last| *last == AttrSet::EMPTY).is_some() {}
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = AttrSet> {
        [self.function, self.result].into_iter().chain(self.params.iter().copied())
    }
}

/// Attributes.
impl Module {
    /// The set of these attributes. Of two with one name, the later is kept.
    pub fn attr_set(&self, attrs: impl IntoIterator<Item = Attr>) -> AttrSet {
        let mut attrs: smallvec::SmallVec<[Attr; 8]> = attrs.into_iter().collect();
        if attrs.is_empty() {
            return AttrSet::EMPTY;
        }
        let name = |attr: &Attr| match *attr {
            Attr::String(key, _) => Err(self.text(key)),
            _ => Ok(attr.kind()),
        };
        attrs.reverse();
        attrs.sort_by_key(name);
        attrs.dedup_by_key(|attr| name(attr));
        self.attr_sets.intern_ref(&attrs[..])
    }

    /// `memory(text)`
    pub fn memory_attr(&self, text: &[u8]) -> Attr {
        Attr::Memory(MemoryEffects::parse(text), self.symbol(text))
    }

    /// The members of a set.
    pub fn attrs(&self, set: AttrSet) -> &[Attr] {
        &self.attr_sets[set]
    }

    /// The attribute with this keyword.
    pub fn attr(&self, set: AttrSet, kind: AttrKind) -> Option<Attr> {
        self.attrs(set).iter().copied().find(|attr| attr.kind() == Some(kind))
    }

    /// Whether the set has an attribute with this keyword.
    pub fn has_attr(&self, set: AttrSet, kind: AttrKind) -> bool {
        self.attr(set, kind).is_some()
    }

    /// Whether anything in the module has, or once had, an attribute with this keyword.
    pub fn mentions_attr(&self, kind: AttrKind) -> bool {
        self.attr_sets.iter().any(|(set, _)| self.has_attr(set, kind))
    }

    /// The number in an attribute such as `dereferenceable(8)`.
    pub fn int_attr(&self, set: AttrSet, kind: AttrKind) -> Option<u64> {
        match self.attr(set, kind)? {
            Attr::Int(_, number) => Some(number),
            _ => None,
        }
    }

    /// The alignment in an `align` attribute.
    pub fn align_attr(&self, set: AttrSet) -> Option<Align> {
        Align::new(self.int_attr(set, AttrKind::Align)?)
    }

    /// The type in an attribute such as `byval(i32)`.
    pub fn type_attr(&self, set: AttrSet, kind: AttrKind) -> Option<Type> {
        match self.attr(set, kind)? {
            Attr::Type(_, ty) => Some(ty),
            _ => None,
        }
    }

    /// The value of a string attribute.
    pub fn string_attr(&self, set: AttrSet, key: &str) -> Option<&[u8]> {
        self.attrs(set).iter().find_map(|attr| match *attr {
            Attr::String(k, value) if self.text(k) == key.as_bytes() => Some(self.text(value)),
            _ => None,
        })
    }

    /// The set with more attributes.
    pub fn with_attrs(&self, set: AttrSet, more: impl IntoIterator<Item = Attr>) -> AttrSet {
        self.attr_set(self.attrs(set).iter().copied().chain(more))
    }

    /// The set without some keywords.
    pub fn without_attrs(&self, set: AttrSet, kinds: &[AttrKind]) -> AttrSet {
        let is_kept = |attr: &Attr| attr.kind().is_none_or(|kind| !kinds.contains(&kind));
        self.attr_set(self.attrs(set).iter().copied().filter(is_kept))
    }

    /// Interns the attributes of a function or a call.
    pub fn attr_list(&self, attributes: Attributes) -> AttrList {
        match attributes == Attributes::default() {
            true => AttrList::EMPTY,
            false => self.attr_lists.intern(attributes),
        }
    }

    /// What a list holds.
    pub fn attributes(&self, list: AttrList) -> &Attributes {
        &self.attr_lists[list]
    }

    /// The list as `edit` changes it.
    pub fn edit_attributes(&self, list: AttrList, edit: impl FnOnce(&mut Attributes)) -> AttrList {
        let mut attributes = self.attributes(list).clone();
        edit(&mut attributes);
        self.attr_list(attributes)
    }
}
