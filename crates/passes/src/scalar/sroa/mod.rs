//! `sroa`: splits locals into the pieces that are used apart, and promotes what it can. LLVM's is
//! `SROAPass`.
//!
//! ```text
//! %pair = alloca { ptr, i32 }                          %0 = load ptr, ptr %from
//! call void @llvm.memcpy(ptr %pair, ptr %from, ..)  =>  call void @llvm.coro.resume(ptr %0)
//! %handle = load ptr, ptr %pair
//! call void @llvm.coro.resume(ptr %handle)
//! ```
//!
//! No value is ever converted: bytes that are used as two types stay in memory, in a local of
//! their own. A pointer therefore stays a pointer, and a handle stays visible.

mod pieces;

use std::ops::Range;

use corolit_ir::{
    Align, Attachments, Attr, AttrKind, AttrList, Body, Cursor, Error, Flags, Global, Inst, Md,
    Module, Op, Place, RecordKind, Type, Use, Value,
};

use super::mem2reg::{MAX_ROUNDS, Promoter, candidates, promotable_type};
use crate::Context;
use pieces::{Cut, DESTINATION, Kind, LENGTH, Piece, SOURCE, Slice};

pub(crate) fn run(
    module: &Module,
    function: Global,
    body: &mut Body,
    context: &Context,
) -> Result<(), Error> {
    let mut promoter = Promoter::default();
    let mut promoted = promoter.promote_all(module, function, body, context)?;
    for _ in 0..MAX_ROUNDS {
        let mut split_count = 0;
        for local in candidates(module, function, body) {
            context.check_cancellation()?;
            // It is one piece already, and has been left in memory for a reason.
            if promotable_type(module, body, local).is_some() {
                continue;
            }
            if let Some(cut) = Cut::of(module, body, local).filter(is_worth_splitting) {
                split(module, body, local, &cut);
                split_count += 1;
            }
        }
        context.count("sroa", "Number of allocas split", split_count);
        let newly_promoted = promoter.promote_all(module, function, body, context)?;
        promoted += newly_promoted;
        if split_count + newly_promoted == 0 {
            break;
        }
    }
    context.count("sroa", "Number of allocas promoted", promoted);
    Ok(())
}

/// Whether the local then goes away, or some piece of it becomes a value.
fn is_worth_splitting(cut: &Cut) -> bool {
    cut.pieces.iter().all(|piece| !piece.is_read)
        || cut.pieces.iter().any(|piece| piece.ty.is_some())
}

/// A piece with the local that now holds it.
struct Home<'a> {
    piece: &'a Piece,
    local: Inst,
    align: Align,
}

fn split(module: &Module, body: &mut Body, local: Inst, cut: &Cut) {
    let Op::Alloca(_, align) = body.op(local) else { return };
    let mut homes = Vec::new();
    for piece in &cut.pieces {
        let Range { start, end } = piece.bytes;
        // What is never read needs no home, but a variable's value may be of interest.
        homes.push((piece.is_read || piece.ty.is_some()).then(|| {
            let ty = piece.ty.unwrap_or_else(|| module.array_type(Type::I8, end - start));
            let (align, part) = (align.at_offset(start), body.duplicate(local));
            body.set_op(part, Op::Alloca(ty, align));
            body.place(part, Place::Before(local));
            if !body.name(local).is_empty() {
                body.set_name(part, body.name_with(local, &format!(".sroa.{start}")));
            }
            Home { piece, local: part, align }
        }));
    }
    for slice in &cut.slices {
        for home in homes[cut.overlapping(&slice.bytes)].iter().flatten() {
            redo(module, body, slice, home);
        }
        body.erase(slice.used.user);
    }
    for home in homes.iter().flatten() {
        for &marker in &cut.markers {
            copy_marker(module, body, marker, home.local);
        }
        describe(module, body, local, home);
    }
    for record in body.records_of(local) {
        if body.record(record).kind == RecordKind::Declare {
            body.remove_record(record);
        }
    }
    cut.markers.iter().chain(cut.addresses.iter().rev()).for_each(|&inst| body.erase(inst));
}

/// Repeats a lifetime marker for another local. Before LLVM 22, the size comes first.
fn copy_marker(module: &Module, body: &mut Body, marker: Inst, local: Inst) {
    let copy = body.duplicate(marker);
    body.place(copy, Place::Before(marker));
    let last = body.call_args(copy).len() - 1;
    body.set_call_arg(copy, last, local);
    if last > 0 {
        let size = body.alloca_size(module, local).map_or(-1, i128::from);
        body.set_call_arg(copy, 0, module.int(Type::I64, size));
    }
}

#[derive(Clone, Copy)]
struct Address {
    pointer: Value,
    align: Align,
}

