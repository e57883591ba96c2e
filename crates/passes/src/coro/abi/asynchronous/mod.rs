//! Async coroutines, as in Swift: the frame is the tail of a context that the caller allocates, and
//! each suspend is a tail call that is handed its continuation. LLVM's counterpart is
//! `coro::AsyncABI`.
//!
//! ```text
//! %k = call ptr @llvm.coro.async.resume()
//! call @llvm.coro.suspend.async(.., ptr %k, ptr @project, ptr @hop, ptr %k)
//!
//!     =>   musttail call void @hop(ptr @f.resume.0)
//!          define void @f.resume.0(ptr %callee_context) {
//!            %context = call ptr @project(ptr %callee_context)
//! ```

mod tail_calls;

use corolit_ir::{
    Align, Attr, AttrKind, Attributes, Block, Body, Const, Cursor, Error, Global, Inst, Intrinsic,
    Module, Place, Type, Value,
};
use rustc_hash::FxHashMap;

use super::additions::{Additions, HelperCalls, NewFunction};
use super::continuation::{self, Continuation};
use super::part::{PartSignature, Source, declare_part, inherited_attributes};
use super::{Abi, ramp};
use crate::coro::frame::field::FrameField;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::intrinsics::{AsyncFunctionPointer, CoroEnd, CoroIdAsync, CoroSuspendAsync, as_align};
use crate::utils::addresses::{byte_offset, pointer_as};
use crate::utils::insertion::cut_at;
use tail_calls::{leave, mark_tail_call};

pub(super) struct Async {
    header_size: u64,
    context_align: Align,
    context_position: u32,
    /// The global from which callers read how large a context must be.
    function_pointer: Global,
    /// By suspend, the `coro.async.resume` that stands for its continuation. They are found at
    /// once, as a suspend may later get that operand from the frame.
    resume_functions: Vec<Option<Inst>>,
}

impl Async {
    pub fn new(module: &Module, body: &Body, shape: &Shape) -> Result<Self, Error> {
        let id = CoroIdAsync(shape.id);
        let fail = |inst, cause| Err(shape.invalid(module, body, inst, cause));
        let context_position = module.as_u64(id.context_position(body)).unwrap_or(0);
        let signature = module.signature(module[shape.function].ty);
        if signature.result != Type::VOID
            || signature.params.get(context_position as usize) != Some(&Type::PTR)
        {
            return fail(
                id.0,
                "an async coroutine must take its context as a pointer, and return void",
            );
        }
        let mut resume_functions = Vec::new();
        for suspend in shape.suspends.iter().map(|suspend| CoroSuspendAsync(suspend.inst)) {
            let projection = module.as_global(suspend.projection(body)).map(|it| module[it].ty);
            let received = module.fields(body.result_type(suspend.0)).unwrap_or_default();
            if projection != Some(module.function_type(Type::PTR, &[Type::PTR], false))
                || received.get(suspend.context_position(module, body)) != Some(&Type::PTR)
            {
                let cause = "a suspend must receive a context, and name a function from it to the \
                             coroutine's own";
                return fail(suspend.0, cause);
            }
            if suspend.tail_call(module, body).is_none() {
                return fail(
                    suspend.0,
                    "a suspend must name a function that takes the arguments after it",
                );
            }
            let resume = body.strip_pointer_casts(module, suspend.resume_function(body)).as_inst();
            resume_functions.push(
                resume.filter(|&it| body.intrinsic(module, it) == Some(Intrinsic::CoroAsyncResume)),
            );
        }
        for end in &shape.ends {
            if end.has_tail_call(module, body) && end.tail_call(module, body).is_none() {
                return fail(
                    end.0,
                    "an end must name a function that takes the arguments after it",
                );
            }
        }
        let Some(function_pointer) = module.as_global(id.function_pointer(body)) else {
            return fail(id.0, "the async function pointer must be a global");
        };
        Ok(Self {
            header_size: module.as_u64(id.header_size(body)).unwrap_or(0),
            context_align: as_align(module, id.context_align(body)).unwrap_or_default(),
            context_position: context_position as u32,
            function_pointer,
            resume_functions,
        })
    }

