//! Switch-resumed coroutines, as in C++: `.resume`, `.destroy` and `.cleanup` each find their
//! place by an index in the frame, which starts with pointers to them.

mod awaiters;
mod header;
mod landings;
mod parts;

use corolit_ir::{
    Align, Attr, AttrKind, Attributes, Body, CallConv, Cursor, Dominators, Error, Global,
    GlobalData, GlobalKind, Inst, Intrinsic, Linkage, Module, Op, Place, Type, Value, Variable,
};

use super::Abi;
use crate::coro::additions::Additions;
use crate::coro::clone::{declare_part, inherited_attributes};
use crate::coro::detour::ends_that_keep_the_frame;
use crate::coro::edit::part_call;
use crate::coro::frame::{Frame, Packing, Resident, Walk};
use crate::coro::ramp;
use crate::coro::shape::{Shape, calls_of, is_unwind_end, users_of};
use crate::coro::split::Form;
use header::{Field, Header, is_told_by_null};
use landings::{Landings, settle_results};
use parts::Splitter;

#[derive(Default)]
pub(super) struct Switch {
    /// The calls that hand control to another coroutine, which must not grow the stack.
    transfers: Vec<Inst>,
    /// Whether others may have the handle before the ramp returns it.
    shares_handle: bool,
}

impl Abi for Switch {
    fn prepare(&mut self, module: &Module, body: &mut Body, shape: &mut Shape) {
        self.transfers = awaiters::lower(module, body, shape);
        self.shares_handle = shares_handle(module, body, shape);
    }

    fn own_fields(
        &self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        packing: Packing,
    ) -> Vec<Resident> {
        header::residents(module, body, shape, packing)
    }

    fn constrain(&self, module: &Module, body: &Body, shape: &Shape, residents: &mut [Resident]) {
        // A coroutine that asks for `coro.align` gets memory as aligned as its frame needs.
        let promised = module.as_u64(body.call_args(shape.id)[0]).and_then(Align::new);
        let limit = promised.filter(|_| calls_of(module, body, Intrinsic::CoroAlign).is_empty());
        let promise = shape.promise(module, body).map(Value::from);
        for resident in residents {
            if promise.is_some() && resident.value == promise {
                resident.item.fixed =
                    Some(resident.align.round_up(2 * module.alloc_size(Type::PTR)));
            } else if let (Some(limit), Some(_)) = (limit, resident.value) {
                resident.realign_within(limit.max(module.abi_align(Type::PTR)));
            }
        }
    }

    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error> {
        if shape.suspends.is_empty() {
            frame.finish_ramp(module, body, shape);
            keep_frame_on_stack(module, body, shape, frame);
            ramp::finish(module, body);
            return Ok(Additions::default());
        }
        let allocs = users_of(module, body, shape.id, Intrinsic::CoroAlloc);
        let frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
        let (form, may_be_elided) = (frame.settings.form, !allocs.is_empty());
        let functions = declare_parts(module, shape, frame, may_be_elided || form == Form::AsLlvm);
        let mut unwind_ends = shape.ends.clone();
        unwind_ends.retain(|&end| is_unwind_end(module, body, end));
        let ends_with_frame = resumed_ends_before(body, shape, &unwind_ends, &frees);
        let mut ends_in_ramp = ends_that_keep_the_frame(body, &unwind_ends, &frees);
        let has_frame = |block| frame.flow.has_frame(block) && !frame.flow.released[block];
        ends_in_ramp.retain(|&end| self.shares_handle && has_frame(body.block_of(end)));
        let final_by_null = is_told_by_null(module, body, shape);
        let landings = Landings::make(module, body, shape, frame, final_by_null);
        let splitter = Splitter {
            module,
            source: body,
            shape,
            frame,
            functions,
            landings: &landings,
            ends_with_frame,
            frees,
            may_be_elided,
            final_by_null,
            transfers: &self.transfers,
        };
        let parts = splitter.make_parts()?;

        let table = declare_table(module, shape, functions);
        body.set_operand(shape.id, 4, module.address_of(table));
        fill_header(module, body, shape, frame, functions, &allocs);
        for end in ends_in_ramp {
            let header = Header { frame, pointer: shape.begin().into() };
            header.record_exception(&mut Cursor::new(module, body, Place::Before(end)), shape);
        }
        frame.finish_ramp(module, body, shape);
        body.remove_unreachable_blocks(module);
        ramp::lower_leftovers(module, body);
        settle_results(module, body, &landings.results, form);
        Ok(Additions { parts, table: Some(table), ..Additions::default() })
    }
}

