//! Expanding RUN lines: `%if`, then the test's definitions, the suite's substitutions and lit's
//! own, in that order. A line's length and the number of passes over it are bounded.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use corolit_shell::{Command, Dialect, Word, quote};
use corolit_tool::escape_os;

use super::definitions::{Definitions, name_at};
use super::directives::{Directive, Keyword};
use super::paths::{PERCENT, Paths, hide_percents};
use super::{Directives, Fault, RunLine, Script, conditional};
use crate::config::{Config, Substitution};
use crate::flags::Release;
use crate::pattern::check_size;

/// The most passes over a line, whatever a configuration allows.
const MAX_PASSES: usize = 1000;

impl Directives {
    pub fn expand(self, config: &Config, paths: Paths) -> Result<Script, Fault> {
        let mut expander = Expander::new(config, paths);
        let before = expander.expand_all(&config.before)?;
        let run_lines = expander.follow(self.steps)?;
        let after = expander.expand_all(&config.after)?;
        let (source, dialect) = (&expander.paths.source, config.shell.dialect());
        let after =
            after.iter().map(|hook| with_flags(hook, &run_lines, source, dialect)).collect();
        let Self { xfails, requires, unsupported, .. } = self;
        Ok(Script { run_lines, xfails, requires, unsupported, before, after })
    }
}

/// The RUN lines among `directives`, with the substitutions of `config` and none of lit's own.
pub(crate) fn expand_without_paths(
    directives: Vec<Directive>,
    config: &Config,
    release: Release,
) -> Result<Vec<RunLine>, Fault> {
    Expander::new(config, Paths { release, ..Paths::default() }).follow(directives)
}

struct Expander<'test> {
    config: &'test Config,
    definitions: Definitions,
    /// The suite's, with what the test has redefined.
    substitutions: Cow<'test, [Substitution]>,
    paths: Paths,
}

impl<'test> Expander<'test> {
    fn new(config: &'test Config, paths: Paths) -> Self {
        let substitutions = Cow::Borrowed(&*config.substitutions);
        Self { config, definitions: Definitions::default(), substitutions, paths }
    }

    /// Applies each definition, and expands each RUN line, in order.
    fn follow(&mut self, directives: Vec<Directive>) -> Result<Vec<RunLine>, Fault> {
        let mut run_lines = Vec::with_capacity(directives.len());
        for Directive { keyword, line, last_line, text } in directives {
            let fault = |cause| Fault { line, cause };
            if keyword == Keyword::Run {
                let expanded = self.expand(&text).map_err(fault)?;
                run_lines.push(RunLine {
                    line,
                    last_line,
                    raw: text.trim_start().to_owned(),
                    expanded,
                });
            } else {
                self.define(keyword, &text).map_err(fault)?;
            }
        }
        Ok(run_lines)
    }

    fn expand_all(&self, commands: &[String]) -> Result<Vec<String>, Fault> {
        let fault =
            |cause| Fault { line: 1, cause: format!("in a command of the configuration: {cause}") };
        commands.iter().map(|command| self.expand(command).map_err(fault)).collect()
    }

    fn expand(&self, text: &str) -> Result<String, String> {
        let mut line = self.pass(text)?;
        if let Some(limit) = self.config.recursion_limit {
            let (limit, mut passes) = (limit.min(MAX_PASSES), 1);
            while let next = self.pass(&line)?
                && next != line
            {
                if passes >= limit {
                    return Err(format!(
                        "a recursive substitution has not ended after {limit} passes"
                    ));
                }
                (line, passes) = (next, passes + 1);
            }
        }
        Ok(line.trim().replace(PERCENT, "%"))
    }