    fn frame_offset(&self, frame: &Frame) -> u64 {
        frame.plan.align.round_up(self.header_size)
    }

    fn frame_in(&self, cursor: &mut Cursor<'_>, context: Value, frame: &Frame) -> Value {
        byte_offset(cursor, context, self.frame_offset(frame) as i64, "async.ctx.frameptr").into()
    }

    /// The async function pointer with room for the frame, if it has the usual form.
    fn resized_function_pointer(&self, module: &Module, frame: &Frame) -> Option<(Global, Const)> {
        let size =
            self.context_align.round_up(self.frame_offset(frame).saturating_add(frame.plan.size));
        let old = AsyncFunctionPointer::of(module, self.function_pointer)?;
        let size = module.int(module.const_type(old.context_size), size.into());
        Some((self.function_pointer, old.with_context_size(module, size)))
    }

    fn declare_continuation(
        &self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        number: usize,
    ) -> Global {
        let suspend = CoroSuspendAsync(shape.suspends[number].inst);
        let params = module.fields(body.result_type(suspend.0)).unwrap_or_default();
        let mut attributes = Attributes::default();
        attributes.function = inherited_attributes(module, shape.function);
        let own_context =
            module.function_attributes(shape.function).param(self.context_position as usize);
        if module.has_attr(own_context, AttrKind::SwiftAsync) {
            let only = |kind| module.attr_set([Attr::Flag(kind)]);
            attributes
                .set_param(suspend.context_position(module, body), only(AttrKind::SwiftAsync));
            let self_position = suspend.self_position(module, body);
            if (1..params.len()).contains(&self_position) {
                attributes.set_param(self_position, only(AttrKind::SwiftSelf));
            }
        }
        // Swift's runtime has two projections, and its debugger knows continuations by these names.
        let suffix =
            match module.as_global(suspend.projection(body)).map(|it| module.global_name(it)) {
                Some(b"__swift_async_resume_project_context") => format!("TQ{number}_"),
                Some(b"__swift_async_resume_get_context") => format!("TY{number}_"),
                _ => format!(".resume.{number}"),
            };
        let signature = PartSignature {
            ty: module.function_type(Type::VOID, params, false),
            convention: module.function(shape.function).convention,
            attrs: module.attr_list(attributes),
        };
        declare_part(module, shape.function, &suffix, signature)
    }

    /// Cuts the coroutine at a suspend, which becomes a call and a return. Returns that call too.
    fn detach(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
        number: usize,
    ) -> Result<(Continuation, Option<Inst>), Error> {
        let function = self.declare_continuation(module, body, shape, number);
        let next = Continuation::detach(body, shape, frame, number, function);
        if let Some(resume) = self.resume_functions[number] {
            if !body.contains(resume) {
                let cause = "a coro.async.resume can belong to only one suspend";
                return Err(shape.invalid(module, body, next.suspend, cause));
            }
            let mut cursor = Cursor::new(module, body, Place::Before(resume));
            let address = pointer_as(&mut cursor, module.address_of(function).into(), Type::PTR);
            body.replace(resume, address);
        }
        let tail_call = CoroSuspendAsync(next.suspend).tail_call(module, body);
        let mut cursor = Cursor::new(module, body, Place::End(next.exit));
        cursor.location = cursor.body.location(next.suspend);
        let call = leave(&mut cursor, tail_call);
        Ok((next, call))
    }

