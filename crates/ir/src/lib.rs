//! LLVM IR, from LLVM 14 to 23: a data model, a text reader and writer, a verifier, and analyses
//! of control flow.
//!
//! A [`Module`] interns types, constants, strings, attributes and metadata through a shared
//! reference, and holds one [`Body`] per defined function. Bodies are independent of each other,
//! so they can be read, checked, transformed and printed in parallel. The value of an id may then
//! depend on timing, so nothing that is printed may depend on the order of module-level ids.
//!
//! ```
//! use corolit_ir::{Module, ReadOptions};
//!
//! let module = Module::read(b"define i8 @f(i8 %x) { ret i8 %x }", &ReadOptions::default())?;
//! module.verify()?;
//! assert!(module.to_string().contains("  ret i8 %x\n"));
//! # Ok::<(), corolit_ir::Error>(())
//! ```

#[macro_use]
mod id;

mod attribute;
mod body;
mod cfg;
mod constant;
mod cursor;
mod data_layout;
mod dialect;
mod dominators;
mod draft;
mod effects;
mod error;
mod global;
mod intern;
mod intrinsic;
mod metadata;
mod modernize;
mod module;
mod op;
mod read;
mod release;
mod scan;
mod schema;
mod triple;
mod types;
mod typing;
mod verify;
mod write;

pub use attribute::{Attr, AttrKind, AttrList, AttrSet, Attributes};
pub use body::{Block, Body, DebugRecord, Inst, Place, Record, RecordKind, Use, Value};
pub use body::{CondBranch, Select, Store, Switch};
pub use cfg::{Graph, flood};
pub use constant::{Const, ConstExpr, ConstKind, InlineAsm};
pub use cursor::Cursor;
pub use data_layout::{Align, DataLayout};
pub use dialect::Dialect;
pub use dominators::Dominators;
pub use effects::{MemoryEffects, ModRef};
pub use error::{Error, ErrorKind};
pub use global::{CallConv, Function, Global, GlobalData, GlobalKind, Linkage, Variable};
pub use id::{Id, IdMap};
pub use intrinsic::Intrinsic;
pub use metadata::{Attachments, Field, Md, Node, NodeData};
pub use module::{Module, Symbol};
pub use op::{
    Access, BinaryOp, Bundles, Call, CastOp, Flags, FloatPredicate, Indices, IntPredicate, Op,
    Ordering, RmwOp, Tail,
};
pub use read::{MAX_NESTING, MAX_TEXT_BYTES, ReadOptions};
pub use release::Release;
pub use triple::{Arch, Triple};
pub use types::{FloatKind, Signature, Type, TypeKind};
