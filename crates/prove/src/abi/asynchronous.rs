//! The async ABI. The frame is the tail of a context that the caller has allocated.
//!
//! A suspend names two helpers: one that it ends by calling, and one that gets the coroutine's own
//! context back when it is continued. A lowering inlines both, so the source steps into them.

use corolit_ir::{GlobalKind, Inst, Intrinsic, Module, Op};

use super::{Suspension, unsupported};
use crate::execute::{Effect, Step};
use crate::function::{Function, Register, Side};
use crate::obstacle::{Result, stuck};
use crate::prover::Prover;
use crate::state::{Handover, Stage, State};
use crate::term::{Choice, Node, Term};
use crate::walk::Path;

/// What follows the return of a helper.
#[derive(Clone)]
pub enum Return {
    /// The activation ends.
    Leave,
    /// The helper has given the context, and the suspend gives this answer.
    Continue { suspension: Suspension, answer: Term },
}

/// The size that callers give the context, as the result's descriptor tells them.
pub fn context_size(source: &Function, id: Inst, result: &Module) -> Option<u64> {
    let descriptor = source.module.as_global(*source.body.call_args(id).get(3)?)?;
    let descriptor = result.find_global(source.module.global_name(descriptor))?;
    let GlobalKind::Variable(variable) = &result[descriptor].kind else { return None };
    result.as_u64(result.const_element(variable.initializer?, 1)?)
}

impl<'m> Prover<'m> {
    pub(super) fn async_intrinsic(
        &mut self,
        path: &mut Path<'m>,
        intrinsic: Intrinsic,
        args: &[Term],
    ) -> Result<Step> {
        use Intrinsic::*;
        let at = path.state.source.at;
        match (intrinsic, args) {
            (CoroIdAsync, _) if let Some(context) = self.given_memory() => {
                self.adopt_as_frame(&mut path.state, context);
                path.state.phase.is_exposed = true;
                Ok(Step::DONE)
            }
            (CoroBegin | CoroFrame, _) => Ok(self.opaque_handle(at)),
            // Without a suspend that it continues, it may be anything.
            (CoroAsyncResume, _)
                if !self
                    .source
                    .body
                    .users(at)
                    .any(|it| self.source.intrinsic(it) == Some(CoroSuspendAsync)) =>
            {
                Ok(Step::DONE)
            }
            (CoroAsyncResume, _) => {
                Ok(Step::Gives(self.terms.leaf(Node::Choice(Choice::Continuation(at)))))
            }
            (CoroSuspendAsync, &[_, _, _, helper, ref args @ ..]) => {
                path.suspension = Some(self.suspension(&path.state.source, at));
                path.state.phase.handover = Handover::Saved(at);
                self.recall_early(&mut path.state);
                self.call_helper(path, helper, args, Return::Leave).map(|()| Step::Moved)
            }
            (CoroEnd | CoroEndAsync, _) if self.source.has_flag(at, 1) => {
                Ok(Step::Gives(self.terms.bool(false)))
            }
            (CoroEndAsync, &[_, _, helper, ref args @ ..]) => {
                self.call_helper(path, helper, args, Return::Leave).map(|()| Step::Moved)
            }
            (CoroEnd | CoroEndAsync, _) => Ok(Effect::returning([]).into()),
            _ => unsupported(),
        }
    }

    fn call_helper(
        &mut self,
        path: &mut Path<'m>,
        helper: Term,
        args: &[Term],
        then: Return,
    ) -> Result {
        let is_simple = |function: &Function| {
            let body = function.body;
            body.blocks()
                .all(|from| body.successors(from).all(|to| function.rank[from] < function.rank[to]))
                && body.args().len() == args.len()
                && body.all_insts().all(|inst| !matches!(body.op(inst), Op::Alloca(..)))
                && (0..args.len() as u32)
                    .all(|index| function.local(Register::Argument(index)).is_none())
        };
        let Some(helper) = self.function_at(Side::Source, helper).filter(|it| is_simple(it)) else {
            return stuck(
                "a helper that is only declared, or has a loop or a local, is not supported",
            );
        };
        let source = &mut path.state.source;
        source.values = (0..).map(Register::Argument).zip(args.iter().copied()).collect();
        (source.at, source.stage) = (helper.body.first_non_phi(helper.body.entry()), Stage::Start);
        (source.helper, path.on_return) = (Some(helper), Some(then));
        Ok(())
    }

    pub(super) fn return_from_helper(
        &mut self,
        path: &mut Path<'m>,
        returned: Option<Term>,
    ) -> Step {
        let Some(Return::Continue { suspension, answer }) = path.on_return.clone() else {
            return Effect::returning([]).into();
        };
        let source = &mut path.state.source;
        (source.at, source.values, source.helper) = (suspension.at, suspension.values, None);
        source.values.insert(Register::Inst(suspension.at), answer);
        path.on_return = None;
        // That the helper finds the right context is the source's own promise.
        if let Some(context) = returned.filter(|&it| it != Term::UNDEFINED) {
            self.adopt_as_frame(&mut path.state, context);
        }
        Step::Gives(path.state.source.values[&Register::Inst(suspension.at)])
    }

    pub(super) fn enter_async(&mut self, parked: &State<'m>) -> Result<Path<'m>> {
        let &[index, continuation, projection, ..] = &self.arguments(parked, Side::Source)[..]
        else {
            return unsupported();
        };
        let part = match self.terms.node(continuation) {
            Node::Choice(choice) => self.guesses.choices.get(choice).copied(),
            _ => None,
        };
        let part = part.unwrap_or(Term::UNDEFINED);
        let args: Vec<Term> =
            self.part_at(part)?.body.args().map(|_| self.terms.symbol()).collect();
        // The upper bits say which argument is `swiftself`.
        let index = self.terms.as_int(index).unwrap_or(0) as u8;
        let Some(&context) = args.get(usize::from(index)) else {
            return stuck("a continuation has no parameter for the context");
        };
        let mut path = self.enter(parked, part, &args)?;
        let suspension = Suspension { at: parked.source.at, values: parked.source.values.clone() };
        let then = Return::Continue { suspension, answer: self.aggregate(&args) };
        self.call_helper(&mut path, projection, &[context], then)?;
        Ok(path)
    }
}
