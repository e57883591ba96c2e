//! Coroutine lowering, the passes that it needs around it, and the `opt` tool that runs them.
//!
//! Every pass takes a verified module with opaque pointers, and leaves one.
//!
//! ```
//! use corolit_ir::{Module, ReadOptions};
//! use corolit_passes::{Context, Pipeline};
//!
//! let text = b"define void @f(i8 %x) { %dead = add i8 %x, 1  ret void }";
//! let mut module = Module::read(text, &ReadOptions::default())?;
//! Pipeline::parse("function(dce)")?.run(&mut module, &mut Context::default())?;
//! assert!(!module.to_string().contains("%dead"));
//! # Ok::<(), corolit_ir::Error>(())
//! ```

mod context;
mod coro;
mod escape;
mod exceptions;
mod ipo;
mod memory;
pub mod opt;
mod pipeline;
mod ranks;
mod scalar;
mod target;

pub use context::Context;
pub use pipeline::Pipeline;
pub use target::Target;
