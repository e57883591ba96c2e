//! Switch-resumed coroutines, as in C++: `.resume`, `.destroy` and `.cleanup` each find their
//! place by an index in the frame, which starts with pointers to them.

use corolit_ir::{
    Align, Attr, AttrKind, Attributes, Block, Body, CallConv, Cursor, Error, Flags, Global,
    GlobalData, GlobalKind, IdMap, Inst, IntPredicate, Intrinsic, Linkage, Module, Op, Place, Tail,
    Type, Value, Variable,
};

use super::{Abi, lower_unwind_end};
use crate::coro::clone::{Part, declare_part, inherited_attributes};
use crate::coro::debug;
use crate::coro::edit::{after_call, branch_target, declare_subfn_addr, part_call};
use crate::coro::frame::{Frame, Packing, Resident, Walk, after_suspend, dispatch};
use crate::coro::shape::{Shape, calls_of, is_unwind_end, users_of};

#[derive(Default)]
pub(super) struct Switch {
    /// The calls that hand control to another coroutine, which must not grow the stack.
    transfers: Vec<Inst>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Resume,
    Destroy,
    /// Destroys a coroutine whose frame belongs to its caller.
    Cleanup,
}

/// The ABI's own fields, in the order of `own_fields`.
#[derive(Clone, Copy)]
enum Field {
    Resume,
    Destroy,
    Index,
}

impl Abi for Switch {
    fn prepare(&mut self, module: &mut Module, body: &mut Body, shape: &mut Shape) {
        use Intrinsic::*;
        for inst in body.all_insts().collect::<Vec<_>>() {
            if let Some(
                kind @ (CoroAwaitSuspendVoid | CoroAwaitSuspendBool | CoroAwaitSuspendHandle),
            ) = body.intrinsic(module, inst)
            {
                self.transfers.extend(call_awaiter(
                    module,
                    body,
                    inst,
                    kind == CoroAwaitSuspendHandle,
                ));
            }
        }
        let begins = shape.begins.clone();
        shape.suspends.retain(|suspend| {
            suspend.is_final || !skip_self_resume(module, body, &begins, suspend.save, suspend.inst)
        });
        if module.dialect.llvm_14 {
            self.transfers.extend(
                shape
                    .suspends
                    .iter()
                    .filter_map(|suspend| implicit_transfer(module, body, suspend.inst)),
            );
        }
    }

