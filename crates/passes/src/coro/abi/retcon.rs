//! Returned-continuation coroutines: each suspend returns a function that goes on from there.

use corolit_ir::{
    Align, Attr, AttrKind, Body, Cursor, Error, Global, Inst, Intrinsic, Module, Op, Place, Type,
    Value,
};

use super::{
    Abi, aggregate, allocate, detach_continuation, first_location, forward_members,
    lower_unwind_end, receive,
};
use crate::coro::additions::Additions;
use crate::coro::clone::{Part, cut_at, declare_part};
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
        let (mut functions, mut starts) = (Vec::new(), Vec::new());
        for (number, suspend) in shape.suspends.iter().enumerate() {
            let suffix = format!(".resume.{number}");
            functions.push(declare_part(module, shape.function, &suffix, signature));
            let values =
                [&[module.address_of(functions[number]).into()], body.call_args(suspend.inst)]
                    .concat();
            let (own, start) = detach_continuation(body, frame, number, suspend.inst);
            let exit = body.add_block("coro.return", Some(start));
            body.append_branch(own, exit);
            return_values(
                &mut Cursor::new(module, body, Place::End(exit)),
                shape.function,
                &values,
            );
            starts.push(start);
        }

        let (is_inline, pointer_align) = (self.fits_in_buffer(frame), module.abi_align(Type::PTR));
        for (number, suspend) in shape.suspends.iter().enumerate() {
            let mut part =
                Part::new(module, functions[number], body, shape, &format!("entryresume.{number}"));
            let (entry, args) = (part.entry, part.body.args().collect::<Vec<_>>());
            let pointer = if is_inline {
                args[0]
            } else {
                part.cursor(module, entry).load(Type::PTR, args[0], pointer_align, "").into()
            };
            let received = receive(module, &mut part, body.result_type(suspend.inst), &args[1..]);
            part.substitute(shape.begin(), pointer);
            part.substitute(suspend.inst, received);
            part.copy(module, frame, &starts[number..=number], |_, _| true)?;
            let start = part.block(starts[number]);
            part.body.append_branch(entry, start);
            part.copy_records(module, frame);
            forward_members(module, &mut part.body, received, &args[1..]);
            // A continuation that is resumed once may not suspend again, nor return by itself.
            for ret in part
                .body
                .all_insts()
                .filter(|&inst| self.is_once && part.body.op(inst) == Op::Ret)
                .collect::<Vec<_>>()
            {
                part.cut_at(module, ret).unreachable();
            }
            for end in shape.ends.iter().filter_map(|&end| part.copy_of(end)).collect::<Vec<_>>() {
                self.lower_end(
                    module,
                    &mut part.body,
                    end,
                    (!is_inline).then_some(pointer),
                    functions[number],
                    false,
                );
            }
            part.body.remove_unreachable_blocks(module);
            additions.parts.push(part.finish(
                module,
                frame,
                first_location(module, body, starts[number]),
            ));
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
