//! Passes that look across functions.

pub(crate) mod attributes;
pub(crate) mod globaldce;
pub(crate) mod inline;
