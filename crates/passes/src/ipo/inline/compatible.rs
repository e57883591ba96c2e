//! Whether code keeps its meaning under another function's attributes, and what that function must
//! take on for it. LLVM has this in `areInlineCompatible` and `mergeAttributesForInlining`.
//!
//! An attribute that is not listed here must be the same on both sides.

use corolit_ir::{Attr, AttrKind, AttrSet, Global, Module};

/// How much depends on a call being inlined.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Demand {
    /// Only speed.
    Optional,
    /// The source says `alwaysinline`.
    Requested,
    /// The module may not link or compile otherwise.
    Required,
}

/// What inlining does about one function attribute.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// It says what the function as a whole does or how it is called, not how its code is compiled.
    Ignore,
    /// A callee that has it stays a function of its own.
    Forbid,
    /// Both have it alike. On request, the caller may have it alone.
    Agree,
    /// Both have it alike, unless inlining is requested.
    Prefer,
    /// Both have it alike, whatever the demand.
    Insist,
    /// Both have the same features. On request, the caller may have more.
    Features,
    /// It restricts code generation, so the caller takes it on.
    Gain,
    /// It is a promise about the code, so the caller keeps it only if the callee makes it too.
    Lose,
    /// The caller takes the smaller number. This one holds where none is given.
    Least(u64),
    /// The caller takes the greater number. Where none is given, there is no bound.
    Greatest,
    /// A level of stack protection. The caller takes the higher.
    Protector,
}

/// From the weakest to the strongest.
const PROTECTORS: [AttrKind; 3] = [AttrKind::Ssp, AttrKind::SspStrong, AttrKind::SspReq];

fn rule_for(module: &Module, attr: Attr) -> Rule {
    match (attr, attr.kind()) {
        (Attr::String(key, _), _) => rule_for_string(module.text(key)),
        (_, Some(kind)) => rule_for_keyword(kind),
        _ => Rule::Agree,
    }
}

fn rule_for_keyword(kind: AttrKind) -> Rule {
    use AttrKind::*;
    match kind {
        AlwaysInline | Cold | Flatten | Hot | InlineHint | MinSize | NoInline | OptSize => {
            Rule::Ignore
        }
        AllocKind | AllocSize | Builtin | NoBuiltin | NoMerge | NonLazyBind => Rule::Ignore,
        ArgMemOnly | InaccessibleMemOnly | InaccessibleMemOrArgMemOnly | Memory => Rule::Ignore,
        ReadNone | ReadOnly | WriteOnly | NoCallback | NoFree | NoRecurse | NoSync => Rule::Ignore,
        NoCreateUndefOrPoison | NoReturn | NoUnwind | Speculatable | WillReturn => Rule::Ignore,
        CoroElideSafe | CoroOnlyDestroyWhenComplete | PresplitCoroutine => Rule::Ignore,
        Naked | NoIpa | OptNone | ReturnsTwice => Rule::Forbid,
        SanitizeAddress | SanitizeHwAddress | SanitizeMemory | SanitizeThread => Rule::Prefer,
        StrictFp => Rule::Insist,
        NoImplicitFloat | NoRedZone | NullPointerIsValid | SpeculativeLoadHardening | UwTable => {
            Rule::Gain
        }
        MustProgress => Rule::Lose,
        Ssp | SspReq | SspStrong => Rule::Protector,
        _ => Rule::Agree,
    }
}

fn rule_for_string(key: &[u8]) -> Rule {
    match key {
        b"alloc-family" | b"coroutine.presplit" | b"tune-cpu" => Rule::Ignore,
        b"sample-profile-suffix-elision-policy" => Rule::Ignore,
        // These hooks are for the functions that are left after inlining.
        b"instrument-function-entry-inlined" | b"instrument-function-exit-inlined" => Rule::Ignore,
        b"instrument-function-entry" | b"instrument-function-exit" => Rule::Forbid,
        b"frame-pointer" | b"target-cpu" => Rule::Prefer,
        b"target-features" => Rule::Features,
        b"no-jump-tables" | b"probe-stack" => Rule::Gain,
        b"approx-func-fp-math" | b"less-precise-fpmad" | b"unsafe-fp-math" => Rule::Lose,
        b"no-infs-fp-math" | b"no-nans-fp-math" | b"no-signed-zeros-fp-math" => Rule::Lose,
        b"no-trapping-math" => Rule::Lose,
        b"stack-probe-size" => Rule::Least(4096),
        b"stack-protector-buffer-size" => Rule::Least(8),
        b"min-legal-vector-width" => Rule::Greatest,
        // The streaming mode and the state of SME change at calls.
        _ if key.starts_with(b"aarch64_") => Rule::Insist,
        _ => Rule::Agree,
    }
}

/// One attribute, as the caller and the callee have it. At least one does, and they differ.
#[derive(Clone, Copy)]
struct Difference {
    attr: Attr,
    caller: Option<Attr>,
    callee: Option<Attr>,
}

