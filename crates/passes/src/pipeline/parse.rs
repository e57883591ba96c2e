//! Reads LLVM's `-passes=` syntax.
//!
//! It is more lenient than LLVM in one way: passes of any level may follow each other at the top,
//! and a call-graph pass may stand in `function(...)`, where some of LLVM's equivalents belong.

use corolit_ir::Error;

use super::pass::{PassInfo, Scope};
use super::registry::{Registry, listing};
use super::step::{NamedPass, Step};
use super::table::LEVELS;
use crate::Options;

const MAX_NESTING: usize = 32;

pub(super) fn parse(text: &str, registry: &Registry) -> Result<Vec<Step>, Error> {
    let mut parser = Parser { rest: text, depth: 0, registry };
    let mut steps = parser.list()?;
    if !parser.rest.is_empty() {
        return Err(parser.expected("','"));
    }
    // As in LLVM, a pipeline that starts with a call-graph pass is one walk over the call graph.
    if steps.first().is_some_and(Step::is_call_graph_pass) {
        let end = steps.iter().position(Step::needs_module).unwrap_or(steps.len());
        let walk = Step::BottomUp(steps.drain(..end).collect());
        steps.insert(0, walk);
    }
    Ok(steps)
}

fn error(message: String) -> Error {
    Error::new(None, message)
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    registry: &'a Registry,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> Error {
        error(match self.rest {
            "" => format!("expected {what} at the end of the pipeline"),
            rest => format!("expected {what} at '{rest:.40}' in the pipeline"),
        })
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, marks: &[char]) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(marks).unwrap_or(self.rest.len()));
        self.rest = rest;
        word.trim()
    }

    fn list(&mut self) -> Result<Vec<Step>, Error> {
        let mut steps = self.element()?;
        while self.eat(',') {
            for step in self.element()? {
                match (steps.last_mut(), step) {
                    (Some(Step::Functions(earlier)), Step::Functions(later)) => {
                        earlier.extend(later)
                    }
                    (_, step) => steps.push(step),
                }
            }
        }
        Ok(steps)
    }

    fn element(&mut self) -> Result<Vec<Step>, Error> {
        let name = self.until(&[',', '(', ')', '<']);
        if name.is_empty() {
            return Err(self.expected("the name of a pass"));
        }
        let mut options = "";
        if self.eat('<') {
            options = self.until(&['>']);
            if !self.eat('>') {
                return Err(self.expected("'>'"));
            }
        }
        if !self.eat('(') {
            return leaf(name, options, self.registry);
        }
        if self.depth == MAX_NESTING {
            return Err(error(format!("the pipeline nests deeper than {MAX_NESTING}")));
        }
        self.depth += 1;
        let inner = self.list()?;
        self.depth -= 1;
        if self.eat(')') { group(name, inner) } else { Err(self.expected("')'")) }
    }
}

fn group(name: &str, inner: Vec<Step>) -> Result<Vec<Step>, Error> {
    match name {
        "cgscc" | "function" if inner.iter().any(Step::needs_module) => {
            Err(error(format!("a pass over the whole module cannot stand in '{name}(...)'")))
        }
        "module" | "function" => Ok(inner),
        "cgscc" => Ok(vec![Step::BottomUp(inner)]),
        "coro-cond" => Ok(vec![Step::IfCoroutines(inner)]),
        _ => Err(error(format!(
            "unknown group '{name}(...)'; the groups are cgscc, coro-cond, function and module"
        ))),
    }
}

fn leaf(name: &str, options: &str, registry: &Registry) -> Result<Vec<Step>, Error> {
    match name {
        "verify" => Ok(vec![Step::Verify]),
        "default" => match LEVELS.iter().find(|level| level.0 == options) {
            Some(level) => parse(level.1, registry),
            None => {
                let levels = listing(LEVELS.iter().map(|level| level.0));
                Err(error(format!("unknown level in 'default<{options}>'; there are: {levels}")))
            }
        },
        _ => {
            let info = *registry.find(name)?;
            options.split_terminator(';').try_for_each(|option| check_option(&info, option))?;
            let pass = registry.build(&info, Options(options));
            let named = NamedPass { info, options: options.to_owned(), pass };
            Ok(vec![match named.pass.0 {
                Scope::Function(_) => Step::Functions(vec![named]),
                _ => Step::Pass(named),
            }])
        }
    }
}

fn check_option(pass: &PassInfo, option: &str) -> Result<(), Error> {
    let key = match option.find('=').map(|equals| option.split_at(equals + 1)) {
        Some((key, number)) if number.parse::<i64>().is_ok() => key,
        Some(_) => "",
        None => option.strip_prefix("no-").unwrap_or(option),
    };
    match pass.options {
        known if known.contains(&key) => Ok(()),
        [] => Err(error(format!("'{}' takes no options", pass.name))),
        known => {
            let known = listing(known.iter().copied());
            Err(error(format!("unknown option '{option}' of '{}'; there are: {known}", pass.name)))
        }
    }
}
