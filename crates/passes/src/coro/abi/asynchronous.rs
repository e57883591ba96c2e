//! Async coroutines, as in Swift: the frame is the tail of a context that the caller allocates,
//! and each suspend is a tail call that is handed its continuation.

use corolit_ir::{
    Align, Attr, AttrKind, Attributes, Body, CallConv, Const, Cursor, Error, Global, Inst,
    Intrinsic, Module, Op, Place, Tail, Type, Value,
};

use super::continuation::Continuation;
use super::{Abi, lower_unwind_end};
use crate::coro::additions::{Additions, Glue};
use crate::coro::clone::{cut_at, declare_part, inherited_attributes};
use crate::coro::edit::byte_offset;
use crate::coro::frame::{Frame, Resident};
use crate::coro::ramp;
use crate::coro::shape::{Shape, is_unwind_end};

pub(super) struct Async {
    /// The bytes of the context that come before the frame.
    header: u64,
    align: Align,
    /// Which parameter is the context.
    context: u32,
    /// The global from which callers read how large a context must be.
    descriptor: Global,
    /// By suspend, the `coro.async.resume` that stands for its continuation.
    resumes: Vec<Option<Inst>>,
}

/// The function that the arguments from `first` on name, and the arguments for it.
fn tail_target<'b>(
    module: &Module,
    body: &'b Body,
    call: Inst,
    first: usize,
) -> Option<(Global, &'b [Value])> {
    let (&callee, args) = body.call_args(call).get(first..)?.split_first()?;
    let callee = module.as_global(callee).filter(|&callee| module.as_function(callee).is_some())?;
    let params = &module.signature(module[callee].ty).params;
    let fits = params
        .iter()
        .copied()
        .eq(args.iter().take(params.len()).map(|&arg| body.type_of(module, arg)));
    fits.then(|| (callee, &args[..params.len()]))
}

fn resume_of(module: &Module, body: &Body, suspend: Inst) -> Option<Inst> {
    let resume = body.strip_pointer_casts(module, body.call_args(suspend)[1]).as_inst();
    resume.filter(|&inst| body.intrinsic(module, inst) == Some(Intrinsic::CoroAsyncResume))
}

impl Async {
    pub fn new(module: &Module, body: &Body, shape: &Shape) -> Result<Self, (Inst, &'static str)> {
        let args = body.call_args(shape.id);
        let number = |index: usize| module.as_u64(args[index]).unwrap_or(0);
        let signature = module.signature(module[shape.function].ty);
        if signature.result != Type::VOID
            || signature.params.get(number(2) as usize) != Some(&Type::PTR)
        {
            return Err((
                shape.id,
                "an async coroutine must take its context as a pointer, and return void",
            ));
        }
        for suspend in shape.suspends.iter().map(|suspend| suspend.inst) {
            let args = body.call_args(suspend);
            let projection = module.as_global(args[2]).map(|global| module[global].ty);
            let context = module.as_u64(args[0]).and_then(|index| {
                module.fields(body.result_type(suspend))?.get(index as usize & 0xFF)
            });
            if projection != Some(module.function_type(Type::PTR, &[Type::PTR], false))
                || context != Some(&Type::PTR)
            {
                return Err((
                    suspend,
                    "a suspend must receive a context, and name a function from it to the coroutine's own",
                ));
            } else if tail_target(module, body, suspend, 3).is_none() {
                return Err((
                    suspend,
                    "a suspend must name a function that takes the arguments after it",
                ));
            }
        }
        let has_bad_call = |&&end: &&Inst| {
            body.intrinsic(module, end) == Some(Intrinsic::CoroEndAsync)
                && body.call_args(end).len() > 2
                && tail_target(module, body, end, 2).is_none()
        };
        if let Some(&end) = shape.ends.iter().find(has_bad_call) {
            return Err((end, "an end must name a function that takes the arguments after it"));
        }
        let descriptor = module
            .as_global(args[3])
            .ok_or((shape.id, "the async function pointer must be a global"))?;
        Ok(Self {
            header: number(0),
            align: Align::new(number(1)).unwrap_or_default(),
            context: number(2) as u32,
            resumes: shape.suspends.iter().map(|it| resume_of(module, body, it.inst)).collect(),
            descriptor,
        })
    }

    /// The descriptor's contents with another size, if they are of the usual form.
    fn resized_descriptor(&self, module: &Module, size: u64) -> Option<(Global, Const)> {
        let old = module[self.descriptor].operands().next()?;
        let (function, old_size) = (module.const_element(old, 0)?, module.const_element(old, 1)?);
        let (whole, ty) = (module.const_type(old), module.const_type(old_size));
        let is_usual = module.int_bits(ty).is_some() && module.element_count(whole) == Some(2);
        let new = || module.aggregate(whole, &[function, module.int(ty, size.into())]);
        is_usual.then(|| (self.descriptor, new()))
    }

    fn declare_continuation(
        &self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        number: usize,
    ) -> Global {
        let suspend = shape.suspends[number].inst;
        let (args, params) =
            (body.call_args(suspend), module.fields(body.result_type(suspend)).unwrap_or_default());
        let mut attributes = Attributes::default();
        attributes.function = inherited_attributes(module, shape.function);
        if module.has_attr(
            module.function_attributes(shape.function).param(self.context as usize),
            AttrKind::SwiftAsync,
        ) {
            let positions = module.as_u64(args[0]).unwrap_or(0) as usize;
            attributes
                .set_param(positions & 0xFF, module.attr_set([Attr::Flag(AttrKind::SwiftAsync)]));
            if (1..params.len()).contains(&(positions >> 8)) {
                attributes
                    .set_param(positions >> 8, module.attr_set([Attr::Flag(AttrKind::SwiftSelf)]));
            }
        }
        // Swift's runtime has two projections, and its debugger knows continuations by these names.
        let suffix =
            match module.as_global(args[2]).map(|projection| module.global_name(projection)) {
                Some(b"__swift_async_resume_project_context") => format!("TQ{number}_"),
                Some(b"__swift_async_resume_get_context") => format!("TY{number}_"),
                _ => format!(".resume.{number}"),
            };
        let signature = (
            module.function_type(Type::VOID, params, false),
            module.function(shape.function).convention,
            module.attr_list(attributes),
        );
        declare_part(module, shape.function, &suffix, signature)
    }
}

