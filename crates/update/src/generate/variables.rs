//! Turns lines of IR into patterns, with a FileCheck variable for each name that may change.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Style;
use super::stable::{self, Template};
use super::tbaa::AccessTypes;
use super::values::{self, Sigil, Value, is_number};
use crate::settings::Settings;

/// The variables of numbered globals, attribute groups and metadata, which outlive a function.
pub type GlobalVariables = FxHashMap<(Sigil, String), String>;

const GLOBAL_NAME: &str = r#"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"#;

/// Before LLVM 23, a pattern can use again only the first few of the variables that it defines.
const MAX_BACK_REFERENCE: usize = 9;

struct Local {
    variable: String,
    /// What the variable matches around the name: whatever all mentions have in common.
    before: &'static str,
    after: &'static str,
}

/// The variables that are defined so far in the checks of one function or section.
pub struct Scope<'a> {
    /// Those that this scope has defined.
    pub globals: GlobalVariables,
    /// Those of earlier checks, under each prefix that this scope can see.
    inherited: Vec<&'a GlobalVariables>,
    pub warnings: IndexSet<String>,
    /// Whether a variable must start with `$` to outlive a label.
    pub needs_global_names: bool,
    pub access_types: Option<&'a AccessTypes<'a>>,
    settings: &'a Settings,
    style: Style,
    locals: FxHashMap<String, Local>,
    defined: FxHashSet<String>,
}

impl<'a> Scope<'a> {
    pub fn new(inherited: Vec<&'a GlobalVariables>, settings: &'a Settings, style: Style) -> Self {
        let (globals, warnings, needs_global_names, access_types, locals, defined) =
            Default::default();
        Self {
            globals,
            inherited,
            warnings,
            needs_global_names,
            access_types,
            settings,
            style,
            locals,
            defined,
        }
    }

    /// The variable of a value that is not local, if it has one yet.
    pub fn global(&self, sigil: Sigil, name: &str) -> Option<&String> {
        let key = (sigil, name.to_owned());
        self.inherited
            .iter()
            .copied()
            .chain([&self.globals])
            .rev()
            .find_map(|known| known.get(&key))
    }

    /// The pattern of a module-level definition, in which `%name` is a type and stays.
    pub fn definition(&mut self, line: &str) -> String {
        let mut values = values::scan(line, false);
        values.retain(|value| value.sigil != Sigil::Local && !self.settings.preserve_names);
        values.retain(|value| !value.is_named_global());
        self.pattern(line, &values)
    }

    /// `line` with a variable for each of `values`. Where FileCheck could not refer back to a
    /// variable that the same line defines, the variable's regex stands in for it.
    fn pattern(&mut self, line: &str, values: &[Value]) -> String {
        let mut defined_here: Vec<(String, String)> = Vec::new();
        values::replace(line, values, |value| {
            let mention = self.mention(value);
            let parts = mention
                .split_once("[[")
                .and_then(|(lead, rest)| Some((lead, rest.rsplit_once("]]")?)));
            let Some((lead, (block, trail))) = parts else { return mention };
            if let Some((variable, regex)) = block.split_once(':') {
                defined_here.push((variable.to_owned(), regex.to_owned()));
                return mention;
            }
            match defined_here
                .iter()
                .skip(MAX_BACK_REFERENCE)
                .find(|(variable, _)| variable == block)
            {
                Some((_, regex)) => format!("{lead}{{{{{regex}}}}}{trail}"),
                None => mention,
            }
        })
    }

