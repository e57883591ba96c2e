//! Passes that work within one function.

pub(crate) mod dce;
