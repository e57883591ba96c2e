//! Switch-resumed coroutines, as in C++. LLVM's counterpart is `SwitchCoroutineSplitter`.
//!
//! There are three parts for all suspends: `.resume`, `.destroy`, and `.cleanup`, which destroys a
//! coroutine whose frame was not allocated. Each finds its place by an index in the frame:
//!
//! ```text
//! call i8 @llvm.coro.suspend(..)   =>   store i2 1, ptr %index.addr      ; and on as "suspended"
//!
//!                                       define void @f.resume(ptr %h) {
//!                                         %index = load i2, ptr %index.addr
//!                                         switch i2 %index, label %unreachable [i2 1, ...]
//! ```

mod awaiters;
mod dispatch_weights;
mod header;
mod parts;
mod resume_points;
mod self_resume;

use corolit_ir::{
    Attr, AttrKind, Body, Cursor, Dominators, Error, Global, GlobalData, GlobalKind, Inst,
    Intrinsic, Linkage, Module, Op, Place, Type, Value, Variable,
};

use super::additions::Additions;
use super::part::Source;
use super::{Abi, ramp};
use crate::analysis::implicit_unwind::ends_that_keep_the_frame;
use crate::analysis::reachability::Walk;
use crate::coro::frame::field::{Contents, FrameField};
use crate::coro::options::SplitOptions;
use crate::coro::rewrite::fields::is_addressed_by_bytes;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::coro::{debug, handle, llvm_compat};
use crate::intrinsics::{CoroFree, CoroId, calls_of, users_of};
use crate::utils::addresses::pointer_as;
use crate::utils::branches::fold_constant_branches;
use header::Header;
use parts::{PartFunctions, PartMaker};
use resume_points::ResumePoints;

pub(super) struct Switch {
    options: SplitOptions,
    /// The calls that hand control to another coroutine, which must not grow the stack.
    transfers: Vec<Inst>,
    /// Whether others may have the handle before the ramp returns it.
    shares_handle: bool,
}

impl Switch {
    pub fn new(options: SplitOptions) -> Self {
        Self { options, transfers: Vec::new(), shares_handle: false }
    }
}

impl Abi for Switch {
    fn prepare(&mut self, module: &Module, body: &mut Body, shape: &mut Shape) {
        shape.frame_outlives_exception = true;
        self.transfers = awaiters::lower(module, body);
        self_resume::replace_with_jumps(module, body, shape, self.options);
        self.transfers.extend(awaiters::implicit_transfers(module, body, shape));
        self.shares_handle = shares_handle(module, body, shape);
    }

    fn own_fields(
        &self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        options: SplitOptions,
    ) -> Vec<FrameField> {
        header::fields(module, body, shape, options)
    }

