//! `%if CONDITION %{ ... %} %else %{ ... %}` in a RUN line.

use std::collections::BTreeSet;

use super::evaluate;

const MAX_NESTING: usize = 200;

/// Replaces each conditional by the branch that `features` choose.
pub(super) fn resolve(mut line: &str, features: &BTreeSet<String>) -> Result<String, String> {
    branch(&mut line, features, 0)
}

/// Resolves `rest` up to its end or, within a conditional, up to and with the closing `%}`.
fn branch(rest: &mut &str, features: &BTreeSet<String>, depth: usize) -> Result<String, String> {
    if depth > MAX_NESTING {
        return Err(format!("%if nests more than {MAX_NESTING} deep"));
    }
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        *rest = after;
        if let Some(after) = after.strip_prefix('}').filter(|_| depth > 0) {
            *rest = after;
            return Ok(text);
        }
        let Some(after) = after.strip_prefix("if ") else {
            text.push('%');
            continue;
        };
        let (condition, body) = after.split_once("%{").ok_or("'%{' is missing after %if")?;
        *rest = body;
        let (chosen, mut other) = (branch(rest, features, depth + 1)?, String::new());
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            *rest = after.trim_start().strip_prefix("%{").ok_or("'%{' is missing after %else")?;
            other = branch(rest, features, depth + 1)?;
        }
        text += if evaluate(condition, features)? { &chosen } else { &other };
    }
    if depth > 0 { Err("'%}' is missing for %if".into()) } else { Ok(text + rest) }
}
