//! The ways to print an outcome. None of them affects the verdict.

mod align;
pub(crate) mod dump;
mod fuzzy;
pub(crate) mod llvm;
pub(crate) mod short;

use corolit_tool::Cancellation;

use crate::diagnostic::Printer;
use crate::matcher::{Event, Verdict};
use crate::{Failure, FailureKind, Outcome};

impl Outcome<'_> {
    /// The failures in order. The first one in a `CHECK-LABEL` block ends that block.
    pub fn failures(&self) -> Vec<Failure> {
        let failure = |event: &Event| {
            let kind = match event.verdict {
                Verdict::Missing => FailureKind::NotFound,
                Verdict::WrongLine(_) => FailureKind::WrongLine,
                Verdict::Excluded => FailureKind::Excluded,
                Verdict::Invalid(_) => FailureKind::InvalidPattern,
                Verdict::Found | Verdict::Discarded(_) | Verdict::Absent => return None,
            };
            let check = &self.file.checks[event.check];
            Some(Failure {
                kind,
                directive: check.kind,
                line: self.file.source.line_in_file(check.text.start()),
                input_line: self.input.line_index(event.span.start) + 1,
                message: llvm::headline(self, event),
            })
        };
        self.events.iter().filter_map(failure).collect()
    }

    /// Each failure as a short diff of the checks against the input. Empty after a pass.
    pub fn short_report(&self, color: bool) -> String {
        String::from_utf8_lossy(&short::render(self, color, &Cancellation::default())).into_owned()
    }

    /// The failures as LLVM's diagnostics, without the dump of the input. Empty after a pass.
    pub fn llvm_report(&self, color: bool) -> String {
        let mut printer = Printer::new(color);
        llvm::print(self, false, &mut printer);
        String::from_utf8_lossy(&printer.finish()).into_owned()
    }
}
