//! The oracle for modules in memory: one run of a `main`, to hold many results against.

use corolit_ir::Module;
use corolit_tool::Cancellation;

use super::conventions::Conventions;
use super::trial::{Outcome, Record, Trial};
use crate::machine::Limits;
use crate::program::Program;

/// What the `main` of a module does. The module may be changed once this is made.
pub struct Baseline {
    conventions: Conventions,
    record: Record,
}

impl Baseline {
    /// Runs a verified module. The error says why its `main` could not be followed to the end.
    pub fn of(source: &Module) -> Result<Self, String> {
        let source = Program::new(source, "<source>", b"");
        let main = source.defined("main").ok_or("there is no @main")?;
        let conventions = Conventions::of(&source);
        let mut record = trial(&conventions, &Cancellation::default()).record(&source, Some(main));
        record.cut_short.take().map_or(Ok(Self { conventions, record }), Err)
    }

    /// Runs a verified module. The error is the story of how it differs, or why that is unknown.
    pub fn compare(&self, result: &Module) -> Result<(), String> {
        let result = Program::new(result, "<result>", b"");
        let main = result.defined("main").ok_or("the result has no @main")?;
        match trial(&self.conventions, &Cancellation::default()).replay(
            &self.record,
            &result,
            Some(main),
        ) {
            Outcome::Same => Ok(()),
            Outcome::Different(story) | Outcome::Undecided(story) => Err(story),
        }
    }
}

fn trial<'a>(conventions: &'a Conventions, cancellation: &'a Cancellation) -> Trial<'a> {
    Trial::new(conventions, cancellation, Limits::DEFAULT, 0)
}
