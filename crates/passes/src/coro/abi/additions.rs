//! What splitting one coroutine changes outside its own body, held back until the module is no
//! longer shared.

use corolit_ir::{AttrKind, Body, Const, Global, GlobalKind, Inst, Module, Node, Op, Value};

use crate::coro::debug::{self, PendingNodes};
use crate::ipo::inline::inline_call;
use crate::utils::attributes::drop_attribute;

/// A part, ready to be added.
pub(super) struct NewFunction {
    /// A draft.
    pub function: Global,
    pub body: Body,
    pub subprogram: Option<Node>,
    pub nodes: PendingNodes,
}

/// The calls in a function of an async coroutine that only wrap its real tail calls and its way to
/// its frame. A tail call within such a helper is only the coroutine's once it is inlined.
pub(super) struct HelperCalls {
    pub function: Global,
    pub calls: Vec<Inst>,
    pub frame_pointer: Value,
}

#[derive(Default)]
pub(in crate::coro) struct Additions {
    pub(super) parts: Vec<NewFunction>,
    /// Whether the parts are continuations. Those stand right after the ramp, and not at the end of
    /// the module, and the ramp returns at each suspend.
    pub(super) has_continuations: bool,
    /// A draft of the variable that lists the parts.
    pub(super) table: Option<Global>,
    pub(super) nodes: PendingNodes,
    pub(super) new_initializer: Option<(Global, Const)>,
    pub(super) helper_calls: Vec<HelperCalls>,
}

impl Additions {
    /// Most of the coroutine has gone from the ramp, and a module may have thousands.
    pub fn release_memory_of_ramp(&self, ramp: &mut Body) {
        if self.helper_calls.is_empty() {
            ramp.compact();
        } else {
            // Compacting would change the ids of the calls.
            ramp.shrink_to_fit();
        }
    }

    /// Returns the new functions.
    pub fn install(mut self, module: &mut Module, ramp: Global) -> Vec<Global> {
        let functions: Vec<Global> = self.parts.iter().map(|part| part.function).collect();
        let mut previous = if self.has_continuations { Some(ramp) } else { module.last_global() };
        for NewFunction { function, body, subprogram, mut nodes } in self.parts {
            module.admit_global(function, previous.replace(function));
            module.set_body(function, body);
            if subprogram.is_some() {
                let attachments = module[function].attachments;
                module[function].attachments =
                    module.with_attachment(attachments, "dbg", subprogram);
            }
            self.nodes.append(&mut nodes);
        }
        if let Some(table) = self.table {
            module.admit_global(table, module.last_global());
        }
        for (node, contents) in self.nodes {
            module.set_node(node, contents);
        }
        if let Some((global, value)) = self.new_initializer
            && let GlobalKind::Variable(variable) = &mut module[global].kind
        {
            variable.initializer = Some(value);
        }
        if self.has_continuations {
            drop_attribute(module, ramp, AttrKind::NoReturn);
        }
        for helper_calls in self.helper_calls {
            helper_calls.inline(module, ramp);
        }
        functions
    }
}

impl HelperCalls {
    fn inline(self, module: &mut Module, ramp: Global) {
        let Self { function, calls, frame_pointer } = self;
        module.edit_body(function, |module, body| {
            for call in calls {
                if body.contains(call) && matches!(body.op(call), Op::Call(_)) {
                    // What cannot be inlined is still right as a call.
                    let _ = inline_call(module, function, body, call);
                }
            }
            let is_continuation = function != ramp;
            debug::locate_in_context(module, function, body, frame_pointer, is_continuation);
        });
    }
}
