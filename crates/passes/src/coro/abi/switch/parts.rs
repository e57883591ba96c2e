//! Makes `.resume`, `.destroy` and `.cleanup`. LLVM's counterpart is `coro::SwitchCloner`.

use corolit_ir::{
    Attr, AttrKind, Attributes, Block, Error, Global, Inst, IntPredicate, Intrinsic, Module, Op,
    Place, Tail, Type, Value,
};

use super::dispatch_weights;
use super::header::Header;
use super::resume_points::{ResumePoints, resolve_results};
use crate::coro::abi::additions::NewFunction;
use crate::coro::abi::part::{Part, PartSignature, Source, declare_part, inherited_attributes};
use crate::coro::frame::field::Contents;
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::coro::{debug, handle, llvm_compat};
use crate::intrinsics::{CoroEnd, CoroFree, Subfn, calls_of};
use crate::target::Target;

/// Parts are made side by side from this many instructions on.
const WORTH_A_THREAD: usize = 4096;

/// The frame's address in a part.
const FRAME: Value = Value::Arg(0);

#[derive(Clone, Copy)]
pub(super) struct PartFunctions {
    pub resume: Global,
    pub destroy: Global,
    /// It is `destroy` where the frame is always allocated.
    pub cleanup: Global,
}

impl PartFunctions {
    pub fn declare(module: &Module, shape: &Shape, frame: &Frame, may_be_elided: bool) -> Self {
        let mut attributes = Attributes::default();
        attributes.function = inherited_attributes(module, shape.function);
        // `coro-elide` reads the frame's size and alignment from these.
        let frame_pointer = [
            Attr::Flag(AttrKind::NoUndef),
            Attr::Flag(AttrKind::NonNull),
            Attr::Int(AttrKind::Align, frame.plan.align.bytes()),
            Attr::Int(AttrKind::Dereferenceable, frame.plan.size),
        ];
        attributes.set_param(0, module.attr_set(frame_pointer));
        let call = handle::subfn_call(module);
        let signature = PartSignature {
            ty: call.ty,
            convention: call.convention,
            attrs: module.attr_list(attributes),
        };
        let declare = |suffix| declare_part(module, shape.function, suffix, signature);
        let resume = declare(".resume");
        let destroy = declare(".destroy");
        let has_cleanup = may_be_elided || frame.options.mimics_llvm;
        Self { resume, destroy, cleanup: if has_cleanup { declare(".cleanup") } else { destroy } }
    }
}

/// What a part knows of the frame's memory.
#[derive(Clone, Copy)]
enum Memory {
    Allocated,
    /// It belongs to the coroutine's caller.
    Elided,
    /// Either. There is one `.resume` for both, and the frame's destroy function tells.
    Unknown,
}

/// One case of the dispatch.
#[derive(Clone, Copy)]
struct Case {
    suspend: usize,
    target: Block,
}

pub(super) struct PartMaker<'a> {
    pub source: &'a Source<'a>,
    pub functions: PartFunctions,
    pub points: &'a ResumePoints,
    pub ends_that_mark_done: &'a [Inst],
    pub transfers: &'a [Inst],
    /// The suspend from which nearly every resume goes on, if that is known.
    pub usual_suspend: Option<usize>,
    pub may_be_elided: bool,
}

impl<'a> PartMaker<'a> {
    pub fn make_parts(&self) -> Result<Vec<NewFunction>, Error> {
        let subfns = vec![Subfn::Resume, Subfn::Destroy];
        let made = if self.source.body.inst_capacity() >= WORTH_A_THREAD {
            self.source.module.map_each(subfns, |subfn| self.make(subfn))
        } else {
            subfns.into_iter().map(|subfn| self.make(subfn)).collect()
        };
        let mut parts = Vec::with_capacity(3);
        for functions in made {
            parts.extend(functions?.into_iter().flatten());
        }
        Ok(parts)
    }

