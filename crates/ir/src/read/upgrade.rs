//! What differs in the text of LLVM 14, beyond the spelling of pointer types.

use std::borrow::Cow;

use crate::Module;
use crate::dialect::PRESPLIT_STRING;

/// The name of an intrinsic once pointers are opaque: `llvm.memset.p0i8.i64` is `llvm.memset.p0.i64`.
/// Only integer pointees are dropped. LLVM renames the rest when it reads them.
pub(super) fn intrinsic_name(name: &[u8]) -> Cow<'_, [u8]> {
    if !name.starts_with(b"llvm.") {
        return name.into();
    }
    let is_number = |text: &[u8]| !text.is_empty() && text.iter().all(u8::is_ascii_digit);
    let parts = name.split(|&byte| byte == b'.').map(|part| match memchr::memchr(b'i', part) {
        Some(i) if part[0] == b'p' && is_number(&part[1..i]) && is_number(&part[i + 1..]) => {
            &part[..i]
        }
        _ => part,
    });
    parts.collect::<Vec<_>>().join(&b'.').into()
}

/// Whether a coroutine is marked as only LLVM 14 marks one.
pub(super) fn has_old_coroutine(module: &Module) -> bool {
    module.functions().any(|function| {
        module.string_attr(module.function_attributes(function).function, PRESPLIT_STRING).is_some()
    })
}
