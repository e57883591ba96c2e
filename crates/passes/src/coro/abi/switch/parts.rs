//! Makes `.resume`, `.destroy` and `.cleanup`.

use corolit_ir::{
    AttrKind, Block, Body, Cursor, Error, Global, Inst, IntPredicate, Module, Op, Place, Tail,
    Type, Value,
};

use super::header::{Field, Header};
use super::landings::{Landings, settle_results};
use crate::coro::abi::lower_unwind_end;
use crate::coro::additions::NewFunction;
use crate::coro::clone::Part;
use crate::coro::debug;
use crate::coro::frame::{Frame, Packing};
use crate::coro::shape::{Shape, is_unwind_end};
use crate::coro::split::Form;

/// Parts are made side by side from this many instructions on.
const WORTH_A_THREAD: usize = 4096;

/// The frame's address in a part.
const POINTER: Value = Value::Arg(0);

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Resume,
    Destroy,
    /// Destroys a coroutine whose frame belongs to its caller.
    Cleanup,
}

pub(super) struct Splitter<'a> {
    pub module: &'a Module,
    pub source: &'a Body,
    pub shape: &'a Shape,
    pub frame: &'a Frame,
    /// By role. Where no `.cleanup` is needed, `.destroy` stands in for it.
    pub functions: [Global; 3],
    pub landings: &'a Landings,
    /// The unwinding ends that a part can reach before it frees the frame.
    pub ends_with_frame: Vec<Inst>,
    pub frees: Vec<Inst>,
    pub may_be_elided: bool,
    pub final_by_null: bool,
    pub transfers: &'a [Inst],
}

impl<'a> Splitter<'a> {
    pub fn make_parts(&self) -> Result<Vec<NewFunction>, Error> {
        let has_cleanup = self.functions[2] != self.functions[1];
        let make = |role| {
            let part = self.copy(role)?;
            let has_twin = role == Role::Destroy && has_cleanup;
            let twin = has_twin.then(|| part.twin(self.functions[2], "entry.cleanup"));
            Ok([Some(self.finish(part, role)), twin.map(|twin| self.finish(twin, Role::Cleanup))])
        };
        let roles = vec![Role::Resume, Role::Destroy];
        let made: Vec<Result<_, Error>> = match self.source.inst_capacity() >= WORTH_A_THREAD {
            true => self.module.map_each(roles, make),
            false => roles.into_iter().map(make).collect(),
        };
        let mut parts = Vec::with_capacity(2 + usize::from(has_cleanup));
        for pair in made {
            parts.extend(pair?.into_iter().flatten());
        }
        Ok(parts)
    }

