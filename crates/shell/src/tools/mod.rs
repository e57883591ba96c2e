//! The small tools that tests call: LLVM's `not`, `count` and `split-file`, and the shell's own
//! `cat`, `diff`, `echo`, `mkdir` and `rm`.

pub(crate) mod cat;
pub mod count;
pub(crate) mod diff;
pub(crate) mod echo;
pub(crate) mod files;
pub mod not;
pub mod split_file;