    fn own_fields(
        &self,
        module: &Module,
        body: &Body,
        shape: &Shape,
        packing: Packing,
    ) -> Vec<Resident> {
        let pointer = |reason, slot| {
            let mut resident =
                Resident::new(module, None, Type::PTR, module.abi_align(Type::PTR), reason);
            resident.item.fixed = Some(slot * module.alloc_size(Type::PTR));
            resident
        };
        let mut fields =
            vec![pointer("the resume function", 0), pointer("the destroy function", 1)];
        let indexed = shape.suspends.len() - usize::from(is_told_by_null(module, body, shape));
        if packing != Packing::Tight || indexed > 1 {
            let ty = module.int_type(shape.suspends.len().next_power_of_two().ilog2().max(1));
            fields.push(Resident::new(
                module,
                None,
                ty,
                module.abi_align(ty),
                "the number of the suspend",
            ));
        }
        fields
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
        module: &mut Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Vec<Global>, Error> {
        if shape.suspends.is_empty() {
            keep_frame_on_stack(module, body, shape, frame);
            return Ok(Vec::new());
        }
        let functions = declare_parts(module, shape, frame);
        // Found before the suspends are rewired, which hides the branches on them.
        let mut exits: IdMap<Block, Option<[Block; 3]>> = IdMap::default();
        for suspend in &shape.suspends {
            if let [Some(a), Some(b), Some(c)] =
                [-1, 0, 1].map(|result| dispatch(module, body, suspend.inst, result))
            {
                exits[after_suspend(body, suspend.inst)] = Some([a, b, c]);
            }
        }
        let frees = users_of(module, body, shape.id, Intrinsic::CoroFree);
        let inside = Walk::forward(
            body,
            &shape.suspends.iter().map(|suspend| suspend.inst).collect::<Vec<_>>(),
            &frees,
        );
        let ends = shape.ends.iter().map(|&end| (end, inside.contains(body, end))).collect();
        let final_by_null = is_told_by_null(module, body, shape);
        let landings = rewire_suspends(module, body, shape, frame, final_by_null);
        let splitter = Splitter {
            shape,
            frame,
            functions,
            exits,
            ends,
            frees,
            landings,
            final_by_null,
            transfers: &self.transfers,
        };
        let (resume, destroy) = (
            splitter.copy(module, body, Role::Resume)?,
            splitter.copy(module, body, Role::Destroy)?,
        );
        let cleanup = destroy.twin(functions[2], "entry.cleanup");
        for (part, role) in
            [(resume, Role::Resume), (destroy, Role::Destroy), (cleanup, Role::Cleanup)]
        {
            splitter.define(module, body, part, role);
        }
        splitter.finish_ramp(module, body);
        Ok(functions.to_vec())
    }
}

/// Whether a null resume pointer is enough to tell the final suspend. An exception that leaves
/// the coroutine clears that pointer too.
fn is_told_by_null(module: &Module, body: &Body, shape: &Shape) -> bool {
    shape.suspends.last().is_some_and(|last| last.is_final)
        && !shape.ends.iter().any(|&end| is_unwind_end(module, body, end))
}

/// Turns `coro.await.suspend.*` into a call of its wrapper. Returns the call that then resumes
/// the coroutine which the wrapper names, if it names one.
fn call_awaiter(
    module: &mut Module,
    body: &mut Body,
    inst: Inst,
    names_next: bool,
) -> Option<Inst> {
    let mut operands = body.operands(inst).to_vec();
    operands[0] = operands.remove(3);
    let result = if names_next { Type::PTR } else { body.result_type(inst) };
    let call = body.create(body.op(inst), result, &operands);
    body.edit_call(call, |call| {
        (call.ty, call.arg_count) = (module.function_type(result, &[Type::PTR; 2], false), 2);
        call.attrs = module
            .edit_attributes(call.attrs, |attributes| attributes.set_param(2, Default::default()));
    });
    body.place(call, Place::Before(inst));
    body.set_location(call, body.location(inst));
    body.replace(inst, call);
    names_next.then(|| {
        let (subfn_addr, place) = (declare_subfn_addr(module), after_call(body, call));
        let mut cursor = Cursor::new(module, body, place);
        cursor.location = cursor.body.location(call);
        let resume =
            cursor.call_function(subfn_addr, &[call.into(), module.zero(Type::I8).into()], "");
        cursor.call(part_call(module), resume.into(), &[call.into()], "")
    })
}

/// LLVM 14 has no intrinsic for a transfer. It is a resume after which the coroutine does nothing
/// but suspend and end.
fn implicit_transfer(module: &Module, body: &Body, suspend: Inst) -> Option<Inst> {
    let is_idle = |inst| {
        body.op(inst) == Op::Br && body.operands(inst).len() == 1
            || !body.has_side_effects(module, inst)
            || body.intrinsic(module, inst).is_some_and(Intrinsic::is_lifetime_marker)
    };
    let before = |&inst: &Inst| {
        body.previous(inst)
            .or_else(|| Some(body.terminator(body.single_predecessor(body.block_of(inst))?)))
    };
    let call = std::iter::successors(before(&suspend), before).find(|&inst| !is_idle(inst))?;
    let callee =
        body.operands(call).first()?.as_inst().filter(|_| matches!(body.op(call), Op::Call(_)))?;
    let is_resume = body.intrinsic(module, callee) == Some(Intrinsic::CoroSubfnAddr)
        && module.is_zero(body.call_args(callee)[1]);

    let branch = body
        .next(suspend)
        .filter(|&branch| body.operands(branch).first() == Some(&suspend.into()))?;
    let after = |&inst: &Inst| {
        body.next(inst).or_else(|| body.first_inst(body.single_successor(body.block_of(inst))?))
    };
    let on_return =
        std::iter::successors(body.first_inst(branch_target(module, body, branch, -1)?), after);
    let next = on_return.take(body.inst_capacity()).find(|&inst| !is_idle(inst))?;
    (is_resume && body.intrinsic(module, next) == Some(Intrinsic::CoroEnd)).then_some(call)
}

/// A suspend right after the coroutine resumes or destroys itself is a jump. Returns whether it was.
fn skip_self_resume(
    module: &Module,
    body: &mut Body,
    begins: &[Inst],
    save: Inst,
    suspend: Inst,
) -> bool {
    let last = body
        .previous(suspend)
        .or_else(|| Some(body.terminator(body.single_predecessor(body.block_of(suspend))?)));
    let Some(call) = last.filter(|&call| body.op(call).as_call().is_some()) else { return false };
    let callee = body.strip_pointer_casts(module, body.operand(call, 0)).as_inst();
    let Some(address) =
        callee.filter(|&inst| body.intrinsic(module, inst) == Some(Intrinsic::CoroSubfnAddr))
    else {
        return false;
    };
    let &[handle, which] = body.call_args(address) else { return false };
    let between = Walk::forward(body, &[save], &[call, suspend]);
    let is_other_call = |inst| {
        inst != call
            && between.contains(body, inst)
            && body.op(inst).as_call().is_some()
            && body.intrinsic(module, inst).is_none()
    };
    if save == suspend
        || !handle.as_inst().is_some_and(|h| begins.contains(&h))
        || between.blocks().flat_map(|b| body.insts(b)).any(is_other_call)
    {
        return false;
    }
    body.replace(suspend, which);
    body.erase(save);
    let block = body.block_of(call);
    let normal = body.successors(block).next();
    if let (Some(unwind), Some(normal)) = (body.unwind_target(call), normal) {
        body.remove_phi_entries(unwind, block);
        body.append_branch(block, normal);
    }
    body.erase(call);
    crate::scalar::dce::remove_trivially_dead(module, body, address);
    true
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

fn declare_parts(module: &mut Module, shape: &Shape, frame: &Frame) -> [Global; 3] {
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
    let ty = part_call(module).ty;
    let mut previous = module.last_global().unwrap_or(shape.function);
    [".resume", ".destroy", ".cleanup"].map(|suffix| {
        previous = declare_part(
            module,
            shape.function,
            previous,
            suffix,
            (ty, CallConv::FAST, attributes.clone()),
        );
        previous
    })
}

/// The address and the type of one of the ABI's fields, unless the frame does without it.
fn field(
    cursor: &mut Cursor<'_>,
    frame: &Frame,
    pointer: Value,
    field: Field,
    name: &str,
) -> Option<(Inst, Type)> {
    let resident = frame.own_fields.clone().nth(field as usize)?;
    let address = frame.address(cursor, pointer, resident, name);
    if !cursor.module.dialect.llvm_14 {
        cursor.body.set_flags(address, Flags::INBOUNDS | Flags::NUW);
    }
    Some((address, frame.plan.residents[resident].ty))
}

fn store_field(
    cursor: &mut Cursor<'_>,
    frame: &Frame,
    pointer: Value,
    which: Field,
    name: &str,
    value: impl FnOnce(Type) -> Value,
) {
    if let Some((address, ty)) = field(cursor, frame, pointer, which, name) {
        cursor.store(value(ty), address, cursor.module.abi_align(ty));
    }
}

fn load_field(
    cursor: &mut Cursor<'_>,
    frame: &Frame,
    pointer: Value,
    which: Field,
    name: &str,
) -> Option<Inst> {
    let (address, ty) = field(cursor, frame, pointer, which, &format!("{name}.addr"))?;
    Some(cursor.load(ty, address, cursor.module.abi_align(ty), name))
}

/// Records in the frame that the coroutine is at a suspend, is done, or both.
fn record_state(
    cursor: &mut Cursor<'_>,
    frame: &Frame,
    pointer: Value,
    index: Option<usize>,
    is_done: bool,
) {
    let module = cursor.module;
    if is_done {
        store_field(cursor, frame, pointer, Field::Resume, "ResumeFn.addr", |ty| {
            module.zero(ty).into()
        });
    }
    if let Some(index) = index {
        store_field(cursor, frame, pointer, Field::Index, "index.addr", |ty| {
            module.int(ty, index as i128).into()
        });
    }
}

/// Makes each suspend fall through as "suspended", and gives it a way in for the parts.
/// Returns, for each, that way in and the phi of its result.
fn rewire_suspends(
    module: &Module,
    body: &mut Body,
    shape: &Shape,
    frame: &mut Frame,
    final_by_null: bool,
) -> Vec<(Block, Inst)> {
    let mut landings = Vec::with_capacity(shape.suspends.len());
    for (number, suspend) in shape.suspends.iter().enumerate() {
        let mut cursor = Cursor::new(module, body, Place::Before(suspend.save));
        record_state(
            &mut cursor,
            frame,
            shape.begin().into(),
            (!(suspend.is_final && final_by_null)).then_some(number),
            suspend.is_final,
        );

        let (own, start) = (body.block_of(suspend.inst), frame.on_resume.block(body, number));
        let landing = body.split_block(body.terminator(own), format!("resume.{number}.landing"));
        body.place_block(start, Some(landing));
        body.place(suspend.inst, Place::End(start));
        body.append_branch(start, landing);
        let result =
            Cursor::new(module, body, Place::Start(landing)).emit(Op::Phi, Type::I8, &[], "");
        body.replace_all_uses(suspend.inst, result);
        body.set_operands(
            result,
            &[module.int(Type::I8, -1).into(), own.into(), suspend.inst.into(), start.into()],
        );
        landings.push((start, result));
    }
    landings
}

struct Splitter<'a> {
    shape: &'a Shape,
    frame: &'a Frame,
    functions: [Global; 3],
    /// For each branch on a suspend, where it goes to suspend, to resume and to destroy.
    exits: IdMap<Block, Option<[Block; 3]>>,
    /// Each `coro.end`, and whether a part can reach it before it frees the frame.
    ends: Vec<(Inst, bool)>,
    frees: Vec<Inst>,
    landings: Vec<(Block, Inst)>,
    final_by_null: bool,
    transfers: &'a [Inst],
}

impl<'a> Splitter<'a> {
    /// All of a part but what it does about the frame's memory.
    fn copy(&self, module: &Module, source: &'a Body, role: Role) -> Result<Part<'a>, Error> {
        let (shape, pointer) = (self.shape, Value::Arg(0));
        let entry_name = if role == Role::Resume { "entry.resume" } else { "entry.destroy" };
        let mut part = Part::new(module, self.functions[role as usize], source, shape, entry_name);
        part.body.set_unique_name(pointer, source.name(shape.begin()));
        part.substitute(shape.begin(), pointer);
        let result = usize::from(role != Role::Resume);
        shape.suspends.iter().for_each(|suspend| {
            part.substitute(suspend.inst, module.int(Type::I8, result as i128))
        });

        let only_when_done = module
            .function_has(shape.function, AttrKind::CoroOnlyDestroyWhenComplete)
            && shape.suspends.iter().any(|s| s.is_final);
        let is_entered = |&number: &usize| match role {
            Role::Resume => !shape.suspends[number].is_final,
            _ => shape.suspends[number].is_final || !only_when_done,
        };
        let entered: Vec<usize> = (0..shape.suspends.len()).filter(is_entered).collect();
        let starts: Vec<Block> = entered.iter().map(|&number| self.landings[number].0).collect();
        part.copy(module, self.frame, &starts, |from, to| {
            self.exits[from].is_none_or(|exits| to == exits[0] || to == exits[1 + result])
        })?;
        self.dispatch(module, &mut part, &entered);
        part.copy_records(module, self.frame);

        self.lower_exits(module, source, &mut part);
        let results: Vec<Inst> =
            self.landings.iter().filter_map(|landing| part.copy_of(landing.1)).collect();
        settle_results(module, &mut part.body, &results);
        if self.frame.packing == Packing::None {
            debug::keep_frame_pointer(module, &mut part.body, pointer);
        }
        Ok(part)
    }

    fn define(&self, module: &mut Module, source: &Body, mut part: Part<'_>, role: Role) {
        self.lower_frees(module, source, &mut part, role);
        part.finish(module, self.frame);
    }

    /// Ends the entry block with the jump to the suspend that the frame names.
    fn dispatch(&self, module: &Module, part: &mut Part<'_>, entered: &[usize]) {
        let mut targets: Vec<(usize, Block)> =
            entered.iter().map(|&number| (number, part.block(self.landings[number].0))).collect();
        let (entry, first) = (part.entry, part.body.next_block(part.entry));
        let mut block = part.body.add_block("resume.entry", first);
        part.body.append_branch(entry, block);
        if self.final_by_null
            && targets.len() > 1
            && let Some((_, at_final)) = targets.pop_if(|last| self.shape.suspends[last.0].is_final)
        {
            let others = part.body.add_block("Switch", first);
            let mut cursor = part.cursor(module, block);
            let resume =
                load_field(&mut cursor, self.frame, Value::Arg(0), Field::Resume, "ResumeFn")
                    .expect("every frame has it");
            let is_done = cursor.icmp(IntPredicate::Eq, resume, module.zero(Type::PTR), "");
            cursor.branch_if(is_done, at_final, others);
            block = others;
        }
        let mut cursor = part.cursor(module, block);
        match targets[..] {
            [] => drop(cursor.unreachable()),
            [(_, only)] => drop(cursor.branch(only)),
            _ => {
                let index =
                    load_field(&mut cursor, self.frame, Value::Arg(0), Field::Index, "index")
                        .expect("there is a choice");
                let (ty, nowhere) =
                    (cursor.type_of(index), cursor.body.add_block("unreachable", None));
                let cases = targets.iter().flat_map(|&(number, target)| {
                    [module.int(ty, number as i128).into(), target.into()]
                });
                cursor.emit(
                    Op::Switch,
                    Type::VOID,
                    &[index.into(), nowhere.into()]
                        .into_iter()
                        .chain(cases)
                        .collect::<Vec<Value>>(),
                    "",
                );
                part.cursor(module, nowhere).unreachable();
            }
        }
    }

    fn lower_frees(&self, module: &Module, source: &Body, part: &mut Part<'_>, role: Role) {
        let may_be_elided =
            !users_of(module, source, self.shape.id, Intrinsic::CoroAlloc).is_empty();
        let null = Value::from(module.zero(Type::PTR));
        for free in self.frees.iter().filter_map(|&free| part.copy_of(free)).collect::<Vec<_>>() {
            let memory = part.body.call_args(free)[1];
            let answer = match role {
                Role::Cleanup => null,
                // There is one `.resume` for frames on the heap and frames that a caller owns.
                Role::Resume if may_be_elided => {
                    let mut cursor = Cursor::new(module, &mut part.body, Place::Before(free));
                    let destroy = load_field(
                        &mut cursor,
                        self.frame,
                        Value::Arg(0),
                        Field::Destroy,
                        "destroy",
                    )
                    .expect("every frame has it");
                    let is_elided = cursor.icmp(
                        IntPredicate::Eq,
                        destroy,
                        module.address_of(self.functions[2]),
                        "elided",
                    );
                    cursor.select(is_elided.into(), null, memory, "").into()
                }
                _ => memory,
            };
            part.body.replace(free, answer);
        }
    }

    /// Lowers the ways out of a part: ends, transfers to other coroutines, and stray returns.
    fn lower_exits(&self, module: &Module, source: &Body, part: &mut Part<'_>) {
        let last = self.shape.suspends.len() - 1;
        for block in part.body.blocks().collect::<Vec<_>>() {
            let ret = part.body.terminator(block);
            if part.body.op(ret) == Op::Ret {
                part.body.set_operands(ret, &[]);
            }
        }
        for &(original, has_frame) in &self.ends {
            let Some(end) = part.copy_of(original) else { continue };
            if !is_unwind_end(module, source, original) {
                part.cut_at(module, end).ret(None);
                continue;
            }
            if has_frame {
                let mut cursor = Cursor::new(module, &mut part.body, Place::Before(end));
                record_state(
                    &mut cursor,
                    self.frame,
                    Value::Arg(0),
                    self.shape.suspends[last].is_final.then_some(last),
                    true,
                );
            }
            lower_unwind_end(module, &mut part.body, end);
        }
        let features = module
            .string_attr(
                module.function_attributes(self.shape.function).function,
                "target-features",
            )
            .unwrap_or_default();
        let has_tail_calls = !module.triple().starts_with("wasm")
            || features.split(|&byte| byte == b',').any(|feature| feature == b"+tail-call");
        for transfer in
            self.transfers.iter().filter_map(|&transfer| part.copy_of(transfer)).collect::<Vec<_>>()
        {
            part.body.edit_call(transfer, |call| call.tail = has_tail_calls.then_some(Tail::Must));
            let next = part.body.next(transfer).expect("a call is not a terminator");
            part.cut_at(module, next).ret(None);
        }
    }

    fn finish_ramp(&self, module: &mut Module, body: &mut Body) {
        let (shape, begin) = (self.shape, self.shape.begin());
        let [resume, destroy, cleanup] = self.functions.map(|function| module.address_of(function));
        let ty = module.array_type(module.const_type(resume), 3);
        let mut table = GlobalData::new(
            ty,
            GlobalKind::Variable(Variable::constant(
                module.aggregate(ty, &[resume, destroy, cleanup]),
            )),
        );
        table.linkage = Linkage::Private;
        let table =
            module.add_global([module.global_name(shape.function), b".resumers"].concat(), table);
        body.set_operand(shape.id, 4, module.address_of(table));
        self.frame.finish_ramp(module, body);

        let allocs = users_of(module, body, shape.id, Intrinsic::CoroAlloc);
        let dominators = (!allocs.is_empty()).then(|| corolit_ir::Dominators::new(body));
        let earlier = allocs
            .iter()
            .copied()
            .find(|&alloc| dominators.as_ref().is_some_and(|d| d.precedes(body, alloc, begin)));
        let on_heap = earlier.or_else(|| {
            let again = body.duplicate(*allocs.first()?);
            body.place(again, Place::Before(begin));
            Some(again)
        });
        let mut cursor = Cursor::new(module, body, Place::After(begin));
        store_field(&mut cursor, self.frame, begin.into(), Field::Resume, "resume.addr", |_| {
            resume.into()
        });
        let destroy = on_heap.map_or(destroy.into(), |on_heap| {
            cursor.select(on_heap.into(), destroy.into(), cleanup.into(), "").into()
        });
        store_field(&mut cursor, self.frame, begin.into(), Field::Destroy, "destroy.addr", |_| {
            destroy
        });
        body.edit_call(begin, |call| {
            let known = [AttrKind::NoAlias, AttrKind::NonNull].map(Attr::Flag);
            call.attrs = module.edit_attributes(call.attrs, |attributes| {
                attributes.result = module.with_attrs(attributes.result, known)
            });
        });
        body.remove_unreachable_blocks(module);
        settle_results(
            module,
            body,
            &self.landings.iter().map(|landing| landing.1).collect::<Vec<_>>(),
        );
    }
}

/// Replaces the results of suspends that have only one way in.
fn settle_results(module: &Module, body: &mut Body, results: &[Inst]) {
    for &result in results {
        if let (true, &[only, _]) = (body.contains(result), body.operands(result)) {
            body.replace(result, only);
        }
    }
    crate::coro::edit::fold_branches(module, body);
}