fn shares_handle(module: &Module, body: &Body, shape: &Shape) -> bool {
    use Intrinsic::{CoroEnd, CoroFrame, CoroFree, CoroSave};
    let keeps_it = |user| {
        body.op(user) == Op::Ret
            || matches!(body.intrinsic(module, user), Some(CoroEnd | CoroFree | CoroSave))
    };
    let handles = [&shape.begins[..], &calls_of(module, body, CoroFrame)].concat();
    shape.promise(module, body).is_some()
        || !handles.into_iter().flat_map(|handle| body.users(handle)).all(keeps_it)
}

/// Those of `ends` that a resumed coroutine can reach without passing one of `frees`.
fn resumed_ends_before(body: &Body, shape: &Shape, ends: &[Inst], frees: &[Inst]) -> Vec<Inst> {
    let mut ends = ends.to_vec();
    if !ends.is_empty() {
        let suspends: Vec<Inst> = shape.suspends.iter().map(|suspend| suspend.inst).collect();
        let inside = Walk::forward(body, &suspends, frees);
        ends.retain(|&end| inside.contains(body, end));
    }
    ends
}

/// A coroutine that never suspends needs no heap, if it can do without.
fn keep_frame_on_stack(module: &Module, body: &mut Body, shape: &Shape, frame: &Frame) {
    let (begin, allocs) = (shape.begin(), users_of(module, body, shape.id, Intrinsic::CoroAlloc));
    let memory = match allocs.is_empty() {
        true => body.call_args(begin)[1],
        false => {
            let start = Place::Start(body.entry());
            Cursor::new(module, body, start).alloca(frame.plan.ty, frame.plan.align, "").into()
        }
    };
    for free in users_of(module, body, shape.id, Intrinsic::CoroFree) {
        body.replace(
            free,
            if allocs.is_empty() { body.call_args(free)[1] } else { module.zero(Type::PTR).into() },
        );
    }
    allocs.into_iter().for_each(|alloc| body.replace(alloc, module.bool(false)));
    body.replace(begin, memory);
    body.erase_with_poison(module, shape.id);
}

fn declare_parts(module: &Module, shape: &Shape, frame: &Frame, with_cleanup: bool) -> [Global; 3] {
    let mut attributes = Attributes::default();
    attributes.function = inherited_attributes(module, shape.function);
    attributes.set_param(
        0,
        module.attr_set([
            Attr::Flag(AttrKind::NoUndef),
            Attr::Flag(AttrKind::NonNull),
            Attr::Int(AttrKind::Align, frame.plan.align.bytes()),
            Attr::Int(AttrKind::Dereferenceable, frame.plan.size),
        ]),
    );
    let signature = (part_call(module).ty, CallConv::FAST, module.attr_list(attributes));
    let declare = |suffix| declare_part(module, shape.function, suffix, signature);
    let [resume, destroy] = [".resume", ".destroy"].map(declare);
    [resume, destroy, if with_cleanup { declare(".cleanup") } else { destroy }]
}

/// The list of the parts, by which `coro-elide` finds them.
fn declare_table(module: &Module, shape: &Shape, functions: [Global; 3]) -> Global {
    let parts = functions.map(|function| module.address_of(function));
    let ty = module.array_type(module.const_type(parts[0]), 3);
    let contents = Variable::constant(module.aggregate(ty, &parts));
    let mut table = GlobalData::new(ty, GlobalKind::Variable(contents));
    table.linkage = Linkage::Private;
    module.draft_global([module.global_name(shape.function), b".resumers"].concat(), table)
}

/// Has the ramp point a new frame at its parts: at `.cleanup`, if it was not allocated.
fn fill_header(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &Frame,
    functions: [Global; 3],
    allocs: &[Inst],
) {
    let begin = shape.begin();
    let is_on_heap = allocs.first().map(|&first| {
        let dominators = Dominators::new(body);
        let earlier = allocs.iter().copied().find(|&it| dominators.precedes(body, it, begin));
        earlier.unwrap_or_else(|| {
            let again = body.duplicate(first);
            body.place(again, Place::Before(begin));
            again
        })
    });
    let [resume, destroy, cleanup] = functions.map(|it| Value::from(module.address_of(it)));
    let header = Header { frame, pointer: begin.into() };
    let mut cursor = Cursor::new(module, body, Place::After(begin));
    cursor.location = None;
    header.store(&mut cursor, Field::Resume, resume, "resume.addr");
    let destroy =
        is_on_heap.map_or(destroy, |it| cursor.select(it.into(), destroy, cleanup, "").into());
    header.store(&mut cursor, Field::Destroy, destroy, "destroy.addr");
    body.edit_call(begin, |call| {
        let known = [AttrKind::NoAlias, AttrKind::NonNull].map(Attr::Flag);
        call.attrs = module.edit_attributes(call.attrs, |attributes| {
            attributes.result = module.with_attrs(attributes.result, known)
        });
    });
}
