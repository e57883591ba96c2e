//! The release of LLVM that a module is for.
//!
//! It decides how the module is spelled when it is printed, and what the passes may add to it.

use std::fmt;
use std::str::FromStr;

use crate::{Attr, AttrKind, Global, Intrinsic, Module, Type};

/// A major release of LLVM. Later ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub(crate) u8);

impl Release {
    /// Typed pointers, and a string attribute that marks an unsplit coroutine.
    pub const LLVM_14: Self = Self(14);
    /// `ptr` and `presplitcoroutine`.
    pub const LLVM_15: Self = Self(15);
    /// `memory(...)`.
    pub const LLVM_16: Self = Self(16);
    /// The token operand of `llvm.coro.end`, and overloads of `llvm.stacksave`.
    pub const LLVM_18: Self = Self(18);
    /// `llvm.coro.await.suspend.*`, debug records, and `nuw` on `getelementptr`.
    pub const LLVM_19: Self = Self(19);
    /// `captures(...)`, and labels that name a suspend.
    pub const LLVM_21: Self = Self(21);
    /// An `llvm.coro.end` without a result, and lifetime markers without a size.
    pub const LLVM_22: Self = Self(22);
    /// `llvm.coro.dead`, byte types and new spellings of floating-point numbers. Resume and destroy
    /// functions have the C convention.
    pub const LLVM_23: Self = Self(23);

    /// The release of a module that shows none.
    pub(crate) const DEFAULT: Self = Self::LLVM_21;
    const OLDEST: Self = Self::LLVM_14;
    const NEWEST: Self = Self::LLVM_23;
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Reads `22` or `22.1.8`.
impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let major = text.split('.').next().unwrap_or_default();
        match major.parse().map(Self) {
            Ok(release) if (Self::OLDEST..=Self::NEWEST).contains(&release) => Ok(release),
            _ => Err(format!("expected a release from {} to {}", Self::OLDEST, Self::NEWEST)),
        }
    }
}

/// The release.
impl Module {
    /// The release that the module is for: the one that it was read as, or else what its text shows.
    pub fn release(&self) -> Release {
        self.release
    }

    /// Infers the release of a module whose syntax needs at least `by_syntax`.
    pub(crate) fn infer_release(&self, by_syntax: Release) -> Release {
        let intrinsics: Vec<Global> =
            self.functions().filter(|&function| self.intrinsic(function).is_some()).collect();
        let attrs = self.attr_sets.iter().flat_map(|(_, set)| set.iter().copied());
        let earliest = attrs
            .map(first_release_with)
            .chain(intrinsics.iter().map(|&function| self.first_release_declaring(function)))
            .fold(by_syntax, Release::max);

        let is_older = match self.release_of_clang() {
            Some(producer) if producer >= earliest => return producer,
            // A test that was reduced from Clang's output names it long after being brought up to date.
            Some(_) => false,
            None => self.is_printed_with_nocapture(&intrinsics, earliest),
        };
        let is_old_end = |&function: &Global| {
            self.intrinsic(function) == Some(Intrinsic::CoroEnd)
                && self.signature(self[function].ty).params.len() < 3
        };
        if is_older || intrinsics.iter().any(is_old_end) {
            earliest.max(Release::LLVM_15)
        } else {
            earliest.max(Release::DEFAULT)
        }
    }

    fn first_release_declaring(&self, function: Global) -> Release {
        use Intrinsic::*;
        let signature = self.signature(self[function].ty);
        match self.intrinsic(function) {
            Some(CoroDead) => Release::LLVM_23,
            Some(CoroIsInRamp) => Release::LLVM_22,
            Some(CoroEnd | CoroEndAsync) if signature.result == Type::VOID => Release::LLVM_22,
            Some(LifetimeStart | LifetimeEnd) if signature.params.len() == 1 => Release::LLVM_22,
            Some(CoroAwaitSuspendBool | CoroAwaitSuspendHandle | CoroAwaitSuspendVoid) => {
                Release::LLVM_19
            }
            Some(CoroEnd) if signature.params.len() == 3 => Release::LLVM_18,
            _ => Release::OLDEST,
        }
    }