/// Ends a block with a call, if there is one to make, and a return. `otherwise` marks a call whose
/// convention does not guarantee a tail call.
fn leave(
    cursor: &mut Cursor<'_>,
    function: Global,
    target: Option<(Global, Vec<Value>)>,
    otherwise: Option<Tail>,
) -> Option<Inst> {
    let module = cursor.module;
    let call = target.map(|(callee, args)| {
        let (call, convention) =
            (cursor.call_function(callee, &args, ""), module.function(callee).convention);
        let is_guaranteed = convention == module.function(function).convention
            && matches!(convention, CallConv::SWIFT_TAIL | CallConv::TAIL)
            && cursor.type_of(call) == Type::VOID;
        let tail = if is_guaranteed { Some(Tail::Must) } else { otherwise };
        cursor.body.edit_call(call, |call| call.tail = tail);
        call
    });
    cursor.ret(None);
    call
}

fn lower_end(
    module: &Module,
    body: &mut Body,
    function: Global,
    end: Inst,
    tail: Option<Tail>,
) -> Option<Inst> {
    let target = tail_target(module, body, end, 2).map(|(callee, args)| (callee, args.to_vec()));
    leave(&mut cut_at(module, body, end), function, target, tail)
}

fn uses_its_stack(module: &Module, body: &Body, function: Global) -> bool {
    let attributes = module.function_attributes(function);
    (0..body.args().len()).any(|index| module.has_attr(attributes.param(index), AttrKind::ByVal))
        || body.all_insts().any(|inst| matches!(body.op(inst), Op::Alloca(..)))
}

impl Abi for Async {
    fn constrain(&self, _: &Module, _: &Body, _: &Shape, residents: &mut [Resident]) {
        residents.iter_mut().for_each(|resident| resident.realign_within(self.align));
    }

    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error> {
        let mut additions = Additions { follow_ramp: true, ..Additions::default() };
        let offset = frame.plan.align.round_up(self.header);
        let size = self.align.round_up(offset.saturating_add(frame.plan.size));
        additions.new_initializer = self.resized_descriptor(module, size);

        let tail = (!uses_its_stack(module, body, shape.function)).then_some(Tail::May);
        let (mut continuations, mut glue) = (Vec::new(), Vec::new());
        for number in 0..shape.suspends.len() {
            let function = self.declare_continuation(module, body, shape, number);
            let next = Continuation::detach(body, shape, frame, number, function);
            if let Some(resume) = self.resumes[number] {
                if !body.contains(resume) {
                    let cause = "a coro.async.resume can belong to only one suspend";
                    return Err(module.error_at(shape.function, body, next.suspend, cause));
                }
                body.replace(resume, module.address_of(function));
            }
            let target = tail_target(module, body, next.suspend, 3)
                .map(|(callee, args)| (callee, args.to_vec()));
            let mut cursor = Cursor::new(module, body, Place::End(next.exit));
            cursor.location = cursor.body.location(next.suspend);
            glue.extend(leave(&mut cursor, shape.function, target, tail));
            continuations.push(next);
        }
        for continuation in continuations {
            let (function, args) = (continuation.function, body.call_args(continuation.suspend));
            let received = Value::Arg(module.as_u64(args[0]).unwrap_or(0) as u32 & 0xFF);
            let projection = module.as_global(args[2]).expect("it was checked");
            let mut calls = Vec::new();
            let (mut part, pointer) =
                continuation.copy(module, body, shape, frame, 0, |cursor| {
                    cursor.location = body.location(continuation.suspend);
                    calls.push(cursor.call_function(projection, &[received], ""));
                    byte_offset(cursor, calls[0].into(), offset as i64, "async.ctx.frameptr").into()
                })?;
            calls.splice(..0, glue.iter().filter_map(|&call| part.copy_of(call)));
            for end in shape.ends.iter().filter_map(|&end| part.copy_of(end)).collect::<Vec<_>>() {
                match is_unwind_end(module, &part.body, end) {
                    true => lower_unwind_end(module, &mut part.body, end),
                    false => calls.extend(lower_end(module, &mut part.body, function, end, tail)),
                }
            }
            additions.glue.push(Glue { function, calls, frame_pointer: pointer });
            additions.parts.push(continuation.finish(module, body, frame, part));
        }

        frame.finish_ramp(module, body, shape);
        let mut cursor = Cursor::new(module, body, Place::Before(shape.id));
        let pointer =
            byte_offset(&mut cursor, Value::Arg(self.context), offset as i64, "async.ctx.frameptr");
        body.replace(shape.begin(), pointer);
        for &end in &shape.ends {
            if !is_unwind_end(module, body, end) {
                glue.extend(lower_end(module, body, shape.function, end, tail));
            }
        }
        additions.glue.push(Glue {
            function: shape.function,
            calls: glue,
            frame_pointer: pointer.into(),
        });
        ramp::finish(module, body);
        Ok(additions)
    }
}
