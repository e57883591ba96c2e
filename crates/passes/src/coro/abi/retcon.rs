//! Returned-continuation coroutines: each suspend returns a function that goes on from there. LLVM's
//! counterpart is `coro::AnyRetconABI`.
//!
//! ```text
//! %r = call @llvm.coro.suspend.retcon(i32 %n)   =>   ret { ptr @f.resume.0, i32 %n }
//!                                                    define @f.resume.0(ptr %buffer, %r)
//! ```
//!
//! The frame is in the caller's buffer if it fits. Otherwise it is allocated, and the buffer points
//! to it.

use corolit_ir::{
    Align, Attr, AttrKind, Body, Cursor, Error, Global, Inst, Intrinsic, Module, Op, Place, Type,
    Value,
};

use super::additions::{Additions, NewFunction};
use super::continuation::{self, Continuation, as_one_value};
use super::part::{PartSignature, Source, declare_part};
use super::{Abi, ramp};
use crate::coro::frame::field::FrameField;
use crate::coro::prepare::Heap;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::intrinsics::{CoroEnd, CoroIdRetcon, as_align, as_function};
use crate::utils::addresses::pointer_as;
use crate::utils::insertion::cut_at;

/// A continuation's first parameter.
const BUFFER: Value = Value::Arg(0);

pub(super) struct Retcon {
    id: CoroIdRetcon,
    buffer_size: u64,
    buffer_align: Align,
    prototype: Global,
    heap: Heap,
    /// Whether it suspends just once, and then returns results rather than a continuation.
    is_once: bool,
}

impl Retcon {
    pub fn new(module: &Module, body: &Body, shape: &Shape) -> Result<Self, Error> {
        let id = CoroIdRetcon(shape.id);
        let functions = [id.prototype(body), id.allocator(body), id.deallocator(body)];
        let [Some(prototype), Some(allocator), Some(deallocator)] =
            functions.map(|it| as_function(module, it))
        else {
            let cause = "the prototype, the allocator and the deallocator must be functions";
            return Err(shape.invalid(module, body, id.0, cause));
        };
        let retcon = Self {
            id,
            buffer_size: module.as_u64(id.buffer_size(body)).unwrap_or(0),
            buffer_align: as_align(module, id.buffer_align(body)).unwrap_or_default(),
            prototype,
            heap: Heap { allocator, deallocator },
            is_once: body.intrinsic(module, id.0) == Some(Intrinsic::CoroIdRetconOnce),
        };
        retcon.check_types(module, body, shape)?;
        Ok(retcon)
    }

    fn check_types(&self, module: &Module, body: &Body, shape: &Shape) -> Result<(), Error> {
        let require = |holds: bool, inst, cause| {
            if holds { Ok(()) } else { Err(shape.invalid(module, body, inst, cause)) }
        };
        let signature = |function: Global| module.signature(module[function].ty);
        let (own, prototype) = (signature(shape.function), signature(self.prototype));
        let allocator = signature(self.heap.allocator);
        let returned = members(module, own.result);
        let id = shape.id;

        let returns_pointer = returned.first().is_some_and(|&ty| module.is_pointer(ty));
        require(returns_pointer, id, "the coroutine must return a continuation first")?;
        let takes_buffer = prototype.params.first() == Some(&Type::PTR);
        require(takes_buffer, id, "the prototype must take the buffer first")?;
        let returns_the_same = self.is_once || prototype.result == own.result;
        require(returns_the_same, id, "the prototype must return what the coroutine returns")?;
        let allocates = matches!(*allocator.params, [size] if module.int_bits(size).is_some())
            && allocator.result == Type::PTR;
        require(allocates, id, "the allocator must take a size and return a pointer")?;
        let frees = *signature(self.heap.deallocator).params == [Type::PTR];
        require(frees, id, "the deallocator must take a pointer")?;

        let argument_types = |call| -> Vec<Type> {
            body.call_args(call).iter().map(|&arg| body.type_of(module, arg)).collect()
        };
        let spells = |types: &[Type], ty| types == members(module, ty) || types == [ty];
        for suspend in shape.suspend_insts() {
            let yields = argument_types(suspend) == returned[1..];
            require(yields, suspend, "a suspend must yield what the coroutine returns")?;
            let receives = spells(&prototype.params[1..], body.result_type(suspend));
            require(receives, suspend, "a suspend's result must be what the prototype takes")?;
        }
        for results in shape.ends.iter().filter_map(|end| end.results(body)) {
            let fits = self.is_once && spells(&argument_types(results), prototype.result);
            require(
                fits,
                results,
                "the results must be what the prototype of a retcon.once returns",
            )?;
        }
        Ok(())
    }

    fn fits_in_buffer(&self, frame: &Frame) -> bool {
        frame.plan.size <= self.buffer_size && frame.plan.align <= self.buffer_align
    }

    fn continuation_signature(&self, module: &Module) -> PartSignature {
        let prototype = module.function(self.prototype);
        let mut buffer = vec![
            Attr::Flag(AttrKind::NoAlias),
            Attr::Flag(AttrKind::NoUndef),
            Attr::Flag(AttrKind::NonNull),
            Attr::Int(AttrKind::Align, self.buffer_align.bytes()),
        ];
        if self.buffer_size > 0 {
            buffer.push(Attr::Int(AttrKind::Dereferenceable, self.buffer_size));
        }
        let attrs = module.edit_attributes(prototype.attrs, |attributes| {
            attributes.set_param(0, module.with_attrs(attributes.param(0), buffer));
        });
        PartSignature { ty: module[self.prototype].ty, convention: prototype.convention, attrs }
    }