    fn constrain(&self, module: &Module, body: &Body, shape: &Shape, fields: &mut [FrameField]) {
        let promised = CoroId(shape.id).promised_align(module, body);
        for field in fields {
            let Some(value) = field.contents.value() else { continue };
            if shape.promise.map(Value::from) == Some(value) {
                field.fixed_offset = Some(handle::promise_offset(module, field.align));
            } else if let (Some(promised), false) = (promised, shape.asks_for_alignment) {
                field.limit_alignment(promised.max(module.abi_align(Type::PTR)));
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
        let mut additions = Additions::default();
        frame.variable = debug::declare_frame(module, body, shape, frame, &mut additions.nodes);
        before_cloning(module, body, shape, frame);
        let allocs = users_of(module, body, shape.id, Intrinsic::CoroAlloc);
        if shape.suspends.is_empty() {
            ramp::after_cloning(module, body, shape, frame);
            keep_frame_on_stack(module, body, shape, frame, &allocs);
            ramp::lower_in_ramp(module, body);
            fold_constant_branches(module, body);
            return Ok(additions);
        }

        let may_be_elided = !allocs.is_empty();
        let functions = PartFunctions::declare(module, shape, frame, may_be_elided);
        let done_ends = self.ends_that_mark_done(module, body, shape, frame);
        let usual_suspend = match frame.options.weighs_dispatch {
            true => dispatch_weights::usual_suspend(module, body, shape),
            false => None,
        };
        let points = ResumePoints::make(module, body, shape, frame);
        let maker = PartMaker {
            source: &Source::new(module, body, shape, frame),
            functions,
            points: &points,
            ends_that_mark_done: &done_ends.in_parts,
            transfers: &self.transfers,
            usual_suspend,
            may_be_elided,
        };
        additions.parts = maker.make_parts()?;

        let table = declare_table(module, shape, functions);
        additions.table = Some(table);
        let mut cursor = Cursor::new(module, body, Place::Before(shape.id));
        let table = pointer_as(&mut cursor, module.address_of(table).into(), Type::PTR);
        CoroId(shape.id).set_parts(body, table);
        fill_header(module, body, shape, frame, functions, &allocs);
        for end in done_ends.in_ramp {
            let header = Header { frame, pointer: shape.begin().into() };
            header.record_exception(&mut Cursor::new(module, body, Place::Before(end)), shape);
        }
        ramp::after_cloning(module, body, shape, frame);
        body.remove_unreachable_blocks(module);
        ramp::lower_in_ramp(module, body);
        resume_points::resolve_results(module, body, &points.results, frame.options);
        ramp::forward_spills(module, body, frame);
        Ok(additions)
    }
}

/// The unwinding ends at which the frame is still there, so that the coroutine must be marked done.
#[derive(Default)]
struct DoneEnds {
    in_parts: Vec<Inst>,
    in_ramp: Vec<Inst>,
}

impl Switch {
    fn ends_that_mark_done(
        &self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        frame: &Frame,
    ) -> DoneEnds {
        let mut in_parts = shape.unwind_ends(module, body);
        if in_parts.is_empty() {
            return DoneEnds::default();
        }
        // Unless it has shared the handle, a ramp that throws leaves nobody to see the mark.
        let mut in_ramp = ends_that_keep_the_frame(body, &in_parts, &shape.frees);
        in_ramp.retain(|end| self.shares_handle && frame.ends_with_frame.contains(end));
        let before_free = Walk::forward(body).until(&shape.frees).from(&shape.suspend_insts());
        in_parts.retain(|&end| before_free.contains(body, end));
        DoneEnds { in_parts, in_ramp }
    }
}

fn shares_handle(module: &Module, body: &Body, shape: &Shape) -> bool {
    use Intrinsic::{CoroDead, CoroEnd, CoroFrame, CoroFree, CoroSave};
    let keeps_it = |user| {
        matches!(body.op(user), Op::Ret)
            || matches!(
                body.intrinsic(module, user),
                Some(CoroDead | CoroEnd | CoroFree | CoroSave)
            )
    };
    let handles = calls_of(module, body, CoroFrame).into_iter().chain([shape.begin()]);
    shape.promise.is_some() || !handles.flat_map(|handle| body.users(handle)).all(keeps_it)
}

fn before_cloning(module: &Module, body: &mut Body, shape: &Shape, frame: &Frame) {
    let blocks = &frame.blocks;
    ramp::before_cloning(module, body, shape, frame, |body| {
        llvm_compat::hoist_prologue(body, shape.begin(), blocks.addresses, blocks.prologue);
    });
    let names = frame.address_names(body, ".reload.addr");
    if !frame.options.mimics_llvm {
        frame.erase_unused_allocas(body);
    }
    frame.name_addresses(body, names);
}

/// A coroutine that never suspends needs no heap, if it asks `coro.alloc` whether it does.
fn keep_frame_on_stack(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &Frame,
    allocs: &[Inst],
) {
    let begin = shape.begins[0];
    let mut memory = begin.memory(body);
    if !allocs.is_empty() {
        let plan = &frame.plan;
        let ty = if is_addressed_by_bytes(module) {
            module.array_type(Type::I8, plan.size)
        } else {
            plan.ty
        };
        let start = Place::Start(body.entry());
        let mut cursor = Cursor::new(module, body, start);
        let slot = cursor.alloca(ty, plan.align, "");
        memory = pointer_as(&mut cursor, slot.into(), Type::PTR);
    }
    for &free in &shape.frees {
        let to_free = if allocs.is_empty() {
            CoroFree(free).handle(body)
        } else {
            module.zero(Type::PTR).into()
        };
        body.replace(free, to_free);
    }
    for dead in users_of(module, body, begin.0, Intrinsic::CoroDead) {
        body.erase(dead);
    }
    for &alloc in allocs {
        body.replace(alloc, module.bool(false));
    }
    body.replace(begin.0, memory);
    body.erase_with_poison(module, shape.id);
}

/// `@f.resumers`, by which `coro-elide` finds the parts.
fn declare_table(module: &Module, shape: &Shape, functions: PartFunctions) -> Global {
    let PartFunctions { resume, destroy, cleanup } = functions;
    let parts = [resume, destroy, cleanup].map(|function| module.address_of(function));
    let ty = module.array_type(module.const_type(parts[0]), 3);
    let contents = Variable::constant(module.aggregate(ty, &parts));
    let mut table = GlobalData::new(ty, GlobalKind::Variable(contents));
    table.linkage = Linkage::Private;
    table.partition = module[shape.function].partition;
    module.draft_global([module.global_name(shape.function), b".resumers"].concat(), table)
}

/// Has the ramp point a new frame at its parts: at `.cleanup`, if the frame was not allocated.
fn fill_header(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &Frame,
    functions: PartFunctions,
    allocs: &[Inst],
) {
    let begin = shape.begin();
    let is_on_heap = alloc_before(body, begin, allocs);
    let address = |function| Value::from(module.address_of(function));
    let header = Header { frame, pointer: begin.into() };
    let mut cursor = Cursor::new(module, body, Place::After(begin));
    cursor.location = None;
    header.store(&mut cursor, Contents::ResumeFunction, address(functions.resume), "resume.addr");
    let mut destroy = address(functions.destroy);
    if let Some(is_on_heap) = is_on_heap {
        destroy = cursor.select(is_on_heap.into(), destroy, address(functions.cleanup), "").into();
    }
    header.store(&mut cursor, Contents::DestroyFunction, destroy, "destroy.addr");
    body.edit_call(begin, |call| {
        let known = [AttrKind::NoAlias, AttrKind::NonNull].map(Attr::Flag);
        call.attrs = module.edit_attributes(call.attrs, |attributes| {
            attributes.result = module.with_attrs(attributes.result, known);
        });
    });
}

/// A `coro.alloc` whose answer is known at `begin`, if the coroutine has any.
fn alloc_before(body: &mut Body, begin: Inst, allocs: &[Inst]) -> Option<Inst> {
    let first = *allocs.first()?;
    // Front ends ask in the entry block, which saves the search.
    let is_at_entry = body.block_of(first) == body.entry() && body.block_of(begin) != body.entry();
    if is_at_entry {
        return Some(first);
    }
    let dominators = Dominators::new(body);
    if let Some(&earlier) = allocs.iter().find(|&&alloc| dominators.precedes(body, alloc, begin)) {
        return Some(earlier);
    }
    let again = body.duplicate(first);
    body.place(again, Place::Before(begin));
    Some(again)
}
