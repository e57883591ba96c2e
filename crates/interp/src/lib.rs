//! A reference interpreter for LLVM IR, and the oracle that is built on it.
//!
//! [`run`] executes a module whether or not its coroutines have been split, and stops at undefined
//! behaviour. [`verify`] runs a module before and after a pipeline and compares the two. Nothing
//! here is shared with the passes, so the oracle cannot share their mistakes.

#[macro_use]
mod stop;

mod arithmetic;
mod code;
mod machine;
mod memory;
mod program;
pub mod run;
mod runtime;
mod seed;
mod value;
pub mod verify;
