//! The substitutions that a test makes with `DEFINE:`. The newest applies first, so a value can
//! use the names before it. A line costs only as much as the names that it uses.

use std::collections::HashMap;

use super::paths::hide_percents;
use crate::pattern::check_size;

#[derive(Default)]
pub(super) struct Definitions(HashMap<String, Definition>);

struct Definition {
    /// How many names were defined before this one.
    rank: usize,
    value: String,
}

impl Definitions {
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Defines a name. One that is already defined keeps its place in the order.
    pub fn set(&mut self, name: &str, value: &str) {
        let rank = self.0.get(name).map_or(self.0.len(), |old| old.rank);
        self.0.insert(name.to_owned(), Definition { rank, value: value.to_owned() });
    }

    pub fn apply(&self, mut line: String) -> Result<String, String> {
        let mut unapplied = self.0.len();
        while let Some((name, definition)) = self.newest_in(&line, unapplied) {
            check_size(line.matches(name).count().saturating_mul(definition.value.len()))?;
            line = hide_percents(&line.replace(name, &definition.value));
            check_size(line.len())?;
            unapplied = definition.rank;
        }
        Ok(line)
    }

    /// The newest of the first `count` definitions that `line` names.
    fn newest_in(&self, line: &str, count: usize) -> Option<(&String, &Definition)> {
        let names = line.match_indices("%{").filter_map(|(start, _)| name_at(&line[start..]));
        let definitions = names.filter_map(|name| self.0.get_key_value(name));
        definitions.filter(|(_, it)| it.rank < count).max_by_key(|(_, it)| it.rank)
    }
}

/// The name that `text` starts with, if it is one that a test may define.
pub(super) fn name_at(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("%{")?;
    let after = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_:".contains(c));
    let after = after.strip_prefix('}')?;
    let starts_well = inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    starts_well.then_some(&text[..text.len() - after.len()])
}