    fn make_continuation(
        &self,
        source: &Source<'_>,
        continuation: &Continuation,
    ) -> Result<NewFunction, Error> {
        let Source { module, shape, frame, .. } = *source;
        let is_in_buffer = self.fits_in_buffer(frame);
        let (mut part, frame_pointer) = continuation.copy(source, 1, |cursor| {
            if is_in_buffer {
                return BUFFER;
            }
            cursor.load(Type::PTR, BUFFER, module.abi_align(Type::PTR), "").into()
        })?;
        if self.is_once {
            // It may not suspend again, nor return by itself.
            let exits = part.body.blocks().map(|block| part.body.terminator(block));
            for ret in exits.filter(|&it| part.body.op(it) == Op::Ret).collect::<Vec<_>>() {
                part.cut_at(ret).unreachable();
            }
        }
        let ends: Vec<Inst> = shape.ends.iter().filter_map(|end| part.copy_of(end.0)).collect();
        for end in ends.into_iter().map(CoroEnd) {
            if !is_in_buffer {
                self.free_before(module, &mut part.body, end, frame_pointer);
            }
            if end.is_unwind(module, &part.body) {
                part.lower_unwind_end(end);
            } else if self.is_once {
                let results = end.results(&part.body).map(|it| part.body.call_args(it).to_vec());
                return_at(module, &mut part.body, part.function, end, &results.unwrap_or_default());
            } else {
                return_no_continuation(module, &mut part.body, part.function, end);
            }
        }
        Ok(continuation.finish(source, part))
    }

    fn finish_ramp(&self, module: &Module, body: &mut Body, shape: &Shape, frame: &Frame) {
        ramp::after_cloning(module, body, shape, frame);
        let buffer = self.id.buffer(body);
        let mut memory = buffer;
        if !self.fits_in_buffer(frame) {
            let mut cursor = Cursor::new(module, body, Place::Before(shape.begin()));
            let size = module.int(Type::I64, frame.plan.size.into());
            memory = self.heap.allocate(&mut cursor, size.into()).into();
            cursor.store(memory, buffer, module.abi_align(Type::PTR));
        }
        body.replace(shape.begin(), memory);
        body.remove_unreachable_blocks(module);
        for &end in &shape.ends {
            if !body.contains(end.0) {
                continue;
            }
            if !self.fits_in_buffer(frame) && frame.ends_after_begin.contains(&end.0) {
                self.free_before(module, body, end, memory);
            }
            if !end.is_unwind(module, body) {
                return_no_continuation(module, body, shape.function, end);
            }
        }
        continuation::finish_ramp(module, body, frame);
    }

    fn free_before(&self, module: &Module, body: &mut Body, end: CoroEnd, frame: Value) {
        let mut cursor = Cursor::new(module, body, Place::Before(end.0));
        cursor.call_function(self.heap.deallocator, &[frame], "");
    }
}

impl Abi for Retcon {
    fn prepare(&mut self, module: &Module, body: &mut Body, shape: &mut Shape) {
        continuation::begin_early(module, body, shape);
    }

    fn heap(&self) -> Option<Heap> {
        Some(self.heap)
    }

    fn constrain(&self, module: &Module, _: &Body, _: &Shape, fields: &mut [FrameField]) {
        // The allocator is not told an alignment, so it is trusted as far as `malloc` is.
        let from_allocator = Align::new(2 * module.alloc_size(Type::PTR)).unwrap_or_default();
        for field in fields {
            field.limit_alignment(self.buffer_align.max(from_allocator));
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
        let signature = self.continuation_signature(module);
        let mut continuations = Vec::new();
        for number in 0..shape.suspends.len() {
            let function =
                declare_part(module, shape.function, &format!(".resume.{number}"), signature);
            let next = Continuation::detach(body, shape, frame, number, function);
            let yielded = body.call_args(next.suspend).to_vec();
            let mut cursor = Cursor::new(module, body, Place::End(next.exit));
            let ty = continuation_type(module, shape.function);
            let address = pointer_as(&mut cursor, module.address_of(function).into(), ty);
            return_values(&mut cursor, shape.function, &[&[address], &yielded[..]].concat());
            continuations.push(next);
        }
        let source = Source::new(module, body, shape, frame);
        let parts = continuations.iter().map(|it| self.make_continuation(&source, it));
        let parts = parts.collect::<Result<_, _>>()?;
        self.finish_ramp(module, body, shape, frame);
        Ok(Additions { parts, has_continuations: true, ..Additions::default() })
    }
}

/// The members of a structure, nothing for `void`, and any other type by itself.
fn members(module: &Module, ty: Type) -> Vec<Type> {
    match module.fields(ty) {
        Some(fields) => fields.to_vec(),
        None if ty == Type::VOID => Vec::new(),
        None => vec![ty],
    }
}

/// The pointer that a function returns first.
fn continuation_type(module: &Module, function: Global) -> Type {
    members(module, module.signature(module[function].ty).result)[0]
}

fn return_no_continuation(module: &Module, body: &mut Body, function: Global, end: CoroEnd) {
    let null = module.zero(continuation_type(module, function));
    return_at(module, body, function, end, &[null.into()]);
}

fn return_at(module: &Module, body: &mut Body, function: Global, end: CoroEnd, values: &[Value]) {
    let results = end.results(body);
    return_values(&mut cut_at(module, body, end.0), function, values);
    if let Some(token) = results {
        body.erase_with_poison(module, token);
    }
}

fn return_values(cursor: &mut Cursor<'_>, function: Global, values: &[Value]) {
    let ty = cursor.module.signature(cursor.module[function].ty).result;
    let result = (ty != Type::VOID).then(|| as_one_value(cursor, ty, values));
    cursor.ret(result);
}
