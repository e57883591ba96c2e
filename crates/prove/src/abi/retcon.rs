//! The returned-continuation ABIs. Each suspend returns the function that goes on from it. The
//! frame is in the caller's buffer, or is allocated if it does not fit.

use corolit_ir::{Inst, Intrinsic, Op, Type, Value};

use super::{Kind, unsupported};
use crate::execute::{Effect, Step};
use crate::function::Side;
use crate::memory::{Address, Object};
use crate::obstacle::{Result, stuck};
use crate::prover::Prover;
use crate::state::{Activation, AllocationStatus, FrameStatus, State};
use crate::term::{Operator, Term};
use crate::walk::Path;

/// The arguments of `llvm.coro.id.retcon`.
pub(super) const BUFFER: usize = 2;
const PROTOTYPE: usize = 3;
pub(super) const ALLOCATOR: usize = 4;
pub(super) const DEALLOCATOR: usize = 5;

impl<'m> Prover<'m> {
    pub(super) fn retcon_intrinsic(
        &mut self,
        path: &mut Path<'m>,
        intrinsic: Intrinsic,
        args: &[Term],
        is_once: bool,
    ) -> Result<Step> {
        use Intrinsic::*;
        let (state, body) = (&mut path.state, self.source.body);
        let at = state.source.at;
        Ok(match intrinsic {
            CoroIdRetcon | CoroIdRetconOnce if let Some(&buffer) = args.get(BUFFER) => {
                self.adopt_as_frame(state, buffer);
                Step::DONE
            }
            CoroBegin | CoroFrame => self.opaque_handle(at),
            CoroEndResults => Step::DONE,
            CoroSuspendRetcon => {
                path.suspension = Some(self.suspension(&state.source, at));
                let values = args.iter().copied().zip(body.call_args(at).iter().copied().map(Some));
                self.yielding(Term::UNDEFINED, values.collect())
            }
            CoroEnd => {
                self.start_freeing(state);
                state.phase.frame = FrameStatus::Freeing;
                let is_in_part = state.phase.activation != Activation::Ramp;
                if self.source.has_flag(at, 1) {
                    Step::Gives(self.terms.bool(is_in_part))
                } else if is_once && is_in_part {
                    self.returning_results(state, at)
                } else {
                    let null = self.null();
                    self.yielding(null, Vec::new())
                }
            }
            _ => return unsupported(),
        })
    }

    /// The return of a continuation and some values. Any other members are undefined.
    fn yielding(&mut self, continuation: Term, mut values: Vec<(Term, Option<Value>)>) -> Step {
        let module = self.source.module;
        let ty = module.signature(module[self.source.global].ty).result;
        values.insert(0, (continuation, None));
        values.resize(module.fields(ty).map_or(1, <[Type]>::len), (Term::UNDEFINED, None));
        Effect::returning(values).into()
    }

    fn returning_results(&mut self, state: &State, end: Inst) -> Step {
        let (module, body) = (self.source.module, self.source.body);
        let results = body.call_args(end).get(2).and_then(|token| token.as_inst());
        let results = results.map_or(&[][..], |results| body.call_args(results));
        let mut terms: Vec<Term> =
            results.iter().map(|&it| self.value(state, Side::Source, it)).collect();
        if let &[only] = results {
            terms = self.members(Side::Source, terms[0], body.type_of(module, only));
        }
        Effect::returning(terms.into_iter().map(|term| (term, None))).into()
    }

    /// The fields of a struct, or else the value itself.
    pub(super) fn members(&mut self, side: Side, value: Term, ty: Type) -> Vec<Term> {
        let Some(fields) = self.vocabulary.module(side).fields(ty) else { return vec![value] };
        (0..fields.len() as u32)
            .map(|index| self.terms.apply(Operator::Extract(index), &[value]))
            .collect()
    }

    pub(super) fn id_argument(&mut self, index: usize) -> Option<Term> {
        let value = self.source.body.call_args(self.abi.id?).get(index)?;
        Some(self.constant(Side::Source, value.as_const()?))
    }

    /// A call by which the result allocates its frame or frees it. The source has no such call.
    pub fn manage_allocation(
        &mut self,
        state: &mut State,
        callee: Term,
        args: &[Term],
    ) -> Option<Step> {
        let (Kind::Retcon { .. }, &[arg]) = (self.abi.kind, args) else { return None };
        match state.phase.allocation {
            AllocationStatus::Absent
                if self.id_argument(ALLOCATOR) == Some(callee) && self.is_kept_in_buffer(state) =>
            {
                let size = u64::try_from(self.terms.as_int(arg)?).ok()?;
                state.phase.allocation = AllocationStatus::Live { size };
                Some(Step::Gives(self.terms.object(Object::Allocation)))
            }
            AllocationStatus::Live { .. }
                if self.id_argument(DEALLOCATOR) == Some(callee)
                    && self.terms.as_address(arg) == Some(Address::of(Object::Allocation))
                    && state.phase.frame != FrameStatus::Live =>
            {
                state.phase.allocation = AllocationStatus::Released;
                Some(Step::DONE)
            }
            _ => None,
        }
    }

    pub(super) fn is_kept_in_buffer(&mut self, state: &State) -> bool {
        let (body, call) = (state.result.function.body, state.result.at);
        body.users(call).filter(|&user| matches!(body.op(user), Op::Store(_))).any(|store| {
            let place = self.value(state, Side::Result, body.operand(store, 1));
            self.terms.as_address(place) == Some(Address::of(Object::Frame))
        })
    }

    pub(super) fn check_allocation_is_freed(&self, state: &State) -> Result {
        let has_ended = state.phase.frame != FrameStatus::Live;
        if has_ended && matches!(state.phase.allocation, AllocationStatus::Live { .. }) {
            return stuck("the result does not free its frame");
        }
        Ok(())
    }

    pub(super) fn enter_retcon(
        &mut self,
        parked: &State<'m>,
        continuation: Term,
    ) -> Result<Path<'m>> {
        let part = self.part_at(continuation)?;
        let prototype = self
            .id_argument(PROTOTYPE)
            .and_then(|it| self.globals.get(&(Side::Source, it)).copied());
        let prototype =
            prototype.map(|it| self.vocabulary.type_name(Side::Source, self.source.module[it].ty));
        if prototype != Some(self.vocabulary.type_name(Side::Result, part.module[part.global].ty)) {
            return stuck("a continuation does not have the type of its prototype");
        }
        self.check_frame_parameter(&part)?;
        let received: Vec<Term> = part.body.args().skip(1).map(|_| self.terms.symbol()).collect();
        let args = [&[self.terms.object(Object::Frame)], &received[..]].concat();
        let is_struct =
            self.source.module.fields(self.source.body.result_type(parked.source.at)).is_some();
        let answer = match received[..] {
            [only] if !is_struct => only,
            _ => self.aggregate(&received),
        };
        let mut path = self.enter(parked, continuation, &args)?;
        self.finish(&mut path, Side::Source, answer);
        Ok(path)
    }

    /// A struct, built up in the way that a lowering would build it.
    pub(super) fn aggregate(&mut self, members: &[Term]) -> Term {
        let insert =
            |whole, (&member, index)| self.terms.apply(Operator::Insert(index), &[whole, member]);
        members.iter().zip(0..).fold(Term::UNDEFINED, insert)
    }
}