fn namesake(module: &Module, set: AttrSet, attr: Attr) -> Option<Attr> {
    module.attrs(set).iter().copied().find(|other| match (attr, *other) {
        (Attr::String(key, _), Attr::String(other_key, _)) => key == other_key,
        _ => attr.kind() == other.kind(),
    })
}

fn differences(
    module: &Module,
    caller: AttrSet,
    callee: AttrSet,
) -> impl Iterator<Item = Difference> {
    let in_callee = module.attrs(callee).iter().map(move |&attr| Difference {
        attr,
        caller: namesake(module, caller, attr),
        callee: Some(attr),
    });
    let only_in_caller = module
        .attrs(caller)
        .iter()
        .filter(move |&&attr| namesake(module, callee, attr).is_none())
        .map(|&attr| Difference { attr, caller: Some(attr), callee: None });
    in_callee.chain(only_in_caller).filter(|it| it.caller != it.callee)
}

/// An attribute that keeps `callee` out of `caller`, if there is one.
pub(super) fn conflict(
    module: &Module,
    caller: Global,
    callee: Global,
    demand: Demand,
) -> Option<Attr> {
    let [outer, inner] = [caller, callee].map(|it| module.function_attributes(it).function);
    let is_forbidden = |&attr: &Attr| rule_for(module, attr) == Rule::Forbid;
    if let Some(attr) = module.attrs(inner).iter().copied().find(is_forbidden) {
        return Some(attr);
    }
    let is_conflict = |difference: &Difference| {
        let Difference { attr, caller, callee } = *difference;
        match (rule_for(module, attr), demand) {
            (Rule::Insist, _) => true,
            (Rule::Agree | Rule::Prefer | Rule::Features, Demand::Optional) => true,
            (Rule::Agree, Demand::Requested) => callee.is_some(),
            (Rule::Features, _) => {
                let has = |feature| enabled_features(module, caller).any(|it| it == feature);
                !enabled_features(module, callee).all(has)
            }
            (Rule::Gain, Demand::Optional) => caller.is_some() && callee.is_some(),
            // A function without a protector may be the one that sets up the canary.
            (Rule::Protector, Demand::Optional | Demand::Requested) => {
                protection(module, outer).is_none()
            }
            _ => false,
        }
    };
    differences(module, outer, inner).find(is_conflict).map(|it| it.attr)
}

/// Makes the attributes of `caller` fit the code of `callee` too.
pub(super) fn merge(module: &mut Module, caller: Global, callee: Global) {
    let [outer, inner] = [caller, callee].map(|it| module.function_attributes(it).function);
    let mut merged = module.attrs(outer).to_vec();
    for Difference { attr, caller, callee } in differences(module, outer, inner) {
        let wanted = match rule_for(module, attr) {
            Rule::Gain => callee.or(caller),
            Rule::Lose if caller.is_some() && value_of(module, caller) != b"false" => callee,
            Rule::Least(default) => {
                let bound = |attr| number_in(module, attr).unwrap_or(default);
                if bound(callee) < bound(caller) { callee } else { caller }
            }
            Rule::Greatest => {
                let bound = |attr| number_in(module, attr).unwrap_or(u64::MAX);
                if bound(callee) > bound(caller) { callee } else { caller }
            }
            _ => continue,
        };
        merged.retain(|&other| Some(other) != caller);
        merged.extend(wanted);
    }
    if let Some((own, asked)) = protection(module, outer).zip(protection(module, inner)) {
        merged.retain(|attr| attr.kind().is_none_or(|kind| !PROTECTORS.contains(&kind)));
        merged.push(Attr::Flag(PROTECTORS[own.max(asked)]));
    }
    if merged != module.attrs(outer) {
        let set = module.attr_set(merged);
        let attrs = module.edit_attributes(module.function(caller).attrs, |all| all.function = set);
        module.function_mut(caller).attrs = attrs;
    }
}

/// Whether a function needs an attribute for others that have it to be inlined there.
pub(in crate::ipo) fn governs_code(module: &Module, attr: Attr) -> bool {
    !matches!(rule_for(module, attr), Rule::Ignore | Rule::Forbid | Rule::Greatest)
}

fn protection(module: &Module, set: AttrSet) -> Option<usize> {
    PROTECTORS.iter().rposition(|&kind| module.has_attr(set, kind))
}

fn value_of(module: &Module, attr: Option<Attr>) -> &[u8] {
    match attr {
        Some(Attr::String(_, value)) => module.text(value),
        _ => &[],
    }
}

fn number_in(module: &Module, attr: Option<Attr>) -> Option<u64> {
    str::from_utf8(value_of(module, attr)).ok()?.parse().ok()
}

fn enabled_features(module: &Module, attr: Option<Attr>) -> impl Iterator<Item = &[u8]> {
    value_of(module, attr).split(|&byte| byte == b',').filter(|feature| feature.starts_with(b"+"))
}
