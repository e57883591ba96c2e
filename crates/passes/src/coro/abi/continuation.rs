//! What the ABIs with a function for each suspend have in common: retcon, retcon.once and async.
//!
//! ```text
//! CoroSuspend:                           CoroSuspend:
//!   %r = call @llvm.coro.suspend.*(..)     br label %coro.return   ; where the ABI leaves
//!   br label %AfterCoroSuspend      =>   resume.0:                 ; where the continuation starts,
//!                                          %r = ...                ; with %r from its parameters
//!                                          br label %AfterCoroSuspend
//! ```

use corolit_ir::{Block, Body, Cursor, Error, Global, Inst, Module, Op, Place, Type, Value};

use super::additions::NewFunction;
use super::part::{Part, Source};
use super::ramp;
use crate::coro::debug::Location;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::utils::branches::fold_constant_branches;

/// Moves the id and `coro.begin` to the start, if no call can tell. The frame does not come from the
/// coroutine's own code, and this way no local has a life on the stack before it.
pub(super) fn begin_early(module: &Module, body: &mut Body, shape: &Shape) {
    let (entry, begin) = (body.entry(), shape.begins[0]);
    let is_unobservable =
        |inst| body.op(inst).as_call().is_none() || body.intrinsic(module, inst).is_some();
    let can_move = body.block_of(begin.0) == entry
        && body.insts(entry).take_while(|&inst| inst != begin.0).all(is_unobservable)
        && body.call_args(shape.id).iter().all(|arg| arg.as_inst().is_none());
    if can_move {
        let first = body.insts(entry).find(|&inst| !matches!(body.op(inst), Op::Alloca(..)));
        begin.set_memory(body, module.zero(Type::PTR));
        body.place(shape.id, Place::Before(first.expect("a block has a terminator")));
        body.place(begin.0, Place::After(shape.id));
    }
}

pub(super) fn before_cloning(module: &Module, body: &mut Body, shape: &Shape, frame: &Frame) {
    ramp::before_cloning(module, body, shape, frame, |_| {});
    // The address of each local takes over the local's name.
    let names = frame.address_names(body, "");
    frame.erase_unused_allocas(body);
    frame.name_addresses(body, names);
}

pub(super) fn finish_ramp(module: &Module, body: &mut Body, frame: &Frame) {
    ramp::lower_in_ramp(module, body);
    fold_constant_branches(module, body);
    ramp::forward_spills(module, body, frame);
}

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
        let suspend = shape.suspends[number];
        let (own, next) = (body.block_of(suspend.inst), suspend.next_block(body));
        let start = frame.on_resume.take(body, number);
        body.place_block(start, Some(next));
        body.erase(body.terminator(own));
        body.place(suspend.inst, Place::End(start));
        body.append_branch(start, next);
        let exit = body.add_block("coro.return", Some(start));
        body.append_branch(own, exit);
        Self { function, suspend: suspend.inst, number, start, exit }
    }

    /// Copies the code. The parameters from `first_result` on are the suspend's result.
    /// `find_frame` emits the frame's address, which is returned too.
    pub fn copy<'a>(
        &self,
        source: &'a Source<'a>,
        first_result: usize,
        find_frame: impl FnOnce(&mut Cursor<'_>) -> Value,
    ) -> Result<(Part<'a>, Value), Error> {
        let mut part = Part::new(source, self.function, &format!("entryresume.{}", self.number));
        let entry = part.body.entry();
        let results: Vec<Value> = part.body.args().skip(first_result).collect();
        let frame = find_frame(&mut part.cursor(Place::End(entry)));
        let ty = source.body.result_type(self.suspend);
        let received = as_one_value(&mut part.cursor(Place::End(entry)), ty, &results);
        part.substitute(source.shape.begin(), frame);
        part.substitute(self.suspend, received);
        part.copy(&[self.start], |_, _| true)?;
        part.body.append_branch(entry, part.block(self.start));
        part.copy_records();
        if let Value::Inst(structure) = received {
            forward_members(source.module, &mut part.body, structure, &results);
        }
        Ok((part, frame))
    }

    pub fn finish(&self, source: &Source<'_>, mut part: Part<'_>) -> NewFunction {
        let Source { module, body, .. } = *source;
        part.body.remove_unreachable_blocks(module);
        // It starts at the first line after its suspend, or else at that.
        let blocks = body.successors(self.start).chain([self.start]);
        let mut locations = blocks.flat_map(|it| body.insts(it)).filter_map(|it| body.location(it));
        part.finish(locations.find(|&location| Location(location).has_line(module)))
    }
}

/// A value of type `ty`: the only one of `members`, or a structure that starts with them.
pub(super) fn as_one_value(cursor: &mut Cursor<'_>, ty: Type, members: &[Value]) -> Value {
    if let &[only] = members
        && cursor.type_of(only) == ty
    {
        return only;
    }
    let module = cursor.module;
    let mut whole = module.poison(ty).into();
    for (&member, index) in members.iter().zip(0..) {
        let op = Op::InsertValue(module.intern_indices(&[index]));
        whole = cursor.emit(op, ty, &[whole, member], "").into();
    }
    whole
}

/// Makes what takes a member out of `structure` use that member itself.
fn forward_members(module: &Module, body: &mut Body, structure: Inst, members: &[Value]) {
    for user in body.users(structure).collect::<Vec<_>>() {
        if let Op::ExtractValue(path) = body.op(user)
            && let &[index] = module.indices(path)
        {
            body.replace(user, members[index as usize]);
        }
    }
    let mut rest = Some(structure);
    while let Some(insert) = rest.filter(|&insert| !body.is_used(insert)) {
        rest = body.operands(insert).first().and_then(|inner| inner.as_inst());
        body.erase(insert);
    }
}