    /// The newest Clang that `!llvm.ident` names. Apple numbers its Clangs in its own way.
    fn release_of_clang(&self) -> Option<Release> {
        let release_in = |&ident| {
            let text = str::from_utf8(self.md_text(self.node_operands(ident).next()?)?).ok()?;
            let (vendor, version) = text.split_once("clang version ")?;
            let major = version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            (!vendor.contains("Apple")).then(|| Release(major).min(Release::NEWEST))
        };
        self.named_metadata("llvm.ident").iter().filter_map(release_in).max()
    }

    /// Whether a release that had no `captures(...)` printed the module. People still write
    /// `nocapture`, but they leave out the attributes of intrinsics, or mix the spellings of releases.
    fn is_printed_with_nocapture(&self, intrinsics: &[Global], earliest: Release) -> bool {
        let is_complete = |&function: &Global| {
            let may_throw = self.intrinsic(function).is_some_and(Intrinsic::may_throw);
            may_throw || self.function_has(function, AttrKind::NoUnwind)
        };
        let is_mixed = earliest >= Release::LLVM_16 && self.mentions_attr(AttrKind::ArgMemOnly);
        self.mentions_attr(AttrKind::NoCapture) && intrinsics.iter().all(is_complete) && !is_mixed
    }
}

fn first_release_with(attr: Attr) -> Release {
    use AttrKind::*;
    match (attr, attr.kind()) {
        (Attr::Int(DeadOnReturn, _), _) => Release::LLVM_23,
        (_, Some(DenormalFpEnv | Flatten | NoIpa)) => Release::LLVM_23,
        (_, Some(NoCreateUndefOrPoison | SanitizeAllocToken)) => Release::LLVM_22,
        (_, Some(Captures | DeadOnReturn)) => Release::LLVM_21,
        (_, Some(Range | Initializes)) => Release::LLVM_19,
        (_, Some(Memory)) => Release::LLVM_16,
        (_, Some(PresplitCoroutine)) => Release::LLVM_15,
        _ => Release::OLDEST,
    }
}

#[cfg(test)]
mod tests {
    use crate::{Module, ReadOptions};

    #[track_caller]
    fn check(text: &str, expected: &str) {
        let module = Module::read(text.as_bytes(), &ReadOptions::default()).unwrap();
        assert_eq!(module.release().to_string(), expected);
    }

    fn made_by(producer: &str) -> String {
        format!("!llvm.ident = !{{!0}}\n!0 = !{{!\"{producer}\"}}\n")
    }

    #[test]
    fn the_newest_form_decides() {
        check("declare void @f(i8*)", "14");
        check("declare i1 @llvm.coro.end(ptr, i1)", "15");
        check("declare void @f(ptr)", "21");
        check("declare void @llvm.coro.end(ptr, i1, token)", "22");
        check("declare void @llvm.coro.dead(ptr)", "23");
        check("@g = global float 0.1", "23");
        check("@g = global float 0.5", "21");
        check("@g = global b8 0", "23");
    }

    #[test]
    fn clang_is_believed_unless_the_text_is_newer() {
        check(&made_by("Debian clang version 19.1.7 (3)"), "19");
        check(&made_by("clang version 23.0.0git"), "23");
        check(&made_by("Apple clang version 17.0.0"), "21");
        check(&(made_by("clang version 19.1.7") + "declare i1 @llvm.coro.is_in_ramp()"), "22");
    }

    #[test]
    fn nocapture_is_old_only_in_printed_text() {
        check("declare void @f(ptr nocapture) memory(read)", "16");
        check("declare void @f(ptr nocapture)  declare void @llvm.trap()", "21");
    }
}
