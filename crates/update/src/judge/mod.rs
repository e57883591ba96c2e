//! Whether the text that FileCheck reads is fit to be blessed, given the IR that it was made from.
//!
//! Only the two texts count, and not the programs between them. `lineage` finds the source,
//! `structure` judges any module, and `behaviour` asks the oracle.

mod behaviour;
mod lineage;
mod structure;

pub use lineage::{Lineage, Origin};
pub use structure::{can_read, is_module};

use crate::test::Test;

/// Which tests have their behaviour compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    /// Those with an unsplit coroutine. The oracle does not model all of LLVM.
    Coroutines,
    All,
}

/// Judges `output`, and returns what to say of how far that went. The error is why it is wrong.
pub fn judge(
    test: &Test<'_>,
    origin: &Origin,
    output: &str,
    scrutiny: Scrutiny,
) -> Result<Vec<String>, String> {
    let has_coroutine = origin.modules.iter().any(|module| has_unsplit_coroutine(module));
    let wants_behaviour = has_coroutine || scrutiny == Scrutiny::All;
    let not_judged =
        |why: &str| Ok(Vec::from_iter(wants_behaviour.then(|| format!("not judged ({why})"))));
    let Some(result) = structure::whole_module(output, origin) else {
        return not_judged("FileCheck reads no whole module");
    };
    if let Some(doubt) = structure::check(origin, result)? {
        return Ok(vec![format!("not judged ({doubt})")]);
    }
    match &origin.modules[..] {
        [source] if wants_behaviour => behaviour::compare(test, source, result),
        [] if scrutiny == Scrutiny::Coroutines && result.contains(".resume(") => {
            Ok(vec!["not judged (no command reads the IR from before the split)".to_owned()])
        }
        [] => not_judged("no command reads IR"),
        _ => not_judged("the output is made from several modules"),
    }
}

pub fn has_unsplit_coroutine(module: &str) -> bool {
    let mut code = module.lines().filter_map(|line| line.split(';').next());
    code.any(|line| {
        line.contains("presplitcoroutine")
            || (line.contains("@llvm.coro.suspend") && !line.starts_with("declare"))
    })
}
