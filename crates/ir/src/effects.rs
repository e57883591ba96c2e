//! What an instruction may do besides giving a result, by its operation and its attributes.
//!
//! Declarations of intrinsics often come without attributes, so for the known ones the table in
//! `intrinsic.rs` is asked instead.

use crate::{
    Attr, AttrKind, AttrSet, Body, ConstKind, Flags, Inst, Intrinsic, Module, Op, Ordering,
};

bitflags::bitflags! {
    /// The kinds of access to some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        /// It may be read.
        const READ = 1;
        /// It may be written.
        const WRITE = 2;
    }
}

/// The memory that an instruction may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemoryEffects {
    /// What its pointer operands point into.
    pub arguments: ModRef,
    /// What the module cannot name.
    pub inaccessible: ModRef,
    /// Everything else.
    pub other: ModRef,
}

impl MemoryEffects {
    pub(crate) const NONE: Self = Self::everywhere(ModRef::empty());
    pub(crate) const ANY: Self = Self::everywhere(ModRef::all());

    const fn everywhere(access: ModRef) -> Self {
        Self { arguments: access, inaccessible: access, other: access }
    }

    pub(crate) const fn on_arguments(arguments: ModRef) -> Self {
        Self { arguments, ..Self::NONE }
    }

    pub(crate) const fn on_inaccessible(inaccessible: ModRef) -> Self {
        Self { inaccessible, ..Self::NONE }
    }

    /// The accesses to any memory.
    pub fn anywhere(self) -> ModRef {
        self.arguments | self.inaccessible | self.other
    }

    fn intersection(self, other: Self) -> Self {
        Self {
            arguments: self.arguments & other.arguments,
            inaccessible: self.inaccessible & other.inaccessible,
            other: self.other & other.other,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            arguments: self.arguments | other.arguments,
            inaccessible: self.inaccessible | other.inaccessible,
            other: self.other | other.other,
        }
    }

    /// What stands in `memory(...)` for these effects.
    pub(crate) fn spelling(self) -> String {
        let word = |access: ModRef| ["none", "read", "write", "readwrite"][access.bits() as usize];
        let mut entries = Vec::new();
        if !self.other.is_empty() || self == Self::NONE {
            entries.push(word(self.other).to_owned());
        }
        for (place, access) in [("argmem", self.arguments), ("inaccessiblemem", self.inaccessible)]
        {
            if access != self.other {
                entries.push(format!("{place}: {}", word(access)));
            }
        }
        entries.join(", ")
    }

    /// Reads what stands in `memory(...)`.
    pub(crate) fn parse(text: &[u8]) -> Self {
        let mut effects = Self::NONE;
        for entry in String::from_utf8_lossy(text).split(',') {
            let (place, access) = entry.split_once(':').unwrap_or(("", entry));
            let access = match access.trim() {
                "none" => ModRef::empty(),
                "read" => ModRef::READ,
                "write" => ModRef::WRITE,
                _ => ModRef::all(),
            };
            match place.trim() {
                "" => effects = Self::everywhere(access),
                "argmem" => effects.arguments = access,
                "inaccessiblemem" => effects.inaccessible = access,
                _ => effects.other |= access,
            }
        }
        effects
    }

    fn of_attrs(module: &Module, attrs: AttrSet) -> Self {
        let limit = |attr: &Attr| match *attr {
            Attr::Memory(effects, _) => effects,
            Attr::Flag(AttrKind::ReadNone) => Self::NONE,
            Attr::Flag(AttrKind::ReadOnly) => Self::everywhere(ModRef::READ),
            Attr::Flag(AttrKind::WriteOnly) => Self::everywhere(ModRef::WRITE),
            Attr::Flag(AttrKind::ArgMemOnly) => Self::on_arguments(ModRef::all()),
            Attr::Flag(AttrKind::InaccessibleMemOnly) => Self::on_inaccessible(ModRef::all()),
            Attr::Flag(AttrKind::InaccessibleMemOrArgMemOnly) => {
                Self { other: ModRef::empty(), ..Self::ANY }
            }
            _ => Self::ANY,
        };
        module.attrs(attrs).iter().map(limit).fold(Self::ANY, Self::intersection)
    }

    /// What an operand bundle does on entry to the callee and on exit from it.
    fn of_bundle(tag: &[u8]) -> Self {
        match tag {
            b"funclet" | b"ptrauth" | b"kcfi" | b"convergencectrl" => Self::NONE,
            b"deopt" => Self::everywhere(ModRef::READ),
            _ => Self::ANY,
        }
    }
}

/// The effects of instructions.
impl Body {
    /// The attributes that `pick` finds at a call site, and on its callee if that is known.
    fn call_attr_sets(
        &self,
        module: &Module,
        call: Inst,
        pick: impl Fn(&crate::Attributes) -> AttrSet,
    ) -> [AttrSet; 2] {
        let at_site = self.op(call).as_call().map(|call| pick(module.attributes(call.attrs)));
        let on_callee =
            self.direct_callee(module, call).map(|f| pick(module.function_attributes(f)));
        [at_site.unwrap_or_default(), on_callee.unwrap_or_default()]
    }

