//! Has the prover follow each split, and tests the prover itself with faults that are planted in a
//! result. It may prove one that does no harm, but never one that the interpreter shows to differ.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use corolit_interp::verify::{Baseline, Splits};
use corolit_ir::{
    Align, Body, Dominators, Global, Inst, Module, Op, Place, ReadOptions, Use, Value,
};
use corolit_passes::{Context, Observer, Pipeline, Registry};
use corolit_prove::{Definition, prove};

use super::choices::Choices;

struct Proving(Arc<Splits>);

impl Observer for Proving {
    fn before(&self, module: &Module, functions: &[Global]) {
        self.0.before(module, functions);
    }

    fn after(&self, module: &Module) {
        self.0.after(module);
    }
}

/// The passes, with each split shown to `splits`.
pub fn registry(splits: Arc<Splits>) -> Registry {
    let mut registry = Registry::default();
    registry.observe("coro-split", Arc::new(Proving(splits)));
    registry
}

/// How the proofs of a run have gone.
#[derive(Default)]
pub struct Tally(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    proved: u64,
    /// How often each obstacle came up, and the first seed that met it.
    stopped: BTreeMap<String, (u64, u64)>,
    planted: u64,
    harmless: u64,
}

impl Tally {
    fn counts(&self) -> std::sync::MutexGuard<'_, Counts> {
        self.0.lock().expect("no thread panicked")
    }

    pub fn add(&self, seed: u64, obstacle: Option<&str>) {
        match obstacle {
            Some(reason) => {
                self.counts().stopped.entry(reason.to_owned()).or_insert((0, seed)).0 += 1
            }
            None => self.counts().proved += 1,
        }
    }

    /// Prints the counts, and returns the percentage of the splits that were proved.
    pub fn report(&self) -> u64 {
        let Counts { proved, stopped, planted, harmless } = &*self.counts();
        for (reason, (count, seed)) in stopped {
            println!("{count} not proved, such as seed {seed}: {reason}");
        }
        let all = proved + stopped.values().map(|(count, _)| count).sum::<u64>();
        println!("{proved} of {all} splits proved");
        println!("{planted} faults planted, of which {harmless} were proved and did no harm");
        (100 * proved).checked_div(all).unwrap_or(100)
    }
}

/// A faulty result that is proved, and how it differs.
pub struct FalseProof {
    pub result: String,
    pub story: String,
}

/// Splits a program with `passes`, and plants faults in the coroutines that are then proved.
pub fn plant_faults(
    program: &str,
    passes: &str,
    faults: usize,
    choices: &mut Choices,
    tally: &Tally,
) -> Option<FalseProof> {
    let read = || Module::read(program.as_bytes(), &ReadOptions::default()).ok();
    let (source, mut result) = (read()?, read()?);
    let baseline = Baseline::of(&source).ok()?;
    Pipeline::parse(passes).ok()?.run(&mut result, &mut Context::default()).ok()?;
    let is_proved = |coroutine: Global, result: &Module| {
        let ramp = result
            .find_global(source.global_name(coroutine))
            .and_then(|it| Definition::of(result, it));
        Definition::of(&source, coroutine)
            .zip(ramp)
            .is_some_and(|(before, after)| prove(before, after).is_ok())
    };
    let mut coroutines: Vec<Global> =
        source.functions().filter(|&it| source.is_presplit_coroutine(it)).collect();
    coroutines.retain(|&coroutine| is_proved(coroutine, &result));
    for _ in 0..if coroutines.is_empty() { 0 } else { faults } {
        let coroutine = choices.pick(&coroutines);
        let function = choices.pick(&ramp_and_parts(&result, source.global_name(coroutine)));
        let original = result.body(function)?.clone();
        let is_planted = result.edit_body(function, |module, body| {
            plant(module, body, choices).is_some() && module.verify_body(function, body).is_ok()
        });
        if is_planted {
            tally.counts().planted += 1;
            if is_proved(coroutine, &result) {
                match baseline.compare(&result) {
                    Ok(()) => tally.counts().harmless += 1,
                    Err(story) => return Some(FalseProof { result: result.to_string(), story }),
                }
            }
        }
        result.set_body(function, original);
    }
    None
}

