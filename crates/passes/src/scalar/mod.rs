//! Passes that work within one function.

pub(crate) mod dce;
pub(crate) mod early_cse;
mod fold;
pub(crate) mod instsimplify;
pub(crate) mod jump_threading;
pub(crate) mod mem2reg;
pub(crate) mod simplifycfg;
pub(crate) mod sroa;
