//! Keeps the variable names of existing checks, so that a small change makes a small diff.
//!
//! Old and new lines are aligned with their undecided variables blanked. An aligned pair decides
//! its variables, which tells more lines apart, so the gaps between pairs are aligned again.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

/// A check line as its fixed text and its variables.
pub struct Template {
    text: String,
    variables: Vec<String>,
}

impl Template {
    pub fn parse(mut pattern: &str) -> Self {
        let (mut text, mut variables) = (String::new(), Vec::new());
        pattern = pattern.trim().trim_end_matches("{{$}}");
        while let Some((before, rest)) = pattern.split_once("[[")
            && let Some((variable, after)) = rest.split_once("]]")
        {
            text.extend([before, "[[]]"]);
            variables.push(variable.split(':').next().unwrap_or(variable).to_owned());
            pattern = after;
        }
        Self { text: text + pattern, variables }
    }
}

/// The new name of each variable of `new`. Names in `fixed` stay, and nothing else gets one.
pub fn rename(old: &[Template], new: &[Template], fixed: Vec<String>) -> FxHashMap<String, String> {
    let mut naming = Naming::default();
    for name in fixed {
        naming.decide(&name, &name);
    }
    let mut gaps = vec![(0..old.len(), 0..new.len())];
    // Each round may decide as little as one name, so the work is capped to stay near linear.
    let mut budget = 256 * (old.len() + new.len());
    while let Some((olds, news)) = gaps.pop() {
        let Some(left) = budget.checked_sub(olds.len() + news.len()) else { break };
        budget = left;
        gaps.extend(naming.learn(old, new, olds, news).into_iter().rev());
    }
    let variables = || new.iter().flat_map(|line| &line.variables);
    for name in variables() {
        if !naming.names.contains_key(name) && !naming.taken.contains(name) {
            naming.decide(name, name);
        }
    }
    for name in variables() {
        if !naming.names.contains_key(name) {
            naming.decide(name, &free_name(name, |name| naming.taken.contains(name)));
        }
    }
    naming.names
}

/// The first name not taken, counting up from the number that `name` ends in.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let first = name[stem.len()..].parse::<u32>().map_or(1, u64::from);
    let mut candidates = (first..).map(|number| format!("{stem}{number}"));
    candidates.find(|name| !is_taken(name)).expect("only finitely many names are taken")
}

type Gap = (Range<usize>, Range<usize>);

#[derive(Default)]
struct Naming {
    names: FxHashMap<String, String>,
    taken: FxHashSet<String>,
}

impl Naming {
    fn decide(&mut self, variable: &str, name: &str) {
        self.names.insert(variable.to_owned(), name.to_owned());
        self.taken.insert(name.to_owned());
    }

    /// Aligns one gap, and returns the smaller gaps that are worth another look.
    fn learn(
        &mut self,
        old: &[Template],
        new: &[Template],
        olds: Range<usize>,
        news: Range<usize>,
    ) -> Vec<Gap> {
        let mut places: IndexMap<_, (Vec<usize>, Vec<usize>)> = IndexMap::new();
        for at in olds.clone() {
            let known: Vec<_> = old[at].variables.iter().map(|name| self.taken.get(name)).collect();
            places.entry((&old[at].text, known)).or_default().0.push(at);
        }
        for at in news.clone() {
            let known: Vec<_> = new[at].variables.iter().map(|name| self.names.get(name)).collect();
            places.entry((&new[at].text, known)).or_default().1.push(at);
        }
        let pairs = align(places.into_values().collect(), 2 * (olds.len() + news.len()));

        let known_before = self.names.len();
        let (mut gaps, mut start) = (Vec::new(), (olds.start, news.start));
        for (i, j) in pairs {
            if self.adopt(&old[i], &new[j]) {
                gaps.push((start.0..i, start.1..j));
                start = (i + 1, j + 1);
            }
        }
        gaps.push((start.0..olds.end, start.1..news.end));
        let has_learnt = self.names.len() > known_before;
        gaps.retain(|(olds, news)| has_learnt && !olds.is_empty() && !news.is_empty());
        gaps
    }

    /// Gives the variables of `new` the names in `old`, unless that contradicts a decision.
    fn adopt(&mut self, old: &Template, new: &Template) -> bool {
        let mut fresh: Vec<(&String, &String)> = Vec::new();
        for (name, variable) in old.variables.iter().zip(&new.variables) {
            let in_line = fresh.iter().find(|(other, _)| *other == variable).map(|(_, name)| *name);
            match self.names.get(variable).or(in_line) {
                Some(decided) if decided == name => {}
                None if !self.taken.contains(name) && fresh.iter().all(|(_, n)| *n != name) => {
                    fresh.push((variable, name));
                }
                _ => return false,
            }
        }
        fresh.into_iter().for_each(|(variable, name)| self.decide(variable, name));
        true
    }
}

/// A longest common subsequence, given where each distinct line stands on either side.
///
/// The rarest lines are paired first, and those that would bring more than `limit` pairs not at all.
fn align(mut places: Vec<(Vec<usize>, Vec<usize>)>, limit: usize) -> Vec<(usize, usize)> {
    places.sort_by_key(|(olds, news)| olds.len() * news.len());
    let mut pairs = Vec::new();
    for (olds, news) in &places {
        if pairs.len() + olds.len() * news.len() > limit {
            break;
        }
        pairs.extend(olds.iter().flat_map(|&i| news.iter().map(move |&j| (i, j))));
    }
    pairs.sort_by_key(|&(i, j)| (i, std::cmp::Reverse(j)));

    // Patience sorting: `ends[n]` is the pair that ends the best chain of `n + 1` pairs.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, &(_, j)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < j);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let chain = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chain: Vec<_> = chain.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}
