//! Plain functions, for the passes that inline and that infer attributes.

use super::memory::COPY;
use super::{Function, Helper};

impl Function<'_> {
    pub(super) fn helper(mut self, own: Helper) -> (String, String) {
        if own.takes_copy {
            self.adopt("%p");
        } else {
            self.local();
            self.scope.pointers.push("%p".to_owned());
        }
        self.section();
        if self.may_have_lent() {
            let lent = if !own.takes_copy && self.choices.one_in(2) { "%p" } else { "null" };
            emit!(self, "call void @keep(ptr {lent})");
        }
        if own.throws {
            self.add("call i32 @may_throw()");
        }
        emit!(self, "store i32 {}, ptr %p", self.number());
        emit!(self, "ret i32 {}", self.number());

        let linkage = self.choices.pick(&["", "internal ", "linkonce_odr ", "weak "]);
        let inlining = self.choices.pick(&["", "", " noinline", " alwaysinline"]);
        let pointer = if own.takes_copy { COPY } else { "ptr" };
        let rest = format!("({pointer} %p, i32 %a, i32 %b){inlining}");
        self.finish(&format!("{linkage}i32"), &format!("@helper{}", own.index), &rest)
    }

    /// Calls something that does not throw.
    pub(super) fn call_helper(&mut self) {
        let call = self.some_call(false).unwrap_or_else(|| "i32 @number()".to_owned());
        let result = define!(self, "call {call}");
        self.remember(result);
    }

    /// The callee and the arguments of a call that gives an `i32`, and may throw.
    pub(super) fn throwing_call(&mut self) -> String {
        let call = match self.choices.below(8) {
            0..=2 => None,
            3..=6 => self.some_call(true),
            _ => Some(format!("i32 @fail_or_throw(ptr swifterror {})", self.error_slot())),
        };
        call.unwrap_or_else(|| "i32 @may_throw()".to_owned())
    }

    fn some_call(&mut self, may_throw: bool) -> Option<String> {
        let mut helpers = self.program.helpers.clone();
        helpers.retain(|helper| may_throw || !helper.throws);
        let helper = (!helpers.is_empty()).then(|| self.choices.pick(&helpers))?;
        if !helper.takes_copy {
            self.prepare_hand_over();
        }
        let (ty, pointer) =
            if helper.takes_copy { (COPY, self.whole_local()) } else { ("ptr", self.pointer()) };
        let (a, b) = (self.number(), self.number());
        Some(format!("i32 @helper{}({ty} {pointer}, i32 {a}, i32 {b})", helper.index))
    }
}
