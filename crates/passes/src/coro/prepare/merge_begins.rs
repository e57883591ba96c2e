//! Leads all paths through one `coro.begin`, and from there back to where each left off. Jump
//! threading makes several of one. LLVM instead forbids that, with `noduplicate`.
//!
//! ```text
//! heap:                                   heap:   br label %coro.begin
//!   %a = call @llvm.coro.begin(.., %m)    stack:  br label %coro.begin
//!   ...                              =>   coro.begin:
//! stack:                                    %memory = phi ptr [ %m, %heap ], [ null, %stack ]
//!   %b = call @llvm.coro.begin(.., null)    %origin = phi i32 [ 0, %heap ], [ 1, %stack ]
//!   ...                                     %a = call @llvm.coro.begin(.., %memory)
//!                                           switch i32 %origin, label %begun [i32 1, label %begun1]
//! ```

use corolit_ir::{Body, Cursor, Module, Op, Place, Type, Value};

use crate::coro::shape::Shape;
use crate::intrinsics::CoroBegin;
use crate::utils::branches::redirect;
use crate::utils::demote::repair_dominance;

pub(in crate::coro) fn merge_begins(module: &Module, body: &mut Body, shape: &mut Shape) {
    if shape.begins.len() == 1 {
        return;
    }
    let hub = body.add_block("coro.begin", None);
    let merged = CoroBegin(body.duplicate(shape.begin()));
    let mut cursor = Cursor::new(module, body, Place::End(hub));
    let memory = cursor.emit(Op::Phi, Type::PTR, &[], "");
    let origin = cursor.emit(Op::Phi, Type::I32, &[], "");
    let switch = cursor.emit(Op::Switch, Type::VOID, &[origin.into()], "");
    body.place(merged.0, Place::Before(switch));
    merged.set_memory(body, memory);
    body.take_name(merged, shape.begin());

    let begins = std::mem::replace(&mut shape.begins, vec![merged]);
    for (number, begin) in begins.into_iter().enumerate() {
        let from = body.block_of(begin.0);
        let rest = body.split_block(begin.0, "begun");
        let case = Value::from(module.int(Type::I32, number as i128));
        redirect(body, from, hub);
        body.push_operands(memory, &[begin.memory(body), from.into()]);
        body.push_operands(origin, &[case, from.into()]);
        if number == 0 {
            // The first is the default.
            body.push_operands(switch, &[rest.into()]);
        } else {
            body.push_operands(switch, &[case, rest.into()]);
        }
        body.replace(begin.0, merged);
    }
    repair_dominance(module, body);
}
