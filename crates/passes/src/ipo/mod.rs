//! Passes that look across functions.

pub(crate) mod globaldce;
