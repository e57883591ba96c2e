//! Whether an exception may leave a function, given what one handle is known to be.
//!
//! A helper that resumes some handle can unwind in general, and is never `nounwind`. It cannot when
//! it is given this handle, as an argument or in a global, and this coroutine does not unwind.

use corolit_ir::{AttrKind, Body, Flags, Inst, ModRef, Module, Op, Value};

use super::instance::Instance;
use crate::analysis::exceptions::may_leave_function;
use crate::coro::handle;
use crate::intrinsics::as_function;
use crate::ipo::is_exact;

/// How far from a call the stores before it, and the loads in its callee, are looked for.
const NEARBY: usize = 32;
const MAX_DEPTH: usize = 3;
/// How many instructions of callees are looked at for one call.
const BUDGET: usize = 1000;

pub(super) fn may_leave(module: &Module, body: &Body, inst: Inst, instance: &Instance) -> bool {
    if !may_leave_function(module, body, inst) {
        return false;
    }
    let handles: Vec<Value> = instance.begins.iter().map(|&begin| begin.into()).collect();
    !Search { module, instance, budget: BUDGET }.is_quiet(body, inst, &handles, 0)
}

struct Search<'a> {
    module: &'a Module,
    instance: &'a Instance,
    budget: usize,
}

impl Search<'_> {
    /// Whether `call` cannot unwind when each of `handles` is the instance's handle.
    fn is_quiet(&mut self, body: &Body, call: Inst, handles: &[Value], depth: usize) -> bool {
        let module = self.module;
        if let Some(fetch) = handle::fetch_called_by(module, body, call) {
            let function = fetch.subfn(module, body).map(|subfn| self.instance.function(subfn));
            let function = function.and_then(|function| as_function(module, function.into()));
            return handles.contains(&fetch.handle(body))
                && function.is_some_and(|it| module.function_has(it, AttrKind::NoUnwind));
        }
        let callee = body.direct_callee(module, call).filter(|&it| is_exact(module, it));
        let callee = callee.filter(|&it| depth < MAX_DEPTH && !module.is_presplit_coroutine(it));
        let Some(inner) = callee.and_then(|callee| module.body(callee)) else { return false };

        let passed = inner.args().zip(body.call_args(call)).filter(|it| handles.contains(it.1));
        let mut known: Vec<Value> = passed.map(|(parameter, _)| parameter).collect();
        if let Some(cell) = self.cell_with_handle(body, call, handles) {
            let early = inner.insts(inner.entry()).take(NEARBY);
            let early = early.take_while(|&inst| !self.writes(inner, inst));
            let loads_cell =
                |&it: &Inst| matches!(inner.op(it), Op::Load(_)) && inner.operands(it) == [cell];
            known.extend(early.filter(loads_cell).map(Value::Inst));
        }
        !known.is_empty()
            && inner.all_insts().all(|inst| {
                self.budget = self.budget.saturating_sub(1);
                self.budget > 0
                    && (!may_leave_function(module, inner, inst)
                        || self.is_quiet(inner, inst, &known, depth + 1))
            })
    }

    /// The global that the last write before `call` put the handle in.
    fn cell_with_handle(&self, body: &Body, call: Inst, handles: &[Value]) -> Option<Value> {
        let earlier = std::iter::successors(body.previous(call), |&inst| body.previous(inst));
        let write = earlier.take(NEARBY).find(|&inst| self.writes(body, inst))?;
        let (Op::Store(access), &[value, cell]) = (body.op(write), body.operands(write)) else {
            return None;
        };
        let is_plain = access.ordering.is_none() && !body.flags(write).contains(Flags::VOLATILE);
        (is_plain && handles.contains(&value) && !cell.is_local()).then_some(cell)
    }

    fn writes(&self, body: &Body, inst: Inst) -> bool {
        body.memory_effects(self.module, inst).anywhere().contains(ModRef::WRITE)
    }
}
