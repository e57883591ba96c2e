//! The reader of LLVM's text format.
//!
//! It first finds the top-level entities (`outline`), then reads them kind by kind (`stages`), and
//! last the bodies and the metadata, each of which depends only on what came before. It checks
//! that names resolve and that written types agree; the rest is for the verifier.

mod attributes;
mod body;
mod calls;
mod constants;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod numbers;
mod outline;
mod parser;
mod scope;
mod stages;
mod types;
mod upgrade;

use std::sync::atomic::Ordering::Relaxed;

use crate::{Error, Module, Release};
use outline::Outline;
use scope::Scope;

type Result<T> = std::result::Result<T, Error>;

/// How deeply types, constants and inline metadata may nest.
pub const MAX_NESTING: usize = 256;

/// How long a module's text may be. Offsets into it are 32 bits wide.
pub const MAX_TEXT_BYTES: usize = 1 << 31;

/// How to read a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Reads LLVM 14's typed pointers as `ptr`, as passes and the interpreter require.
    pub opaque_pointers: bool,
    /// The initial value of [`Module::parallel`].
    pub parallel: bool,
    /// Overrides the module's target triple.
    pub triple: Option<String>,
    /// Overrides the module's data layout.
    pub data_layout: Option<String>,
    /// The release that the module is for, in place of what its text shows.
    pub release: Option<Release>,
}

impl Module {
    /// Reads a module from its text. The result is not [verified](Self::verify).
    pub fn read(text: &[u8], options: &ReadOptions) -> Result<Self> {
        check_encoding(text)?;
        let outline = Outline::of(text, if text.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 })?;
        let attempt = |typed_pointers| {
            let mut scope = Scope { text, ..Scope::default() };
            let result = stages::read(&outline, &mut scope, options, typed_pointers);
            (result, scope)
        };
        // Nothing says which kind of pointers a text has, and most have opaque ones.
        let (opaque, scope) = attempt(false);
        let mut module = opaque?;
        let has_typed_pointers =
            scope.saw_typed_pointer.load(Relaxed) && !scope.saw_opaque_pointer.load(Relaxed);
        // Later releases read typed pointers without checking them, and so must this.
        if has_typed_pointers
            && !options.opaque_pointers
            && let (Ok(typed), _) = attempt(true)
            && typed.verify().is_ok()
        {
            module = typed;
        }
        module.release = match options.release {
            Some(release) => release,
            None if has_typed_pointers || upgrade::has_old_coroutine(&module) => Release::LLVM_14,
            None => {
                let by_syntax = Release(scope.earliest_release.load(Relaxed));
                module.infer_release(by_syntax.max(Release::LLVM_14))
            }
        };
        Ok(module)
    }
}

fn check_encoding(text: &[u8]) -> Result<()> {
    let cause = match text {
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            "this is LLVM bitcode: run llvm-dis on it to get the text format"
        }
        _ if text.len() > MAX_TEXT_BYTES => "this file is larger than the limit of 2 GiB",
        _ => return Ok(()),
    };
    Err(Error::new(None, cause))
}
