//! Expanding RUN lines: `%if`, then the test's definitions, the suite's substitutions and lit's
//! own, in that order. A line's length and the number of passes over it are bounded.

use std::borrow::Cow;
use std::sync::Arc;

use super::directives::{Directive, Keyword};
use super::paths::Paths;
use super::{Directives, Fault, RunLine, Script, conditional};
use crate::Test;
use crate::config::{Config, Substitution};
use crate::pattern::{Pattern, check_length, literal_template};

/// Stands for a `%` that is plain text until expansion ends. Unicode keeps it for such uses.
pub(super) const PERCENT: &str = "\u{fdd0}";
/// The most passes over a line, whatever a configuration allows.
const MAX_PASSES: usize = 1000;

impl Directives {
    pub fn expand(self, test: &Test) -> Result<Script, Fault> {
        let config = &*test.config;
        let mut expander = Expander::new(config, Paths::new(test));
        let before = expander.expand_all(&config.before)?;
        let run_lines = expander.follow(self.steps)?;
        let after = expander.expand_all(&config.after)?;
        let Self { xfails, requires, unsupported, .. } = self;
        Ok(Script { run_lines, xfails, requires, unsupported, before, after })
    }
}

/// The RUN lines among `directives`, with the substitutions of `config` and none of lit's own.
pub(crate) fn expand_without_paths(
    directives: Vec<Directive>,
    config: &Config,
) -> Result<Vec<RunLine>, Fault> {
    Expander::new(config, Paths::default()).follow(directives)
}

struct Expander<'test> {
    config: &'test Config,
    substitutions: Cow<'test, [Substitution]>,
    paths: Paths,
}

impl<'test> Expander<'test> {
    fn new(config: &'test Config, paths: Paths) -> Self {
        Self { config, substitutions: Cow::Borrowed(&config.substitutions), paths }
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
        let mut line = text.replace("%%", PERCENT);
        if line.contains("%if ") {
            line = conditional::resolve(&line, &self.config.features)?;
        }
        for Substitution { pattern, template } in self.substitutions.iter() {
            if let Cow::Owned(replaced) = pattern.replace(&line, template)? {
                line = replaced.replace("%%", PERCENT);
            }
        }
        check_length(&line)?;
        self.paths.apply(&line)
    }

    fn define(&mut self, keyword: Keyword, text: &str) -> Result<(), String> {
        let (name, value) =
            text.split_once('=').ok_or("a definition needs the form '%{name} = value'")?;
        let name = name.trim();
        if !is_definable(name) {
            return Err(format!(
                "'{name}' cannot be defined: a name is like '%{{a-b_c:1}}', and starts with a letter or '_'"
            ));
        }
        let new = Substitution {
            pattern: Arc::new(Pattern::literal(name)),
            template: literal_template(value.trim()).into(),
        };
        let is_built_in = self.paths.apply(name)? != name;
        let substitutions = self.substitutions.to_mut();
        let mut similar =
            substitutions.iter_mut().filter(|old| old.pattern.source().contains(name));
        match (keyword, similar.next(), similar.next()) {
            (Keyword::Define, None, _) if !is_built_in => substitutions.insert(0, new),
            (Keyword::Define, ..) => {
                return Err(format!("'{name}' is already defined: use 'REDEFINE:'"));
            }
            (_, Some(old), None) if old.pattern.source() == name => *old = new,
            (_, None, _) if is_built_in => substitutions.push(new),
            (_, None, _) => return Err(format!("'{name}' is not defined yet: use 'DEFINE:'")),
            _ => {
                return Err(format!(
                    "'{name}' cannot be redefined: it is part of another substitution's pattern"
                ));
            }
        }
        Ok(())
    }
}

fn is_definable(name: &str) -> bool {
    name.strip_prefix("%{").and_then(|name| name.strip_suffix('}')).is_some_and(|name| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    })
}