    /// The patterns of lines of a function, with names taken from its `old` checks.
    pub fn patterns(&mut self, lines: &[String], old: &[Template]) -> Vec<String> {
        if self.settings.preserve_names {
            return lines.to_vec();
        }
        let scan = |line| {
            let mut values = values::scan(line, self.settings.version() >= 5);
            values.retain(|v| !(self.settings.check_frame_types && v.name.ends_with(".Frame")));
            values.retain(|value| !(self.style == Style::Strict && value.is_named_global()));
            values
        };
        let mentions: Vec<Vec<Value>> = lines.iter().map(|line| scan(line)).collect();
        let mut fixed: Vec<_> = self.locals.values().map(|local| local.variable.clone()).collect();
        self.declare(mentions.iter().flatten());
        let render = |scope: &mut Self| -> Vec<String> {
            let lines = lines.iter().zip(&mentions);
            lines.map(|(line, values)| scope.pattern(line, values)).collect()
        };
        if !old.is_empty() {
            // A draft under the natural names is what gets compared with the old checks.
            let defined = (self.defined.clone(), self.globals.clone());
            let draft: Vec<_> = render(self).iter().map(|line| Template::parse(line)).collect();
            let globals = mentions.iter().flatten().filter(|value| value.sigil != Sigil::Local);
            fixed.extend(globals.filter_map(|value| self.global(value.sigil, value.name).cloned()));
            (self.defined, self.globals) = defined;
            let names = stable::rename(old, &draft, fixed);
            for local in self.locals.values_mut() {
                if let Some(name) = names.get(&local.variable) {
                    local.variable.clone_from(name);
                }
            }
        }
        render(self)
    }

    fn declare<'v>(&mut self, mentions: impl Iterator<Item = &'v Value<'v>>) {
        let mut taken: FxHashSet<_> = self.locals.values().map(|l| l.variable.clone()).collect();
        for value in mentions.filter(|value| value.sigil == Sigil::Local) {
            let Some(local) = self.locals.get_mut(value.name) else {
                let mut variable = self.natural_name(value);
                if self.style > Style::Script && taken.contains(&variable) {
                    variable = stable::free_name(&variable, |name| taken.contains(name));
                }
                taken.insert(variable.clone());
                let local = Local { variable, before: value.before, after: value.after };
                self.locals.insert(value.name.to_owned(), local);
                continue;
            };
            if (local.before, local.after) != (value.before, value.after)
                && !self.defined.contains(value.name)
            {
                (local.before, local.after) = ("", "");
            }
        }
    }

    fn natural_name(&mut self, value: &Value) -> String {
        let Value { name, stem, .. } = *value;
        if is_number(name) {
            return format!("{stem}{name}");
        }
        let mut variable = match name.strip_prefix('.') {
            Some(rest) => format!("dot{rest}"),
            None => name.to_owned(),
        };
        if variable.to_uppercase().strip_prefix(stem).is_some_and(is_number) {
            match &self.settings.prefix_filecheck_ir_name {
                Some(prefix) => variable.insert_str(0, prefix),
                None if self.style > Style::Script => {}
                None => _ = self.warnings.insert(format!(
                    "Change IR value name '{name}' or use --prefix-filecheck-ir-name to prevent \
                     possible conflict with scripted FileCheck name."
                )),
            }
        }
        let is_illegal = |c| c == '.' || c == '-' || (c == '$' && self.style > Style::Script);
        variable.replace(is_illegal, "_").to_uppercase()
    }

    /// The pattern for one mention: the first defines the variable, and later ones use it.
    fn mention(&mut self, value: &Value) -> String {
        if value.sigil == Sigil::Local {
            let Local { variable, before, after } = &self.locals[value.name];
            let lead = value.before.strip_suffix(before).unwrap_or_default();
            let trail = value.after.strip_prefix(after).unwrap_or_default();
            return match self.defined.insert(value.name.to_owned()) {
                true => format!("{lead}[[{variable}:{before}.*{after}]]{trail}"),
                false => format!("{lead}[[{variable}]]{trail}"),
            };
        }
        let (lead, inside) =
            if value.sigil == Sigil::Metadata { ("", "!") } else { (value.before, "") };
        if let Some(variable) = self.global(value.sigil, value.name) {
            return format!("{lead}[[{variable}]]");
        }
        let name = if value.is_named_global() { GLOBAL_NAME } else { "[0-9]+" };
        let mut variable = self.natural_name(value);
        let access_type = self.access_types.and_then(|types| types.get(value.name));
        if let Some(access_type) = access_type.filter(|_| value.stem == "TBAA") {
            variable = format!("{access_type}_{variable}");
        }
        if self.needs_global_names {
            variable.insert(0, '$');
        }
        let pattern = format!("{lead}[[{variable}:{inside}{name}]]");
        self.globals.insert((value.sigil, value.name.to_owned()), variable);
        pattern
    }
}