/// A variant that takes its frame from the caller is a copy of the ramp, which no proof covers.
fn ramp_and_parts(module: &Module, coroutine: &[u8]) -> Vec<Global> {
    let belongs = |function| match module.global_name(function).strip_prefix(coroutine) {
        Some([] | b".destroy" | b".cleanup") => true,
        Some(suffix) => suffix.starts_with(b".resume"),
        None => false,
    };
    module.bodies().map(|(function, _)| function).filter(|&it| belongs(it)).collect()
}

/// Makes one small change of a kind that a lowering could make by mistake.
fn plant(module: &Module, body: &mut Body, choices: &mut Choices) -> Option<()> {
    let dominators = Dominators::new(body);
    let insts: Vec<Inst> =
        body.all_insts().filter(|&it| dominators.is_reachable(body.block_of(it))).collect();
    let mut any = |wanted: &dyn Fn(Op) -> bool| {
        let fitting: Vec<Inst> = insts.iter().copied().filter(|&it| wanted(body.op(it))).collect();
        (!fitting.is_empty()).then(|| fitting[choices.below(256) * fitting.len() / 256])
    };
    let touches_memory = |op| matches!(op, Op::Load(_) | Op::Store(_) | Op::Call(_));
    let (store, access) = (any(&|op| matches!(op, Op::Store(_))), any(&touches_memory));
    let user = any(&|op| {
        touches_memory(op)
            || matches!(
                op,
                Op::Gep(_)
                    | Op::Phi
                    | Op::Br
                    | Op::Ret
                    | Op::Select
                    | Op::ICmp(_)
                    | Op::Binary(_)
                    | Op::Cast(_)
            )
    });
    let other = any(&|op| !op.is_terminator());
    let branch = any(&|op| matches!(op, Op::Br | Op::Switch | Op::Invoke(_)));
    match choices.below(10) {
        0 => body.erase(store?),
        1 => {
            let access = access.filter(|&it| !body.is_used(it))?;
            body.erase(access);
        }
        2 => {
            let (access, mut anchor) = (access?, body.next(access?)?);
            for _ in 0..choices.below(4) {
                anchor = body.next(anchor).unwrap_or(anchor);
            }
            body.place(access, Place::Before(body.next(anchor)?));
        }
        3 => {
            let earlier = std::iter::successors(body.previous(access?), |&it| body.previous(it));
            let anchor = earlier.take(1 + choices.below(8)).last()?;
            body.place(access?, Place::Before(anchor));
        }
        4 => {
            let (copy, anchor) = (body.duplicate(store?), other?);
            body.place(copy, Place::After(anchor));
        }
        5 => {
            let mut op = body.op(access?);
            let (Op::Load(it) | Op::Store(it)) = &mut op else { return None };
            it.align = Align::new(it.align.bytes() << (1 + choices.below(3)))?;
            body.set_op(access?, op);
        }
        6 => {
            let index = choices.below(body.operands(branch?).len());
            body.operand(branch?, index).as_block()?;
            body.set_operand(branch?, index, body.block_of(other?));
        }
        _ => {
            let user = user.filter(|&it| !body.operands(it).is_empty())?;
            let index = choices.below(body.operands(user).len());
            let old = body.operand(user, index);
            let ty = body.type_of(module, old);
            let is_like = |&it: &Inst| {
                body.result_type(it) == ty
                    && Value::Inst(it) != old
                    && dominators.is_available(body, it.into(), Use { user, index })
            };
            let new: Value = match module.as_signed(old) {
                Some(number) => module.int(ty, number + choices.pick(&[-8, -1, 1, 8])).into(),
                None => {
                    insts.iter().copied().skip_while(|&it| Some(it) != other).find(is_like)?.into()
                }
            };
            body.set_operand(user, index, new);
        }
    }
    Some(())
}
