//! Returned-continuation coroutines: each suspend returns a function that goes on from there.

use corolit_ir::{
    Align, Attr, AttrKind, Body, Cursor, Error, Global, Inst, Intrinsic, Module, Op, Place, Type,
    Value,
};

use super::continuation::{Continuation, aggregate};
use super::{Abi, allocate, lower_unwind_end};
use crate::coro::additions::Additions;
use crate::coro::clone::{cut_at, declare_part};
use crate::coro::frame::{Frame, Resident};
use crate::coro::ramp;
use crate::coro::shape::{Shape, is_unwind_end};

pub(super) struct Retcon {
    /// The size and the alignment of the caller's buffer.
    capacity: u64,
    align: Align,
    prototype: Global,
    allocator: Global,
    deallocator: Global,
    is_once: bool,
}

/// The members of a structure, nothing for `void`, and any other type by itself.
fn members(module: &Module, ty: Type) -> Vec<Type> {
    module.fields(ty).map_or_else(
        || Some(ty).filter(|&ty| ty != Type::VOID).into_iter().collect(),
        <[Type]>::to_vec,
    )
}

impl Retcon {
    pub fn new(module: &Module, body: &Body, shape: &Shape) -> Result<Self, (Inst, &'static str)> {
        let (args, is_once) = (body.call_args(shape.id), shape.kind == Intrinsic::CoroIdRetconOnce);
        let function = |index: usize| {
            module.as_global(args[index]).filter(|&global| module.as_function(global).is_some())
        };
        let [Some(prototype), Some(allocator), Some(deallocator)] = [3, 4, 5].map(function) else {
            return Err((
                shape.id,
                "the prototype, the allocator and the deallocator must be functions",
            ));
        };
        let [own, resumed, allocates, frees] = [shape.function, prototype, allocator, deallocator]
            .map(|f| module.signature(module[f].ty));
        let require = |holds: bool, inst, cause| if holds { Ok(()) } else { Err((inst, cause)) };
        let yielded = members(module, own.result);
        require(
            yielded.first().is_some_and(|&ty| module.is_pointer(ty)),
            shape.id,
            "the coroutine must return a continuation first",
        )?;
        require(
            resumed.params.first() == Some(&Type::PTR),
            shape.id,
            "the prototype must take the buffer first",
        )?;
        require(
            is_once || resumed.result == own.result,
            shape.id,
            "the prototype must return what the coroutine returns",
        )?;
        let takes_a_size = matches!(*allocates.params, [size] if module.int_bits(size).is_some());
        require(
            takes_a_size && allocates.result == Type::PTR,
            shape.id,
            "the allocator must take a size and return a pointer",
        )?;
        require(*frees.params == [Type::PTR], shape.id, "the deallocator must take a pointer")?;
        let types = |call| {
            body.call_args(call).iter().map(|&arg| body.type_of(module, arg)).collect::<Vec<_>>()
        };
        for suspend in shape.suspends.iter().map(|suspend| suspend.inst) {
            require(
                types(suspend) == yielded[1..],
                suspend,
                "a suspend must yield what the coroutine returns",
            )?;
            let received = body.result_type(suspend);
            let fits = members(module, received) == resumed.params[1..]
                || [received] == resumed.params[1..];
            require(fits, suspend, "a suspend's result must be what the prototype takes")?;
        }
        for results in shape.ends.iter().filter_map(|&end| body.call_args(end).get(2)?.as_inst()) {
            let fits = types(results) == members(module, resumed.result)
                || types(results) == [resumed.result];
            require(
                is_once && fits,
                results,
                "the results must be what the prototype of a retcon.once returns",
            )?;
        }
        let align = module.as_u64(args[1]).and_then(Align::new).unwrap_or_default();
        Ok(Self {
            capacity: module.as_u64(args[0]).unwrap_or(0),
            align,
            prototype,
            allocator,
            deallocator,
            is_once,
        })
    }

    fn fits_in_buffer(&self, frame: &Frame) -> bool {
        frame.plan.size <= self.capacity && frame.plan.align <= self.align
    }

    /// Frees the frame, and for a normal end returns "no continuation", or the results.
    fn lower_end(
        &self,
        module: &Module,
        body: &mut Body,
        end: Inst,
        heap_frame: Option<Value>,
        function: Global,
        is_ramp: bool,
    ) {
        if let Some(frame) = heap_frame {
            Cursor::new(module, body, Place::Before(end)).call_function(
                self.deallocator,
                &[frame],
                "",
            );
        }
        if is_unwind_end(module, body, end) {
            if !is_ramp {
                lower_unwind_end(module, body, end);
            }
            return;
        }
        let token = body.call_args(end).get(2).and_then(|token| token.as_inst());
        let mut values = token.map_or(Vec::new(), |token| body.call_args(token).to_vec());
        if !self.is_once || is_ramp {
            values = vec![module.zero(Type::PTR).into()];
        }
        return_values(&mut cut_at(module, body, end), function, &values);
        token.into_iter().for_each(|token| body.erase_with_poison(module, token));
    }
}