    fn pass(&self, text: &str) -> Result<String, String> {
        let mut line = hide_percents(text);
        if line.contains("%if ") {
            line = conditional::resolve(&line, &self.config.features)?;
        }
        line = self.definitions.apply(line)?;
        for Substitution { pattern, template } in self.substitutions.iter() {
            if let Cow::Owned(replaced) = pattern.replace(&line, template)? {
                line = hide_percents(&replaced);
            }
        }
        check_size(line.len())?;
        self.paths.apply(&line)
    }

    fn define(&mut self, keyword: Keyword, text: &str) -> Result<(), String> {
        let (name, value) =
            text.split_once('=').ok_or("a definition needs the form '%{name} = value'")?;
        let (name, value) = (name.trim(), value.trim());
        if name_at(name) != Some(name) {
            return Err(format!(
                "'{name}' cannot be defined: a name is like '%{{a-b_c:1}}', and starts with a letter or '_'"
            ));
        }
        let is_own = self.definitions.contains(name);
        let is_inherited = self.paths.apply(name)? != name
            || self.substitutions.iter().any(|it| it.pattern.source().contains(name));
        match keyword {
            Keyword::Define if is_own || is_inherited => {
                Err(format!("'{name}' is already defined: use 'REDEFINE:'"))
            }
            Keyword::Redefine if is_inherited => self.redefine_inherited(name, value),
            Keyword::Redefine if !is_own => {
                Err(format!("'{name}' is not defined yet: use 'DEFINE:'"))
            }
            _ => {
                self.definitions.set(name, value);
                Ok(())
            }
        }
    }

    /// Replaces one of the suite's substitutions where it stands, or overrides one of lit's own.
    fn redefine_inherited(&mut self, name: &str, value: &str) -> Result<(), String> {
        let new = Substitution::literal(name, value);
        let substitutions = self.substitutions.to_mut();
        let mut similar = substitutions.iter_mut().filter(|it| it.pattern.source().contains(name));
        match (similar.next(), similar.next()) {
            (None, _) => substitutions.push(new),
            (Some(old), None) if old.pattern.source() == name => *old = new,
            _ => {
                return Err(format!(
                    "'{name}' cannot be redefined: it is part of another substitution's pattern"
                ));
            }
        }
        Ok(())
    }
}

/// Expands `%{flags:NAME}` in an `after` command to each distinct `NAME=VALUE` that the test gives
/// to a command which reads the test, and which should succeed.
fn with_flags(mut hook: &str, run_lines: &[RunLine], source: &Path, dialect: Dialect) -> String {
    let mut expanded = String::new();
    while let Some((before, after)) = hook.split_once("%{flags:")
        && let Some((name, rest)) = after.split_once('}')
    {
        let lists =
            run_lines.iter().filter_map(|run| corolit_shell::parse(&run.expanded, dialect).ok());
        let commands = lists.flat_map(|list| list.pipelines).flat_map(|pipeline| pipeline.commands);
        let values: BTreeSet<String> =
            commands.flat_map(|it| flag_values(&it, name, source)).collect();
        let flags = values.iter().map(|value| quote(&format!("{name}={value}")).into_owned());
        expanded += before;
        expanded += &flags.collect::<Vec<_>>().join(" ");
        hook = rest;
    }
    expanded + hook
}

fn flag_values(command: &Command, name: &str, source: &Path) -> Vec<String> {
    let words: Vec<&str> = command.words.iter().filter_map(Word::text).collect();
    let inputs = command.redirects.iter().filter_map(|redirect| redirect.target.text());
    let reads_test = words.iter().copied().chain(inputs).any(|word| word == escape_os(source));
    if !reads_test || matches!(words.first(), Some(&("not" | "!"))) {
        return Vec::new();
    }
    let value_at = |at: usize| {
        let flag = words[at].strip_prefix('-')?.trim_start_matches('-');
        match flag.strip_prefix(name.trim_start_matches('-'))? {
            "" => words.get(at + 1).copied(),
            rest => rest.strip_prefix('='),
        }
    };
    (0..words.len()).filter_map(value_at).map(str::to_owned).collect()
}
