//! Printing the IR around a pass.

use corolit_ir::{Global, Module};
use similar::TextDiff;

use super::{ChangeStyle, Unit, Watch};
use crate::Context;
use crate::pipeline::pass::PassInfo;

/// Prints the module as it is before or after one pass.
pub(super) struct Dumps<'a> {
    pub watch: &'a Watch,
    pub module: &'a Module,
    pub context: &'a Context,
    pub pass: &'a PassInfo,
}

impl Dumps<'_> {
    pub fn print(&self, when: &str, unit: Unit<'_>) {
        if let Some(text) = self.text(unit) {
            self.context.debug(format!("; *** {} ***\n{text}", self.title(when, unit)));
        }
    }

    fn title(&self, when: &str, unit: Unit<'_>) -> String {
        format!("IR Dump {when} {} on {}", self.pass.class_name, unit.name(self.module))
    }

    fn is_wanted(&self, function: Global) -> bool {
        let (wanted, name) = (&self.watch.filter_print_funcs, self.module.global_name(function));
        wanted.is_empty() || wanted.iter().any(|it| it == "*" || it.as_bytes() == name)
    }

    /// `None` if the filter leaves nothing of the unit.
    fn text(&self, unit: Unit<'_>) -> Option<String> {
        let module = self.module;
        let mut functions = match unit {
            Unit::Module if self.watch.filter_print_funcs.is_empty() => {
                return Some(module.to_string());
            }
            Unit::Module => module.functions().collect(),
            _ => unit.functions().to_vec(),
        };
        functions.retain(|&function| self.is_wanted(function));
        if functions.is_empty() {
            return None;
        }
        if self.watch.print_module_scope {
            return Some(module.to_string());
        }
        let display =
            |&function: &Global| Some(module.display_function(function, module.body(function)?));
        Some(functions.iter().filter_map(display).collect::<Vec<_>>().join("\n"))
    }
}

/// `-print-changed`
pub(super) struct Changes {
    style: ChangeStyle,
    /// The text of each part of the unit before the pass that is running.
    before: Vec<Option<String>>,
}

impl Changes {
    pub fn start(style: ChangeStyle, module: &Module, context: &Context) -> Self {
        let changes = Self { style, before: Vec::new() };
        if changes.is_verbose() {
            context.debug(format!("*** IR Dump At Start ***\n{module}"));
        }
        changes
    }

    fn is_verbose(&self) -> bool {
        matches!(self.style, ChangeStyle::Verbose | ChangeStyle::Diff)
    }

    pub fn remember(&mut self, dumps: &Dumps<'_>, parts: &[Unit<'_>]) {
        self.before = parts.iter().map(|&part| dumps.text(part)).collect();
    }

    /// `parts` are those that were remembered, and then the new ones.
    pub fn compare(&mut self, dumps: &Dumps<'_>, parts: &[Unit<'_>]) {
        let mut before = std::mem::take(&mut self.before).into_iter();
        for &part in parts {
            let title = dumps.title("After", part);
            let note = match (before.next().flatten(), dumps.text(part)) {
                (None, None) => "filtered out",
                (old, new) if old == new => "omitted because no change",
                (old, new) => {
                    let text = self.show(&old.unwrap_or_default(), new.unwrap_or_default());
                    dumps.context.debug(format!("*** {title} ***\n{text}"));
                    continue;
                }
            };
            if self.is_verbose() {
                dumps.context.debug(format!("*** {title} {note} ***"));
            }
        }
    }

    fn show(&self, old: &str, new: String) -> String {
        if matches!(self.style, ChangeStyle::Verbose | ChangeStyle::Quiet) {
            return new;
        }
        let diff = TextDiff::from_lines(old, new.as_str());
        diff.iter_all_changes().map(|line| format!("{}{}", line.tag(), line.value())).collect()
    }
}