    /// `.resume`, or else `.destroy` and `.cleanup`.
    fn make(&self, subfn: Subfn) -> Result<[Option<NewFunction>; 2], Error> {
        let PartFunctions { resume, destroy, cleanup } = self.functions;
        if subfn == Subfn::Resume {
            let memory = if self.may_be_elided { Memory::Unknown } else { Memory::Allocated };
            let part = self.copy(subfn, resume, "entry.resume")?;
            return Ok([Some(self.finish(part, memory)), None]);
        }
        let part = self.copy(subfn, destroy, "entry.destroy")?;
        let twin = (cleanup != destroy).then(|| part.twin(cleanup, "entry.cleanup"));
        Ok([
            Some(self.finish(part, Memory::Allocated)),
            twin.map(|it| self.finish(it, Memory::Elided)),
        ])
    }

    fn header(&self) -> Header<'a> {
        Header { frame: self.source.frame, pointer: FRAME }
    }

    /// All of a part but what it does about the frame's memory.
    fn copy(&self, subfn: Subfn, function: Global, entry_name: &str) -> Result<Part<'a>, Error> {
        let Source { module, body, shape, frame, .. } = *self.source;
        let mut part = Part::new(self.source, function, entry_name);
        part.body.set_unique_name(FRAME, body.name(shape.begin()));
        part.substitute(shape.begin(), FRAME);
        let result = module.int(Type::I8, subfn as i128);
        for suspend in &shape.suspends {
            part.substitute(suspend.inst, result);
        }

        let mut cases = self.cases(subfn);
        let starts: Vec<Block> = cases.iter().map(|case| case.target).collect();
        part.copy(&starts, |from, to| self.points.allow(body, subfn, from, to))?;
        for case in &mut cases {
            case.target = part.block(case.target);
        }
        self.dispatch(&mut part, subfn, cases);
        part.copy_records();

        self.lower_exits(&mut part);
        let results: Vec<Inst> =
            self.points.results.iter().filter_map(|&it| part.copy_of(it)).collect();
        resolve_results(module, &mut part.body, &results, frame.options);
        if frame.options.pins_variables {
            debug::keep_frame_pointer(module, &mut part.body, FRAME);
        } else {
            debug::follow_frame_pointer(module, &mut part.body, FRAME);
        }
        Ok(part)
    }

    /// The suspends at which a part can be called.
    fn cases(&self, subfn: Subfn) -> Vec<Case> {
        let Source { module, shape, .. } = *self.source;
        let is_destroyed_only_when_done = shape.has_final_suspend()
            && module.function_has(shape.function, AttrKind::CoroOnlyDestroyWhenComplete);
        let mut cases = Vec::new();
        for (number, suspend) in shape.suspends.iter().enumerate() {
            let is_possible = match subfn {
                Subfn::Resume => !suspend.is_final,
                Subfn::Destroy => suspend.is_final || !is_destroyed_only_when_done,
            };
            if is_possible {
                cases.push(Case {
                    suspend: number,
                    target: self.points.points[number].start(subfn),
                });
            }
        }
        cases
    }

    /// Ends the entry block with the jump to the target of the suspend that the frame names.
    fn dispatch(&self, part: &mut Part<'_>, subfn: Subfn, mut cases: Vec<Case>) {
        let Source { module, shape, frame, .. } = *self.source;
        let mut block = part.body.entry();
        let first_copied = part.body.next_block(block);
        if frame.options.mimics_llvm {
            block = llvm_compat::add_dispatch_block(&mut part.body);
        }
        let is_choice = |cases: &[Case]| cases.iter().any(|case| case.target != cases[0].target);
        if self.points.final_needs_no_index
            && is_choice(&cases)
            && let Some(at_final) = cases.pop_if(|last| shape.suspends[last.suspend].is_final)
        {
            let others = part.body.add_block("Switch", first_copied);
            let mut cursor = part.cursor(Place::End(block));
            let resume = self.header().load(&mut cursor, Contents::ResumeFunction, "ResumeFn.addr");
            let null = module.zero(cursor.type_of(resume));
            let is_done = cursor.icmp(IntPredicate::Eq, resume, null, "");
            cursor.branch_if(is_done, at_final.target, others);
            block = others;
        }

        let mut cursor = part.cursor(Place::End(block));
        if cases.is_empty() {
            cursor.unreachable();
        } else if !is_choice(&cases) {
            cursor.branch(cases[0].target);
        } else {
            let index = self.header().load(&mut cursor, Contents::Index, "index.addr");
            let nowhere = cursor.body.add_block("unreachable", None);
            let mut operands = vec![index.into(), nowhere.into()];
            for &Case { suspend, target } in &cases {
                operands.push(module.int(cursor.type_of(index), suspend as i128).into());
                operands.push(target.into());
            }
            let switch = cursor.emit(Op::Switch, Type::VOID, &operands, "");
            part.cursor(Place::End(nowhere)).unreachable();
            let usual = cases.iter().find(|case| Some(case.suspend) == self.usual_suspend);
            if let (Subfn::Resume, Some(usual)) = (subfn, usual) {
                dispatch_weights::weigh(module, &mut part.body, switch, usual.target);
            }
        }
    }

    /// Lowers the ways out of a part: stray returns, ends, and transfers to other coroutines.
    fn lower_exits(&self, part: &mut Part<'_>) {
        let Source { module, body, shape, .. } = *self.source;
        let mut next = Some(part.body.entry());
        while let Some(block) = next {
            let exit = part.body.terminator(block);
            if matches!(part.body.op(exit), Op::Ret) {
                part.body.set_operands(exit, &[]);
            }
            next = part.body.next_block(block);
        }
        for &original in &shape.ends {
            let Some(end) = part.copy_of(original.0) else { continue };
            if !original.is_unwind(module, body) {
                part.cut_at(end).ret(None);
                continue;
            }
            if self.ends_that_mark_done.contains(&original.0) {
                self.header().record_exception(&mut part.cursor(Place::Before(end)), shape);
            }
            part.lower_unwind_end(CoroEnd(end));
        }
        for &original in self.transfers {
            let Some(transfer) = part.copy_of(original) else { continue };
            let convention = handle::subfn_call(module).convention;
            if Target::of(module).has_guaranteed_tail_call(shape.function, convention) {
                part.body.edit_call(transfer, |call| call.tail = Some(Tail::Must));
            }
            let next = part.body.next(transfer).expect("a call is not a terminator");
            part.cut_at(next).ret(None);
        }
    }

    /// Says at each `coro.free` whether there is memory to free.
    fn finish(&self, mut part: Part<'_>, memory: Memory) -> NewFunction {
        let module = self.source.module;
        let null = Value::from(module.zero(Type::PTR));
        for &original in &self.source.shape.frees {
            let Some(free) = part.copy_of(original) else { continue };
            let frame = CoroFree(free).handle(&part.body);
            let to_free = match memory {
                Memory::Allocated => frame,
                Memory::Elided => null,
                Memory::Unknown => {
                    let mut cursor = part.cursor(Place::Before(free));
                    let destroy =
                        self.header().load(&mut cursor, Contents::DestroyFunction, "destroy.addr");
                    let cleanup = module.address_of(self.functions.cleanup);
                    let is_elided = cursor.icmp(IntPredicate::Eq, destroy, cleanup, "elided");
                    cursor.select(is_elided.into(), null, frame, "").into()
                }
            };
            part.body.replace(free, to_free);
        }
        if matches!(memory, Memory::Elided) {
            // It says that a frame can be elided, which this one has been.
            for dead in calls_of(module, &part.body, Intrinsic::CoroDead) {
                part.body.erase(dead);
            }
        }
        part.finish(None)
    }
}
