//! The passes that a pipeline can name.

use std::fmt::Write;
use std::sync::Arc;

use corolit_ir::Error;

use super::pass::{Observer, Pass, PassInfo, Scope};
use super::table::{LEVELS, PASSES};
use crate::Options;

/// The names in a pipeline that are not those of passes.
const RESERVED: [&str; 6] = ["cgscc", "coro-cond", "default", "function", "module", "verify"];

/// A set of passes, by name. The default one has all of this crate's.
#[derive(Clone)]
pub struct Registry {
    passes: Vec<PassInfo>,
    observers: Vec<(&'static str, Arc<dyn Observer>)>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { passes: PASSES.to_vec(), observers: Vec::new() }
    }
}

impl Registry {
    /// Adds a pass. Its name must be new, and made of letters, digits, `-`, `_` and `.`.
    pub fn register(&mut self, pass: PassInfo) -> Result<(), Error> {
        let name = pass.name;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || !name.chars().all(is_plain) {
            return Err(Error::new(None, format!("a pipeline cannot spell the name '{name}'")));
        }
        if RESERVED.contains(&name) || self.passes.iter().any(|known| known.name == name) {
            return Err(Error::new(None, format!("the name '{name}' is taken")));
        }
        self.passes.push(pass);
        Ok(())
    }

    /// Shows each run of the call-graph pass with this name to an observer.
    pub fn observe(&mut self, name: &'static str, observer: Arc<dyn Observer>) {
        self.observers.push((name, observer));
    }

    /// Makes a pass from its options.
    pub(super) fn build(&self, info: &PassInfo, options: Options<'_>) -> Pass {
        let observers = self.observers.iter().filter(|(name, _)| *name == info.name);
        observers
            .fold((info.build)(options), |pass, (_, observer)| pass.observed_by(observer.clone()))
    }

    /// The pass with this name, or else an error that lists the names.
    pub(crate) fn find(&self, name: &str) -> Result<&PassInfo, Error> {
        self.passes.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let names =
                listing(self.passes.iter().map(|pass| pass.name).chain(["default", "verify"]));
            Error::new(None, format!("unknown pass name '{name}'; there are: {names}"))
        })
    }

    /// The passes by their scope, with their options, as `-print-passes` shows them.
    pub fn describe(&self) -> String {
        let mut module: Vec<String> =
            LEVELS.iter().map(|it| format!("default<{}>", it.0)).collect();
        module.push("verify".to_owned());
        let (mut call_graph, mut function) = (Vec::new(), Vec::new());
        for pass in &self.passes {
            let list = match (pass.build)(Options::default()).0 {
                Scope::Module(_) => &mut module,
                Scope::CallGraph { .. } => &mut call_graph,
                Scope::Function(_) => &mut function,
            };
            list.push(match pass.options {
                [] => pass.name.to_owned(),
                options => format!("{}<{}>", pass.name, options.join(";").replace('=', "=N")),
            });
        }
        let mut text = String::new();
        for (scope, mut list) in [("Module", module), ("CGSCC", call_graph), ("Function", function)]
        {
            list.sort_unstable();
            let _ = writeln!(text, "{scope} passes:\n  {}", list.join("\n  "));
        }
        text
    }
}

pub(super) fn listing<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names.join(", ")
}
