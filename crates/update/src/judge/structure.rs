//! What holds for the result of any pass: it is valid IR, and other modules can still call what
//! they could before.

use corolit_ir::{Error, ErrorKind, Module, ReadOptions};
use rustc_hash::FxHashSet;

use super::Origin;
use crate::generate::defined_function;

/// A function with one of these may go when nothing in its module calls it.
const DISCARDABLE_LINKAGES: [&str; 5] =
    ["private", "internal", "linkonce", "linkonce_odr", "available_externally"];

/// The passes and tools whose job is to hide, drop or rename functions that others could call.
const MEANT_TO_LOSE_FUNCTIONS: [&str; 20] = [
    "internalize",
    "llvm-extract",
    "llvm-reduce",
    "llvm-split",
    "llvm-lto",
    "only-needed",
    "extract-blocks",
    "metarenamer",
    "rewrite-symbols",
    "lowertypetests",
    "wholeprogramdevirt",
    "function-import",
    "thinlto",
    "dfsan",
    "hipstdpar",
    "expand-variadics",
    "dxil-finalize-linkage",
    "amdgpu-remove-incompatible-functions",
    "amdgpu-export-kernel-runtime-handles",
    "spirv-prepare-functions",
];

pub fn defines_a_function(text: &str) -> bool {
    text.lines().any(|line| defined_function(line).is_some())
}

/// Whether a program has printed IR.
pub fn is_module(output: &str) -> bool {
    output.lines().any(|line| line.starts_with("define ") && defined_function(line).is_some())
        || output.starts_with("; ModuleID")
}

/// The module in `output`, without any messages before it. There is none in a dump of several, or
/// in what may be an excerpt and would be wrong if it were not.
pub fn whole_module<'a>(output: &'a str, origin: &Origin) -> Option<&'a str> {
    let starts = |opening: &str| -> Vec<usize> {
        let places = output.match_indices(opening).map(|(at, _)| at);
        places.filter(|&at| at == 0 || output[..at].ends_with('\n')).collect()
    };
    if output.contains("*** IR Dump") {
        return None;
    }
    match (&starts("; ModuleID")[..], &starts("source_filename = ")[..]) {
        ([start], _) | ([], [start]) => Some(&output[*start..]),
        ([], []) if !is_module(output) => None,
        ([], []) if !origin.may_be_excerpt || check(origin, output) == Ok(None) => Some(output),
        _ => None,
    }
}

/// Fails if `result` is wrong. Otherwise returns why it could not be read, if it could not.
pub fn check(origin: &Origin, result: &str) -> Result<Option<String>, String> {
    let is_meant = |word: &String| {
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_file = word.ends_with(".ll") || word.contains(".tmp");
        !is_file && MEANT_TO_LOSE_FUNCTIONS.iter().any(|pass| name.contains(pass))
    };
    if let [source] = &origin.modules[..]
        && !origin.words.iter().any(is_meant)
    {
        check_functions(source, result)?;
    }
    let error = match read(result) {
        Ok(module) => match module.verify() {
            Ok(()) => return Ok(None),
            Err(error) => error,
        },
        Err(error) if may_be_newer_syntax(&error, result) => {
            return Ok(Some(format!("corolit cannot read the output: {error}")));
        }
        Err(error) => error,
    };
    // Then the fault is in the test, on purpose, or it is our verifier's.
    let has_same_fault = |source: &String| {
        read(source).and_then(|it| it.verify()).is_err_and(|it| it.message() == error.message())
    };
    if origin.modules.iter().any(has_same_fault) {
        return Ok(Some(format!("corolit takes the input for invalid too: {error}")));
    }
    Err(format!(
        "the output is invalid IR\n{}",
        error.render("<output>", result.as_bytes()).trim_end()
    ))
}

pub fn can_read(module: &str) -> bool {
    read(module).is_ok()
}

fn read(text: &str) -> Result<Module, Error> {
    let mut options = ReadOptions::default();
    options.opaque_pointers = true;
    Module::read(text.as_bytes(), &options)
}

