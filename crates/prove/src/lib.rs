//! Proves that a ramp and its parts do what the unsplit coroutine does, for every input and every
//! schedule. It runs nothing, takes no hints, and goes by no name of a value, a block or a part.
//!
//! This is translation validation: the *source* and the *result* are executed symbolically, side by
//! side, until the states that they can be in together are closed under another step.
//!
//! ```text
//! %v = call i32 @get()        %v = call i32 @get()       an effect: both get the symbol x
//!                             store i32 %v, ptr %field   silent: bytes 16..20 of the frame hold x
//! suspend                     ret ptr %frame             of the result, only the frame survives
//!                             -- @f.resume --
//!                             %r = load i32, ptr %field  silent: %r is x
//! call void @use(i32 %v)      call void @use(i32 %r)     an effect: x and x, so they match
//! ```
//!
//! | module | its question |
//! | --- | --- |
//! | `term` | What is a value, and when are two the same? |
//! | `state`, `memory` | What is known of both sides at one moment? |
//! | `execute` | What does one side do up to its next effect? |
//! | `refine` | May a value of the result stand for one of the source? |
//! | `locals` | Where does a local of the source live in the result, and who can see it? |
//! | `stored` | What becomes of an address in outside memory when its local moves? |
//! | `frame` | Which bytes may the result touch, and when? |
//! | `abi` | What do the coroutine intrinsics mean, and how is a part entered? |
//! | `join`, `lifetimes` | What holds on every path to a point? |
//! | `variants` | Which paths must not be joined yet? |
//! | `walk` | Do the effects match, on all paths? |
//! | `prover` | What has to be guessed, and when is the proof tried again? |
//!
//! `docs/oracle.md` lists what a proof assumes.

mod abi;
mod execute;
mod frame;
mod function;
mod join;
mod lifetimes;
mod locals;
mod memory;
mod obstacle;
mod prover;
mod refine;
mod state;
mod stored;
mod term;
mod variants;
mod vocabulary;
mod walk;

use corolit_ir::{Body, Global, Module};

pub use obstacle::{Obstacle, Site};

/// A function, with a body that need not be the one that its module holds now.
#[derive(Clone, Copy)]
pub struct Definition<'m> {
    /// Its module.
    pub module: &'m Module,
    /// Its name, type and attributes.
    pub function: Global,
    /// Its code, which must be valid.
    pub body: &'m Body,
}

impl<'m> Definition<'m> {
    /// The function as its module defines it, unless it is only declared.
    pub fn of(module: &'m Module, function: Global) -> Option<Self> {
        Some(Self { module, function, body: module.body(function)? })
    }
}

/// Proves that `ramp`, and the parts that it hands out, do what `coroutine` does.
///
/// An error is no verdict on the split. It says where the proof could not go on.
pub fn prove(coroutine: Definition, ramp: Definition) -> Result<(), Box<Obstacle>> {
    prover::prove(coroutine, ramp)
}