impl Address {
    fn of_argument(module: &Module, body: &Body, call: Inst, position: usize) -> Self {
        let align = match body.arg_attr(module, call, position, AttrKind::Align) {
            Some(Attr::Int(_, bytes)) => Align::new(bytes).unwrap_or_default(),
            _ => Align::ONE,
        };
        Self { pointer: body.call_args(call)[position], align }
    }

    fn advance(self, cursor: &mut Cursor<'_>, bytes: u64) -> Self {
        if bytes == 0 {
            return self;
        }
        let operands = [self.pointer, cursor.module.int(Type::I64, bytes.into()).into()];
        let pointer = cursor.gep(Type::I8, Flags::INBOUNDS, &operands, "").into();
        Self { pointer, align: self.align.at_offset(bytes) }
    }
}

/// Does to one home what an instruction did to its bytes.
fn redo(module: &Module, body: &mut Body, slice: &Slice, home: &Home<'_>) {
    let inst = slice.used.user;
    let start = slice.bytes.start.max(home.piece.bytes.start);
    let length = slice.bytes.end.min(home.piece.bytes.end) - start;
    let mut cursor = Cursor::new(module, body, Place::Before(inst));
    let own = Address { pointer: home.local.into(), align: home.align };
    let here = own.advance(&mut cursor, start - home.piece.bytes.start);
    let mut other_end = |position| {
        let whole = Address::of_argument(module, cursor.body, inst, position);
        whole.advance(&mut cursor, start - slice.bytes.start)
    };
    let (to, from) = match slice.kind {
        Kind::Load(_) | Kind::Store(_) => return redo_access(body, slice.used, here),
        Kind::CopyIn => (here, Some(other_end(SOURCE))),
        Kind::CopyOut => (other_end(DESTINATION), Some(here)),
        Kind::Clear | Kind::Fill => (here, None),
    };
    if let Some(ty) = home.piece.ty {
        let value: Value = match from {
            Some(from) => cursor.load(ty, from.pointer, from.align, "").into(),
            None => module.zero(ty).into(),
        };
        cursor.store(value, to.pointer, to.align);
        return;
    }
    let copy = body.duplicate(inst);
    body.place(copy, Place::Before(inst));
    body.set_call_arg(copy, DESTINATION, to.pointer);
    if let Some(from) = from {
        body.set_call_arg(copy, SOURCE, from.pointer);
    }
    let length_type = body.type_of(module, body.call_args(copy)[LENGTH]);
    body.set_call_arg(copy, LENGTH, module.int(length_type, length.into()));
    // What they said was about the whole range.
    body.set_attachments(copy, Attachments::EMPTY);
    body.edit_call(copy, |call| call.attrs = AttrList::EMPTY);
}

/// Repeats a load or a store at another address.
fn redo_access(body: &mut Body, address: Use, new: Address) {
    let (inst, copy) = (address.user, body.duplicate(address.user));
    body.place(copy, Place::Before(inst));
    body.set_operand(copy, address.index, new.pointer);
    let mut op = body.op(inst);
    if let Op::Load(access) | Op::Store(access) = &mut op {
        access.align = access.align.min(new.align);
    }
    body.set_op(copy, op);
    body.take_name(copy, inst);
    body.replace_all_uses(inst, copy);
}

/// Declares a home as its fragment of each variable that is simply in `local`.
fn describe(module: &Module, body: &mut Body, local: Inst, home: &Home<'_>) {
    let bits = home.piece.bytes.start.saturating_mul(8)..home.piece.bytes.end.saturating_mul(8);
    for record in body.records_of(local) {
        let mut copy = body.record(record).clone();
        let is_simple =
            copy.expression.as_node().is_some_and(|it| module.node(it).fields.is_empty());
        let size = size_in_bits(module, copy.variable).filter(|&size| bits.end <= size);
        let (RecordKind::Declare, true, Some(size), Some(anchor)) =
            (copy.kind, is_simple, size, body.record_anchor(record))
        else {
            continue;
        };
        if bits != (0..size) {
            let [start, length] = [bits.start, bits.end - bits.start].map(|n| module.md_number(n));
            let fragment = [module.md_word("DW_OP_LLVM_fragment"), start, length];
            copy.expression = module.list_node(Some("DIExpression"), fragment).into();
        }
        copy.values[0] = home.local.into();
        body.add_record(copy, anchor);
    }
}

fn size_in_bits(module: &Module, variable: Md) -> Option<u64> {
    const MAX_TYPEDEFS: usize = 32;
    let declared = module.field(variable.as_node()?, "type").as_node();
    let types = std::iter::successors(declared, |&ty| module.field(ty, "baseType").as_node());
    types.take(MAX_TYPEDEFS).find_map(|ty| match module.field(ty, "size") {
        Md::Number(bits) => Some(bits.into()),
        _ => None,
    })
}