    fn header(&self) -> Header<'a> {
        Header { frame: self.frame, pointer: POINTER }
    }

    /// All of a part but what it does about the frame's memory.
    fn copy(&self, role: Role) -> Result<Part<'a>, Error> {
        let Self { module, source, shape, frame, landings, .. } = *self;
        let way = usize::from(role != Role::Resume);
        let entry_name = ["entry.resume", "entry.destroy"][way];
        let mut part = Part::new(module, self.functions[way], source, shape, entry_name);
        part.body.set_unique_name(POINTER, source.name(shape.begin()));
        part.substitute(shape.begin(), POINTER);
        let result = module.int(Type::I8, way as i128);
        shape.suspends.iter().for_each(|suspend| part.substitute(suspend.inst, result));

        let only_when_done = shape.suspends.iter().any(|suspend| suspend.is_final)
            && module.function_has(shape.function, AttrKind::CoroOnlyDestroyWhenComplete);
        let is_entered = |&number: &usize| match role {
            Role::Resume => !shape.suspends[number].is_final,
            _ => shape.suspends[number].is_final || !only_when_done,
        };
        let entered: Vec<usize> = (0..shape.suspends.len()).filter(is_entered).collect();
        let starts: Vec<Block> = entered.iter().map(|&it| landings.starts[it][way]).collect();
        part.copy(module, frame, &starts, |from, to| landings.allow(source, way, from, to))?;
        let targets =
            entered.into_iter().zip(starts.iter().map(|&start| part.block(start))).collect();
        self.dispatch(&mut part, targets);
        part.copy_records(module, frame);

        self.lower_exits(&mut part);
        let results: Vec<Inst> =
            landings.results.iter().filter_map(|&it| part.copy_of(it)).collect();
        settle_results(module, &mut part.body, &results, frame.settings.form);
        if frame.settings.packing != Packing::Tight {
            debug::keep_frame_pointer(module, &mut part.body, POINTER);
        }
        Ok(part)
    }

    /// Ends the entry block with the jump to the target of the suspend that the frame names.
    fn dispatch(&self, part: &mut Part<'_>, mut targets: Vec<(usize, Block)>) {
        let (module, header) = (self.module, self.header());
        let (mut block, first) = (part.entry, part.body.next_block(part.entry));
        if self.frame.settings.form == Form::AsLlvm {
            block = part.body.add_block("resume.entry", first);
            part.body.append_branch(part.entry, block);
        }
        let is_choice = |targets: &[(usize, Block)]| targets.iter().any(|it| it.1 != targets[0].1);
        if self.final_by_null
            && is_choice(&targets)
            && let Some((_, at_final)) = targets.pop_if(|last| self.shape.suspends[last.0].is_final)
        {
            let others = part.body.add_block("Switch", first);
            let mut cursor = part.cursor(module, block);
            let resume = header.load(&mut cursor, Field::Resume, "ResumeFn.addr");
            let is_done = cursor.icmp(IntPredicate::Eq, resume, module.zero(Type::PTR), "");
            cursor.branch_if(is_done, at_final, others);
            block = others;
        }
        let mut cursor = part.cursor(module, block);
        match targets.first() {
            None => drop(cursor.unreachable()),
            Some(&(_, only)) if !is_choice(&targets) => drop(cursor.branch(only)),
            Some(_) => {
                let index = header.load(&mut cursor, Field::Index, "index.addr");
                let (ty, nowhere) =
                    (cursor.type_of(index), cursor.body.add_block("unreachable", None));
                let mut operands = vec![index.into(), nowhere.into()];
                for (number, target) in targets {
                    operands.extend::<[Value; 2]>([
                        module.int(ty, number as i128).into(),
                        target.into(),
                    ]);
                }
                cursor.emit(Op::Switch, Type::VOID, &operands, "");
                part.cursor(module, nowhere).unreachable();
            }
        }
    }

    /// Lowers the ways out of a part: ends, transfers to other coroutines, and stray returns.
    fn lower_exits(&self, part: &mut Part<'_>) {
        let Self { module, source, shape, .. } = *self;
        let mut next = Some(part.entry);
        while let Some(block) = next {
            let ret = part.body.terminator(block);
            if part.body.op(ret) == Op::Ret {
                part.body.set_operands(ret, &[]);
            }
            next = part.body.next_block(block);
        }
        for &original in &shape.ends {
            let Some(end) = part.copy_of(original) else { continue };
            if !is_unwind_end(module, source, original) {
                part.cut_at(module, end).ret(None);
                continue;
            }
            if self.ends_with_frame.contains(&original) {
                let mut cursor = Cursor::new(module, &mut part.body, Place::Before(end));
                self.header().record_exception(&mut cursor, shape);
            }
            lower_unwind_end(module, &mut part.body, end);
        }
        for &original in self.transfers {
            let Some(transfer) = part.copy_of(original) else { continue };
            let tail = has_tail_calls(module, shape.function).then_some(Tail::Must);
            part.body.edit_call(transfer, |call| call.tail = tail);
            let next = part.body.next(transfer).expect("a call is not a terminator");
            part.cut_at(module, next).ret(None);
        }
    }

    /// Says at each `coro.free` whether there is memory to free.
    fn finish(&self, mut part: Part<'_>, role: Role) -> NewFunction {
        let (module, null) = (self.module, Value::from(self.module.zero(Type::PTR)));
        for &original in &self.frees {
            let Some(free) = part.copy_of(original) else { continue };
            let memory = part.body.call_args(free)[1];
            let answer = match role {
                Role::Cleanup => null,
                // There is one `.resume` for frames on the heap and frames that a caller owns.
                Role::Resume if self.may_be_elided => {
                    let mut cursor = Cursor::new(module, &mut part.body, Place::Before(free));
                    let destroy = self.header().load(&mut cursor, Field::Destroy, "destroy.addr");
                    let cleanup = module.address_of(self.functions[2]);
                    let is_elided = cursor.icmp(IntPredicate::Eq, destroy, cleanup, "elided");
                    cursor.select(is_elided.into(), null, memory, "").into()
                }
                _ => memory,
            };
            part.body.replace(free, answer);
        }
        part.finish(module, self.frame, None)
    }
}

fn has_tail_calls(module: &Module, function: Global) -> bool {
    let attributes = module.function_attributes(function).function;
    let features = module.string_attr(attributes, "target-features").unwrap_or_default();
    !module.triple().starts_with("wasm")
        || features.split(|&byte| byte == b',').any(|feature| feature == b"+tail-call")
}
