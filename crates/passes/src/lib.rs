//! Coroutine lowering, the passes that it needs around it, and the `opt` tool that runs them.
//!
//! Every pass takes a verified module with opaque pointers, and leaves one. Another crate can
//! add passes to a [`Registry`], run them in a [`Pipeline`] or in [`opt::run_with`], and get what
//! they report as data from the [`Context`].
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

mod analysis;
mod context;
mod coro;
mod intrinsics;
mod ipo;
pub mod opt;
mod options;
mod pipeline;
mod scalar;
mod target;
mod utils;

pub use context::{Context, Remark, RemarkKind, SourceLocation, Statistic};
pub use coro::{FieldReport, FrameReport};
pub use options::Options;
pub use pipeline::{ChangeStyle, Observer, Pass, PassInfo, Pipeline, Registry, Watch};
pub use target::Target;
