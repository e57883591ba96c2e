//! Boolean expressions over features: `a && !(b || arch={{x86.*}})`.

use std::collections::BTreeSet;

use crate::pattern::Pattern;

const MAX_NESTING: usize = 200;

/// Whether `text` holds. All of it is checked, whatever its value.
pub(crate) fn evaluate(text: &str, features: &BTreeSet<String>) -> Result<bool, String> {
    let mut parser = Parser { rest: text, features, depth: 0 };
    let value = parser.any().and_then(|value| match parser.rest.trim() {
        "" => Ok(value),
        rest => Err(format!("expected '&&', '||' or the end at '{rest:.40}'")),
    });
    value.map_err(|cause| format!("in the condition '{:.200}': {cause}", text.trim()))
}

/// The terms and the operators of `text`, whether or not they make a condition.
pub(crate) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let length = match term_length(text) {
            0 if text.starts_with("&&") || text.starts_with("||") => 2,
            0 => text.chars().next()?.len_utf8(),
            length => length,
        };
        let token;
        (token, text) = text.split_at(length);
        Some(token)
    })
}

/// Whether `token` is a name, perhaps with a `{{regex}}` in it.
pub(crate) fn is_term(token: &str) -> bool {
    !token.is_empty() && term_length(token) == token.len()
}

pub(crate) fn feature_names(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|token| is_term(token) && !token.contains("{{") && *token != "true")
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-+=._".contains(c)
}

/// The length of the name that `text` starts with, with any `{{regex}}` in it.
fn term_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(is_in_name);
        match rest.strip_prefix("{{").and_then(|regex| regex.split_once("}}")) {
            Some((_, after)) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    features: &'a BTreeSet<String>,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self) -> Result<bool, String> {
        let mut value = self.all()?;
        while self.eat("||") {
            value |= self.all()?;
        }
        Ok(value)
    }

    fn all(&mut self) -> Result<bool, String> {
        let mut value = self.operand()?;
        while self.eat("&&") {
            value &= self.operand()?;
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<bool, String> {
        let mut is_negated = false;
        while self.eat("!") {
            is_negated = !is_negated;
        }
        if !self.eat("(") {
            return Ok(self.term()? != is_negated);
        }
        if self.depth == MAX_NESTING {
            return Err(format!("parentheses nest more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let value = self.any()?;
        self.depth -= 1;
        if self.eat(")") { Ok(value != is_negated) } else { Err("a '(' is not closed".into()) }
    }

    fn term(&mut self) -> Result<bool, String> {
        let (mut term, rest) = self.rest.split_at(term_length(self.rest));
        self.rest = rest;
        if term.is_empty() {
            return Err(format!("expected a feature at '{rest:.40}'"));
        }
        if !term.contains("{{") {
            return Ok(term == "true" || self.features.contains(term));
        }
        let mut regex = String::from("^");
        while let Some((text, after)) = term.split_once("{{")
            && let Some((inner, after)) = after.split_once("}}")
        {
            regex.extend([&*fancy_regex::escape(text), "(?:", inner, ")"]);
            term = after;
        }
        let pattern = Pattern::new(&format!("{regex}{}$", fancy_regex::escape(term)));
        pattern.regex()?;
        let mut features = self.features.iter().map(String::as_str).chain(["true"]);
        features.try_fold(false, |found, feature| Ok(found || pattern.is_found_in(feature)?))
    }
}
