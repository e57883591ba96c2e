//! What splitting one coroutine changes outside its own body, held back until the module is no
//! longer shared.

use corolit_ir::{
    AttrKind, Body, Const, Global, GlobalKind, Inst, Module, Node, NodeData, Op, Value,
};

use super::debug;
use super::edit::drop_attributes;

/// A function that a split has made.
pub(super) struct NewFunction {
    /// A draft.
    pub function: Global,
    pub body: Body,
    pub subprogram: Option<Node>,
    /// The contents of metadata nodes that had to be referred to before they were known.
    pub nodes: Vec<(Node, NodeData)>,
}

/// The calls of an async function that only wrap its real tail calls and its way to its frame.
pub(super) struct Glue {
    pub function: Global,
    pub calls: Vec<Inst>,
    pub frame_pointer: Value,
}

#[derive(Default)]
pub(super) struct Additions {
    pub parts: Vec<NewFunction>,
    /// Whether the parts stand right after the ramp, and not at the end of the module.
    pub follow_ramp: bool,
    /// A draft of the variable that lists the parts.
    pub table: Option<Global>,
    pub nodes: Vec<(Node, NodeData)>,
    pub new_initializer: Option<(Global, Const)>,
    pub glue: Vec<Glue>,
}

impl Additions {
    /// Returns the new functions.
    pub fn install(mut self, module: &mut Module, ramp: Global) -> Vec<Global> {
        let functions: Vec<Global> = self.parts.iter().map(|part| part.function).collect();
        let mut previous = if self.follow_ramp { Some(ramp) } else { module.last_global() };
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
        self.table.into_iter().for_each(|table| module.admit_global(table, module.last_global()));
        self.nodes.into_iter().for_each(|(node, contents)| module.set_node(node, contents));
        if let Some((global, value)) = self.new_initializer
            && let GlobalKind::Variable(variable) = &mut module[global].kind
        {
            variable.initializer = Some(value);
        }
        if self.follow_ramp {
            // Each suspend has become a return.
            drop_attributes(module, ramp, &[AttrKind::NoReturn]);
        }
        self.glue.into_iter().for_each(|glue| glue.inline(module, ramp));
        functions
    }
}

impl Glue {
    /// A tail call within the glue is only one of the coroutine once the glue is inlined.
    fn inline(self, module: &mut Module, ramp: Global) {
        let Self { function, calls, frame_pointer } = self;
        module.edit_body(function, |module, body| {
            for call in calls {
                if body.contains(call) && matches!(body.op(call), Op::Call(_)) {
                    // What cannot be inlined is still right as a call.
                    let _ = crate::ipo::inline::inline_call(module, function, body, call);
                }
            }
            debug::locate_in_context(module, function, body, frame_pointer, function != ramp);
        });
    }
}