/// A later LLVM adds words: instructions, flags, attributes, types. It does not leave a name
/// undefined, a bracket open, or a line unfinished.
fn may_be_newer_syntax(error: &Error, text: &str) -> bool {
    let message = error.message();
    if error.kind() != ErrorKind::Invalid || message.contains("malformed") {
        return true;
    }
    let Some((before, rest)) = error.offset().and_then(|at| text.split_at_checked(at as usize))
    else {
        return false;
    };
    let word = rest.trim_start_matches(['!', '#']);
    let after_word =
        word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.".contains(c));
    let starts_line = before.trim_end_matches([' ', '\t']).ends_with('\n');
    let is_label = starts_line && after_word.starts_with(':');
    let may_start_line = message.contains("an instruction") || message.contains("top-level");
    (message.starts_with("expected") || message.starts_with("unknown"))
        && word.starts_with(|c: char| c.is_ascii_alphabetic())
        && !is_label
        && (!starts_line || may_start_line)
}

/// Works on lines, so that it does not depend on our reader.
fn check_functions(source: &str, result: &str) -> Result<(), String> {
    let aliases = result.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix('@')?.split_once(" = ")?;
        rest.split(' ').any(|word| matches!(word, "alias" | "ifunc")).then_some(name)
    });
    let kept: FxHashSet<&str> = visible_functions(result).chain(aliases).collect();
    // The text of a name with an escape, or of a number, may change though the function stays.
    let is_stable =
        |name: &&str| !name.contains('\\') && name.is_ascii() && name.parse::<u32>().is_err();
    let is_kept = |name: &str| {
        kept.contains(name)
            || kept.contains(&*format!("\"{name}\""))
            || kept.contains(name.trim_matches('"'))
    };
    let lost = visible_functions(source).filter(is_stable).filter(|name| !is_kept(name));
    let lost: Vec<String> = lost.map(|name| format!("@{name}")).collect();
    match &lost[..] {
        [] => Ok(()),
        _ => Err(format!("the output has lost {}, which other modules may call", lost.join(", "))),
    }
}

fn visible_functions(module: &str) -> impl Iterator<Item = &str> {
    module.lines().filter_map(|line| {
        let linkage = line.split_whitespace().nth(1)?;
        defined_function(line).filter(|_| !DISCARDABLE_LINKAGES.contains(&linkage))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "define i32 @f(i32 %x) {\nentry:\n  %y = add i32 %x, 1\n  br label %exit\nexit:\n  ret i32 %y\n}\n\
                          define internal void @g() {\n  ret void\n}\n";

    fn check_edit(from: &str, to: &str, command: &str) -> Result<Option<String>, String> {
        let origin = Origin {
            modules: vec![SOURCE.into()],
            words: vec![command.into()],
            ..Origin::default()
        };
        assert!(SOURCE.contains(from));
        check(&origin, &SOURCE.replace(from, to))
    }

    #[test]
    fn broken_ir_is_invalid() {
        for (from, to) in [
            ("add i32 %x", "add i32 %nowhere"),
            ("add i32 %x", "add i32 %y"),
            ("ret i32 %y", "ret i64 0"),
            (", 1\n", ",\n"),
            ("  br label %exit\n", ""),
            ("  ret i32 %y\n", ""),
            ("  ret void\n}\n", "  ret void\n"),
        ] {
            let verdict = check_edit(from, to, "opt");
            assert!(
                verdict.as_ref().is_err_and(|it| it.contains("invalid IR")),
                "{to}: {verdict:?}"
            );
        }
    }

    #[test]
    fn new_words_are_not_judged() {
        for (from, to) in [
            ("add i32", "add novel i32"),
            ("add i32", "novel i32"),
            ("  br label", "  novel i32 0\n  br label"),
            ("define internal", "novel = 1\ndefine internal"),
        ] {
            assert!(matches!(check_edit(from, to, "opt"), Ok(Some(_))), "{to}");
        }
    }

    #[test]
    fn only_internalize_may_hide_a_function() {
        assert_eq!(check_edit("@g", "@h", "opt"), Ok(None));
        assert!(check_edit("@f", "@h", "opt").is_err());
        assert!(check_edit("define i32", "define internal i32", "/internalize/opt").is_err());
        assert_eq!(
            check_edit("define i32", "define internal i32", "-passes=internalize"),
            Ok(None)
        );
    }
}
