//! The contract on addresses that a callee keeps.
//!
//! A local moves when it goes into the frame and when it leaves it, and no lowering can tell a
//! callee so. An address that a callee got before `llvm.coro.begin` is dead from the first save
//! on, and once the local is handed out again or its address is stored. Any that a callee got
//! is dead after `llvm.coro.free`. So callees get *loans*, which are revoked at those points.

use corolit_ir::AttrKind;

use crate::arithmetic::Typed;
use crate::machine::Machine;
use crate::memory::Kind;
use crate::stop::Result;
use crate::value::{Origin, Val, Word};

#[derive(Clone, Copy)]
pub struct Loan {
    local: Origin,
    loan: Origin,
    is_early: bool,
}

impl Machine<'_> {
    fn loans(&mut self) -> &mut Vec<Loan> {
        match self.top().part {
            Some(part) => &mut self.coroutines[part.coroutine].loans,
            None => &mut self.top().loans,
        }
    }

    /// The arguments of the running call with loans in place of a coroutine's own locals, if it
    /// has any whose loan may be revoked.
    pub(in crate::machine) fn lend_locals(&mut self, args: &[Typed]) -> Result<Option<Vec<Typed>>> {
        let (code, body, call) = (self.top().code, self.top().body, self.top().at);
        let is_early = self.top().part.is_none();
        if !code.is_unsplit || !is_early && !code.runs_on_after_free && self.loans().is_empty() {
            return Ok(None);
        }
        let callee = body.direct_callee(self.module, call);
        if callee.is_some_and(|it| self.module.global_name(it).starts_with(b"llvm.")) {
            return Ok(None);
        }
        let mut args = args.to_vec();
        for (index, (value, _)) in args.iter_mut().enumerate() {
            let Some(word) = value.word().filter(|it| it.origin.is_object()) else { continue };
            let local = word.origin;
            if self.memory[local].kind != Kind::Stack(None) || !self.locals().contains(&local) {
                continue;
            }
            let has = |kind| body.arg_attr(self.module, call, index, kind).is_some();
            let is_only_read = has(AttrKind::ByVal) || has(AttrKind::ReadOnly);
            if !is_early && (!is_only_read || body.call_may_capture(self.module, call, index)) {
                self.revoke(|it| it.is_early && it.local == local);
            }
            if is_early || code.runs_on_after_free {
                *value = Val::Word(Word { origin: self.loan_of(local, is_early)?, ..word });
            }
        }
        Ok(Some(args))
    }

    fn loan_of(&mut self, local: Origin, is_early: bool) -> Result<Origin> {
        if let Some(known) =
            self.loans().iter().find(|it| it.local == local && it.is_early == is_early)
        {
            return Ok(known.loan);
        }
        let loan = self.memory.lend(local, self.site())?;
        self.loans().push(Loan { local, loan, is_early });
        Ok(loan)
    }

    /// A coroutine that has begun hands a local out again by storing its address.
    pub(in crate::machine) fn note_stored(&mut self, value: &Val) {
        if let Some(word) = value.word().filter(|_| self.has_early_loans()) {
            self.revoke(|it| it.is_early && it.local == word.origin);
        }
    }

    /// Whether the running function is a coroutine that has begun, and has loans from before that.
    pub(in crate::machine) fn has_early_loans(&self) -> bool {
        let ramp = self.stack.last().and_then(|top| top.part).filter(|part| part.turn == 0);
        ramp.is_some_and(|it| self.coroutines[it.coroutine].loans.iter().any(|it| it.is_early))
    }

    pub(super) fn revoke_early_loans(&mut self) {
        self.revoke(|it| it.is_early);
    }

    pub(super) fn revoke_all_loans(&mut self) {
        self.revoke(|_| true);
    }

    fn revoke(&mut self, is_due: impl Fn(&Loan) -> bool) {
        for Loan { loan, .. } in self.loans().extract_if(.., |it| is_due(it)).collect::<Vec<_>>() {
            self.release(loan);
        }
    }
}