    /// `exit_calls` has the call that each suspend became, by its block, with the suspend's number.
    fn make_continuation(
        &self,
        source: &Source<'_>,
        continuation: &Continuation,
        exit_calls: &FxHashMap<Block, (usize, Inst)>,
    ) -> Result<(NewFunction, HelperCalls), Error> {
        let Source { module, body, shape, frame, .. } = *source;
        let (function, suspend) = (continuation.function, CoroSuspendAsync(continuation.suspend));
        let received = Value::Arg(suspend.context_position(module, body) as u32);
        let projection = module.as_global(suspend.projection(body)).expect("it was checked");
        let mut project = None;
        let (mut part, frame_pointer) = continuation.copy(source, 0, |cursor| {
            cursor.location = body.location(suspend.0);
            let context = cursor.call_function(projection, &[received], "");
            project = Some(context);
            self.frame_in(cursor, context.into(), frame)
        })?;

        let mut reached: Vec<(usize, Inst)> = part
            .original_blocks()
            .iter()
            .filter_map(|block| exit_calls.get(block).copied())
            .collect();
        reached.sort_unstable();
        let at_suspends: Vec<Inst> =
            reached.into_iter().filter_map(|(_, call)| part.copy_of(call)).collect();
        let mut at_ends = Vec::new();
        let ends: Vec<Inst> = shape.ends.iter().filter_map(|end| part.copy_of(end.0)).collect();
        for end in ends.into_iter().map(CoroEnd) {
            if end.is_unwind(module, &part.body) {
                part.lower_unwind_end(end);
            } else {
                at_ends.extend(lower_end(module, &mut part.body, end));
            }
        }
        for &call in at_suspends.iter().chain(&at_ends) {
            mark_tail_call(module, function, &mut part.body, call);
        }
        let calls = at_suspends.into_iter().chain(project).chain(at_ends).collect();
        Ok((continuation.finish(source, part), HelperCalls { function, calls, frame_pointer }))
    }

    fn finish_ramp(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &Frame,
        mut calls: Vec<Inst>,
    ) -> HelperCalls {
        ramp::after_cloning(module, body, shape, frame);
        let mut cursor = Cursor::new(module, body, Place::Before(shape.id));
        let frame_pointer = self.frame_in(&mut cursor, Value::Arg(self.context_position), frame);
        body.replace(shape.begin(), frame_pointer);
        for &end in &shape.ends {
            if !end.is_unwind(module, body) {
                calls.extend(lower_end(module, body, end));
            }
        }
        for &call in &calls {
            mark_tail_call(module, shape.function, body, call);
        }
        continuation::finish_ramp(module, body, frame);
        HelperCalls { function: shape.function, calls, frame_pointer }
    }
}

impl Abi for Async {
    fn prepare(&mut self, module: &Module, body: &mut Body, shape: &mut Shape) {
        continuation::begin_early(module, body, shape);
    }

    fn constrain(&self, _: &Module, _: &Body, _: &Shape, fields: &mut [FrameField]) {
        for field in fields {
            field.limit_alignment(self.context_align);
        }
    }

    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error> {
        continuation::before_cloning(module, body, shape, frame);
        let mut continuations = Vec::new();
        let mut calls = Vec::new();
        let mut exit_calls = FxHashMap::default();
        for number in 0..shape.suspends.len() {
            let (next, call) = self.detach(module, body, shape, frame, number)?;
            exit_calls.extend(call.map(|call| (next.exit, (number, call))));
            calls.extend(call);
            continuations.push(next);
        }

        let mut additions = Additions { has_continuations: true, ..Additions::default() };
        additions.new_initializer = self.resized_function_pointer(module, frame);
        let source = Source::new(module, body, shape, frame);
        for continuation in &continuations {
            let (part, helper_calls) =
                self.make_continuation(&source, continuation, &exit_calls)?;
            additions.parts.push(part);
            additions.helper_calls.push(helper_calls);
        }
        additions.helper_calls.push(self.finish_ramp(module, body, shape, frame, calls));
        Ok(additions)
    }
}

/// Returns the call that the end names, if it names one.
fn lower_end(module: &Module, body: &mut Body, end: CoroEnd) -> Option<Inst> {
    let tail_call = end.tail_call(module, body);
    leave(&mut cut_at(module, body, end.0), tail_call)
}