fn return_values(cursor: &mut Cursor<'_>, function: Global, values: &[Value]) {
    let ty = cursor.module.signature(cursor.module[function].ty).result;
    let result = match *values {
        _ if ty == Type::VOID => None,
        [only] if cursor.type_of(only) == ty => Some(only),
        _ => Some(aggregate(cursor, ty, values)),
    };
    cursor.ret(result);
}

impl Abi for Retcon {
    fn heap(&self) -> Option<[Global; 2]> {
        Some([self.allocator, self.deallocator])
    }

    fn constrain(&self, module: &Module, _: &Body, _: &Shape, residents: &mut [Resident]) {
        // The allocator is not told an alignment, so it is trusted as far as `malloc` is.
        let from_allocator = Align::new(2 * module.alloc_size(Type::PTR)).unwrap_or_default();
        residents
            .iter_mut()
            .for_each(|resident| resident.realign_within(self.align.max(from_allocator)));
    }

    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error> {
        let mut additions = Additions { follow_ramp: true, ..Additions::default() };
        let prototype = module.function(self.prototype).clone();
        let mut attributes = module.attributes(prototype.attrs).clone();
        let buffer = [
            Attr::Flag(AttrKind::NoAlias),
            Attr::Flag(AttrKind::NoUndef),
            Attr::Flag(AttrKind::NonNull),
            Attr::Int(AttrKind::Align, self.align.bytes()),
            Attr::Int(AttrKind::Dereferenceable, self.capacity),
        ];
        attributes.set_param(
            0,
            module.with_attrs(
                attributes.param(0),
                buffer[..4 + usize::from(self.capacity > 0)].iter().copied(),
            ),
        );
        let signature =
            (module[self.prototype].ty, prototype.convention, module.attr_list(attributes));
        let mut continuations = Vec::new();
        for number in 0..shape.suspends.len() {
            let function =
                declare_part(module, shape.function, &format!(".resume.{number}"), signature);
            let next = Continuation::detach(body, shape, frame, number, function);
            let values =
                [&[module.address_of(function).into()], body.call_args(next.suspend)].concat();
            return_values(
                &mut Cursor::new(module, body, Place::End(next.exit)),
                shape.function,
                &values,
            );
            continuations.push(next);
        }
        let (is_inline, pointer_align) = (self.fits_in_buffer(frame), module.abi_align(Type::PTR));
        for continuation in continuations {
            let (mut part, pointer) =
                continuation.copy(module, body, shape, frame, 1, |cursor| match is_inline {
                    true => Value::Arg(0),
                    false => cursor.load(Type::PTR, Value::Arg(0), pointer_align, "").into(),
                })?;
            if self.is_once {
                // It may not suspend again, nor return by itself.
                let exits = part.body.blocks().map(|block| part.body.terminator(block));
                for ret in exits.filter(|&it| part.body.op(it) == Op::Ret).collect::<Vec<_>>() {
                    part.cut_at(module, ret).unreachable();
                }
            }
            for end in shape.ends.iter().filter_map(|&end| part.copy_of(end)).collect::<Vec<_>>() {
                let heap_frame = (!is_inline).then_some(pointer);
                self.lower_end(module, &mut part.body, end, heap_frame, part.function, false);
            }
            additions.parts.push(continuation.finish(module, body, frame, part));
        }

        frame.finish_ramp(module, body, shape);
        let buffer = body.call_args(shape.id)[2];
        let mut cursor = Cursor::new(module, body, Place::Before(shape.begin()));
        let heap_frame = (!is_inline).then(|| {
            let memory = allocate(
                &mut cursor,
                self.allocator,
                module.int(Type::I64, frame.plan.size.into()).into(),
            );
            cursor.store(memory, buffer, pointer_align);
            Value::from(memory)
        });
        body.replace(shape.begin(), heap_frame.unwrap_or(buffer));
        body.remove_unreachable_blocks(module);

        for &end in shape.ends.iter().filter(|&&end| body.contains(end)).collect::<Vec<_>>() {
            let has_frame = frame.flow.has_frame(body.block_of(end));
            self.lower_end(
                module,
                body,
                end,
                heap_frame.filter(|_| has_frame),
                shape.function,
                true,
            );
        }
        ramp::finish(module, body);
        Ok(additions)
    }
}
