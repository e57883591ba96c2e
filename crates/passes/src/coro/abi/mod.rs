//! The ways in which a coroutine can be split, each a module behind one trait.

mod asynchronous;
mod retcon;
mod switch;

use corolit_ir::{
    Block, Body, CastOp, Cursor, Error, Global, Inst, Intrinsic, Md, Module, Node, Op, Place, Type,
    Value,
};

use super::additions::Additions;
use super::clone::{Part, cut_at};
use super::frame::{Frame, Packing, Resident, after_suspend};
use super::shape::Shape;

pub(super) trait Abi {
    /// Lowers what the analyses should see as ordinary code.
    fn prepare(&mut self, _module: &Module, _body: &mut Body, _shape: &mut Shape) {}

    /// The functions that allocate and free memory for the coroutine, if it has any.
    fn heap(&self) -> Option<[Global; 2]> {
        None
    }

    /// What the ABI itself keeps in the frame.
    fn own_fields(
        &self,
        _module: &Module,
        _body: &Body,
        _shape: &Shape,
        _packing: Packing,
    ) -> Vec<Resident> {
        Vec::new()
    }

    /// Fixes offsets, and limits alignments to what the frame's memory will have.
    fn constrain(&self, module: &Module, body: &Body, shape: &Shape, residents: &mut [Resident]);

    /// Makes the parts, and leaves `body` as the ramp.
    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error>;
}

/// The ABI that a coroutine's id asks for, once the coroutine has been checked against it.
pub(super) fn of(module: &Module, body: &Body, shape: &Shape) -> Result<Box<dyn Abi>, Error> {
    let abi: Result<Box<dyn Abi>, (Inst, &str)> = match shape.kind {
        Intrinsic::CoroId => Ok(Box::new(switch::Switch::default())),
        Intrinsic::CoroIdAsync => {
            asynchronous::Async::new(module, body, shape).map(|abi| Box::new(abi) as _)
        }
        _ => retcon::Retcon::new(module, body, shape).map(|abi| Box::new(abi) as _),
    };
    abi.map_err(|(inst, cause)| module.error_at(shape.function, body, inst, cause))
}

/// Calls an allocator, whose parameter may be of any width.
pub(super) fn allocate(cursor: &mut Cursor<'_>, allocator: Global, size: Value) -> Inst {
    let (module, from) = (cursor.module, cursor.type_of(size));
    let to = module.signature(module[allocator].ty).params[0];
    let size = match module.as_u64(size) {
        Some(constant) => module.int(to, constant.into()).into(),
        None if from == to => size,
        None if module.int_bits(from) < module.int_bits(to) => {
            cursor.cast(CastOp::ZExt, size, to, "").into()
        }
        None => cursor.cast(CastOp::Trunc, size, to, "").into(),
    };
    cursor.call_function(allocator, &[size], "")
}

/// Leaves the funclet that an unwinding `coro.end` is in, if it is in one, and deletes the end.
fn lower_unwind_end(module: &Module, body: &mut Body, end: Inst) {
    let pad = body
        .call_bundles(module, end)
        .find(|(tag, _)| *tag == b"funclet")
        .and_then(|(_, pad)| pad.first().copied());
    if body.is_used(end) {
        body.replace_all_uses(end, module.bool(true));
    }
    match pad {
        Some(pad) => drop(cut_at(module, body, end).emit(Op::CleanupRet, Type::VOID, &[pad], "")),
        None => body.erase(end),
    }
}

/// For the ABIs with a function per suspend: makes the suspend's own block the end of the line,
/// and moves the suspend to the block in which its continuation starts.
fn detach_continuation(
    body: &mut Body,
    frame: &mut Frame,
    number: usize,
    suspend: Inst,
) -> (Block, Block) {
    let (own, after) = (body.block_of(suspend), after_suspend(body, suspend));
    let start = frame.on_resume.block(body, number);
    body.place_block(start, Some(after));
    body.erase(body.terminator(own));
    body.place(suspend, Place::End(start));
    body.append_branch(start, after);
    (own, start)
}

/// Where in the source a continuation starts: at the first line after its suspend, or else at that.
fn first_location(module: &Module, body: &Body, start: Block) -> Option<Node> {
    let has_line = |&location: &Node| matches!(module.field(location, "line"), Md::Number(1..));
    let blocks = body.successors(start).chain([start]);
    blocks.flat_map(|block| body.insts(block)).filter_map(|inst| body.location(inst)).find(has_line)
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
fn aggregate(cursor: &mut Cursor<'_>, ty: Type, members: &[Value]) -> Value {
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
