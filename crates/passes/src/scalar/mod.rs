//! Passes that work within one function.

pub(crate) mod dce;
pub(crate) mod early_cse;
mod fold;
pub(crate) mod instsimplify;
pub(crate) mod simplifycfg;