    /// Whether a call or its callee has a function attribute.
    pub fn call_has(&self, module: &Module, call: Inst, kind: AttrKind) -> bool {
        let sets = self.call_attr_sets(module, call, |attributes| attributes.function);
        sets.iter().any(|&set| module.has_attr(set, kind))
    }

    /// An attribute of a call's argument, given at the call or on the callee.
    pub fn arg_attr(
        &self,
        module: &Module,
        call: Inst,
        arg: usize,
        kind: AttrKind,
    ) -> Option<Attr> {
        let sets = self.call_attr_sets(module, call, |attributes| attributes.param(arg));
        sets.iter().find_map(|&set| module.attr(set, kind))
    }

    /// Whether a copy of the pointer passed as argument `arg` may outlive the call.
    pub fn call_may_capture(&self, module: &Module, call: Inst, arg: usize) -> bool {
        if self.intrinsic(module, call).is_some_and(Intrinsic::captures_nothing) {
            return false;
        }
        let forbids_capture = |attr: &Attr| match *attr {
            Attr::Flag(AttrKind::NoCapture) | Attr::Type(AttrKind::ByVal, _) => true,
            Attr::Text(AttrKind::Captures, what) => module.text(what) == b"none",
            _ => false,
        };
        let sets = self.call_attr_sets(module, call, |attributes| attributes.param(arg));
        !sets.iter().any(|&set| module.attrs(set).iter().any(forbids_capture))
    }

    /// The memory that an instruction may touch. One that orders other accesses touches all.
    pub fn memory_effects(&self, module: &Module, inst: Inst) -> MemoryEffects {
        let is_ordered = |ordering| ordering > Some(Ordering::Unordered);
        match self.op(inst) {
            _ if self.flags(inst).contains(Flags::VOLATILE) => MemoryEffects::ANY,
            Op::Load(access) | Op::Store(access) if is_ordered(access.ordering) => {
                MemoryEffects::ANY
            }
            Op::Load(_) => MemoryEffects::on_arguments(ModRef::READ),
            Op::Store(_) => MemoryEffects::on_arguments(ModRef::WRITE),
            Op::Fence(_) | Op::CmpXchg(..) | Op::AtomicRmw(..) | Op::VaArg => MemoryEffects::ANY,
            Op::CatchPad | Op::CatchRet => MemoryEffects::ANY,
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => self.call_effects(module, inst),
            _ => MemoryEffects::NONE,
        }
    }

    fn call_effects(&self, module: &Module, call: Inst) -> MemoryEffects {
        let bundles = self.call_bundles(module, call).map(|(tag, _)| MemoryEffects::of_bundle(tag));
        match self.intrinsic(module, call) {
            // The bundles of an assumption only state facts.
            Some(Intrinsic::Assume) => Intrinsic::Assume.properties().memory,
            Some(intrinsic) => bundles.fold(intrinsic.properties().memory, MemoryEffects::union),
            None if self.calls_volatile_assembly(module, call) => MemoryEffects::ANY,
            None => {
                let sets = self.call_attr_sets(module, call, |attributes| attributes.function);
                let [site, callee] = sets.map(|set| MemoryEffects::of_attrs(module, set));
                // The attributes at the call speak for its bundles too. Those of the callee do not.
                site.intersection(bundles.fold(callee, MemoryEffects::union))
            }
        }
    }

    fn calls_volatile_assembly(&self, module: &Module, call: Inst) -> bool {
        let callee = self.operand(call, 0).as_const().map(|callee| module.const_kind(callee));
        matches!(callee, Some(ConstKind::Asm(asm)) if module.text(asm.keywords).starts_with(b"sideeffect"))
    }

    /// Whether an exception may come out of an instruction, to its unwind block or to the caller.
    pub fn may_unwind(&self, module: &Module, inst: Inst) -> bool {
        match self.op(inst) {
            Op::Resume | Op::CleanupRet | Op::CatchSwitch(_) => true,
            Op::Call(_) | Op::Invoke(_) => {
                self.intrinsic(module, inst).is_none_or(Intrinsic::may_throw)
                    && !self.call_has(module, inst, AttrKind::NoUnwind)
            }
            _ => false,
        }
    }

    /// Whether an instruction must stay even if nothing uses its result.
    pub fn has_side_effects(&self, module: &Module, inst: Inst) -> bool {
        let op = self.op(inst);
        let is_needed_call = || match self.intrinsic(module, inst) {
            // It touches no memory, and is there only for `coro-elide` to see.
            Some(Intrinsic::CoroDead) => true,
            Some(_) => false,
            None => !self.call_has(module, inst, AttrKind::WillReturn),
        };
        op.is_terminator()
            || op.is_pad()
            || self.memory_effects(module, inst).anywhere().contains(ModRef::WRITE)
            || self.may_unwind(module, inst)
            || (op.as_call().is_some() && is_needed_call())
    }
}
