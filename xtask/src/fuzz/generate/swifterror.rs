//! `swifterror` slots, which may only be loaded, stored and passed on. An error is a number.

use super::Function;

impl Function<'_> {
    /// Some slot that has been initialised: a local, or the function's own parameter.
    pub(super) fn error_slot(&mut self) -> String {
        if self.scope.error_slots.is_empty() || self.choices.one_in(8) {
            let slot = self.alloca("error", "swifterror ptr", 8);
            emit!(self, "store ptr null, ptr {slot}");
            self.scope.error_slots.push(slot);
        }
        self.choices.pick(&self.scope.error_slots)
    }

    pub(super) fn use_error_slot(&mut self) {
        let slot = self.error_slot();
        match self.choices.below(3) {
            0 => self.show_error(&slot),
            1 => emit!(self, "call void @fail(i32 {}, ptr swifterror {slot})", self.number()),
            _ => {
                let error = define!(self, "inttoptr i32 {} to ptr", self.number());
                emit!(self, "store ptr {error}, ptr {slot}");
            }
        }
    }

    pub(super) fn show_error(&mut self, slot: &str) {
        let error = define!(self, "load ptr, ptr {slot}");
        let number = define!(self, "ptrtoint ptr {error} to i32");
        emit!(self, "call void @show(i32 {number})");
    }
}
