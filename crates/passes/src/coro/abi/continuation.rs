//! What the ABIs with a function for each suspend have in common.

use corolit_ir::{
    Block, Body, Cursor, Error, Global, Inst, Md, Module, Node, Op, Place, Type, Value,
};

use crate::coro::additions::NewFunction;
use crate::coro::clone::Part;
use crate::coro::frame::{Frame, after_suspend};
use crate::coro::shape::Shape;

/// The function that goes on after one suspend.
pub(super) struct Continuation {
    pub function: Global,
    pub suspend: Inst,
    number: usize,
    /// Where in the coroutine it starts.
    start: Block,
    /// The empty block in which whoever reaches the suspend now leaves.
    pub exit: Block,
}

impl Continuation {
    /// Cuts the coroutine at suspend `number`.
    pub fn detach(
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
        number: usize,
        function: Global,
    ) -> Self {
        let suspend = shape.suspends[number].inst;
        let (own, after) = (body.block_of(suspend), after_suspend(body, suspend));
        let start = frame.on_resume.block(body, number);
        body.place_block(start, Some(after));
        body.erase(body.terminator(own));
        body.place(suspend, Place::End(start));
        body.append_branch(start, after);
        let exit = body.add_block("coro.return", Some(start));
        body.append_branch(own, exit);
        Self { function, suspend, number, start, exit }
    }

    /// Copies the code. The parameters from `first_result` on are the suspend's result. `enter`
    /// finds the frame's address, which is returned too.
    pub fn copy<'a>(
        &self,
        module: &Module,
        source: &'a Body,
        shape: &'a Shape,
        frame: &Frame,
        first_result: usize,
        enter: impl FnOnce(&mut Cursor<'_>) -> Value,
    ) -> Result<(Part<'a>, Value), Error> {
        let name = format!("entryresume.{}", self.number);
        let mut part = Part::new(module, self.function, source, shape, &name);
        let (entry, results) =
            (part.entry, part.body.args().skip(first_result).collect::<Vec<_>>());
        let pointer = enter(&mut part.cursor(module, entry));
        let received = receive(module, &mut part, source.result_type(self.suspend), &results);
        part.substitute(shape.begin(), pointer);
        part.substitute(self.suspend, received);
        part.copy(module, frame, &[self.start], |_, _| true)?;
        part.body.append_branch(entry, part.block(self.start));
        part.copy_records(module, frame);
        forward_members(module, &mut part.body, received, &results);
        Ok((part, pointer))
    }

    pub fn finish(
        &self,
        module: &Module,
        source: &Body,
        frame: &Frame,
        mut part: Part<'_>,
    ) -> NewFunction {
        part.body.remove_unreachable_blocks(module);
        // It starts at the first line after its suspend, or else at that.
        let has_line = |&location: &Node| matches!(module.field(location, "line"), Md::Number(1..));
        let blocks = source.successors(self.start).chain([self.start]);
        let mut locations =
            blocks.flat_map(|it| source.insts(it)).filter_map(|it| source.location(it));
        part.finish(module, frame, locations.find(has_line))
    }
}

/// Gives the result of a suspend in its continuation: one argument, or a structure of several.
fn receive(module: &Module, part: &mut Part<'_>, ty: Type, args: &[Value]) -> Value {
    if let &[only] = args
        && part.body.type_of(module, only) == ty
    {
        return only;
    }
    let entry = part.entry;
    aggregate(&mut part.cursor(module, entry), ty, args)
}

/// A structure that starts with `members`.
pub(super) fn aggregate(cursor: &mut Cursor<'_>, ty: Type, members: &[Value]) -> Value {
    let module = cursor.module;
    members.iter().zip(0..).fold(module.poison(ty).into(), |whole, (&member, index)| {
        cursor
            .emit(Op::InsertValue(module.intern_indices(&[index])), ty, &[whole, member], "")
            .into()
    })
}

/// Takes members of what [`receive`] built straight from the arguments.
fn forward_members(module: &Module, body: &mut Body, whole: Value, args: &[Value]) {
    for user in body.users(whole).filter(|_| whole.as_inst().is_some()).collect::<Vec<_>>() {
        if let Op::ExtractValue(path) = body.op(user)
            && let &[index] = module.indices(path)
        {
            body.replace(user, args[index as usize]);
        }
    }
    let mut rest = whole;
    while let Some(insert) = rest.as_inst().filter(|&insert| !body.is_used(insert)) {
        rest = body.operand(insert, 0);
        body.erase(insert);
    }
}
