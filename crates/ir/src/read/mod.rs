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

use crate::{Error, Module};
use outline::Outline;
use scope::Scope;

type Result<T> = std::result::Result<T, Error>;

/// How deeply types, constants and inline metadata may nest.
pub const MAX_NESTING: usize = 256;

/// Offsets are 32 bits wide.
const MAX_TEXT_BYTES: usize = 1 << 31;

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
}

impl Module {
    /// Reads a module from its text. The result is not [verified](Self::verify).
    pub fn read(text: &[u8], options: &ReadOptions) -> Result<Self> {
        check_encoding(text)?;
        let outline = Outline::of(text, if text.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 })?;
        let attempt = |typed_pointers| {
            let mut scope = Scope { text, ..Scope::default() };
            let result = stages::read(&outline, &mut scope, options, typed_pointers);
            (result, scope.saw_typed_pointer.load(Relaxed), scope.saw_opaque_pointer.load(Relaxed))
        };
        // Nothing says which kind of pointers a text has, and most have opaque ones.
        let (opaque, saw_typed, saw_opaque) = attempt(false);
        let mut module = opaque?;
        if saw_typed && !saw_opaque {
            // Later releases read typed pointers without checking them, and so must this.
            if !options.opaque_pointers
                && let (Ok(typed), ..) = attempt(true)
                && typed.verify().is_ok()
            {
                module = typed;
            }
            module.dialect.llvm_14 = true;
        }
        upgrade::settle_dialect(&mut module);
        Ok(module)
    }
}

fn check_encoding(text: &[u8]) -> Result<()> {
    let cause = match text {
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            "this is LLVM bitcode: run llvm-dis on it to get the text format"
        }
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..] => "this file is in UTF-16: save it as UTF-8",
        _ if text.len() > MAX_TEXT_BYTES => "this file is larger than the limit of 2 GiB",
        _ => return Ok(()),
    };
    Err(Error::new(None, cause))
}
