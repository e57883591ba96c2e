//! What the runs that share a prefix agree on. Only that may be checked under the prefix.

use indexmap::{IndexMap, IndexSet};

use super::output::{Function, Output, Section};
use super::values::{self, Sigil};
use super::{Run, all_prefixes};

/// Output that no prefix of a run can check.
pub struct Conflict {
    /// What differs, such as `@f`.
    pub subject: String,
    pub prefix: String,
    /// The RUN lines with that prefix, grouped by what they print.
    pub groups: Vec<Vec<usize>>,
}

impl Conflict {
    /// The conflict among `runs`, each of which is a line and what it printed.
    pub(super) fn among<T>(
        subject: String,
        prefix: &str,
        runs: impl Iterator<Item = (usize, T)>,
        agree: impl Fn(&T, &T) -> bool,
    ) -> Self {
        let mut groups: Vec<(T, Vec<usize>)> = Vec::new();
        for (line, printed) in runs {
            match groups.iter_mut().find(|(other, _)| agree(other, &printed)) {
                Some((_, lines)) => lines.push(line),
                None => groups.push((printed, vec![line])),
            }
        }
        let groups = groups.into_iter().map(|(_, lines)| lines).collect();
        Self { subject, prefix: prefix.to_owned(), groups }
    }
}

/// The outputs of a test, by prefix.
pub struct Agreement<'a> {
    pub runs: &'a [Run],
    pub prefixes: Vec<&'a str>,
    outputs: &'a [Output<'a>],
    /// For each prefix, every function that one of its runs printed, and its text if all did alike.
    functions: IndexMap<&'a str, IndexMap<&'a str, Option<&'a Function>>>,
}

impl<'a> Agreement<'a> {
    pub fn new(runs: &'a [Run], outputs: &'a [Output<'a>]) -> Self {
        let mut this =
            Self { runs, prefixes: all_prefixes(runs), outputs, functions: IndexMap::new() };
        for &prefix in &this.prefixes {
            let sharing: Vec<&Output> = this.sharing(prefix).map(|(_, output)| output).collect();
            let names = sharing.iter().flat_map(|output| output.functions.keys());
            let agreed = names.collect::<IndexSet<_>>().into_iter().map(|name| {
                let versions = sharing.iter().map(|output| output.functions.get(name));
                let agreed = versions.reduce(|a, b| b.filter(|_| are_alike(&a, &b)));
                (name.as_str(), agreed.flatten())
            });
            this.functions.insert(prefix, agreed.collect());
        }
        this
    }

    fn sharing(
        &self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a Run, &'a Output<'a>)> + use<'a> {
        let all = self.runs.iter().zip(self.outputs);
        all.filter(move |(run, _)| run.prefixes.iter().any(|other| other == prefix))
    }

    /// The functions that any run of `prefix` printed.
    pub fn function_names(&self, prefix: &str) -> impl Iterator<Item = &'a str> {
        self.functions[prefix].keys().copied()
    }

    /// The function as every run of `prefix` printed it.
    pub fn function(&self, prefix: &str, name: &str) -> Option<&'a Function> {
        *self.functions[prefix].get(name)?
    }

    /// The lines of a section, if `prefix` may check them.
    pub fn section(&self, prefix: &'a str, section: Section) -> Option<Vec<&'a str>> {
        let (_, first) = self.sharing(prefix).next()?;
        let is_same = |(_, other): (_, &Output)| other.section(section).eq(first.section(section));
        let is_agreed = self.sharing(prefix).all(is_same);
        is_agreed.then(|| first.section(section).map(|definition| definition.line).collect())
    }

    /// Whether any prefix can check the function.
    pub fn can_check(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| self.function(prefix, name).is_some())
    }

    /// The first run that has `prefix`, with its output.
    pub fn first_run(&self, prefix: &'a str) -> Option<(&'a Run, &'a Output<'a>)> {
        self.sharing(prefix).next()
    }

    /// Names the prefixes that can check nothing because of disagreement, and the functions that
    /// the other `conflicts` leave unchecked.
    pub fn warnings(&self, conflicts: &[Conflict]) -> Vec<String> {
        let is_useless = |prefix: &str| {
            let functions = &self.functions[prefix];
            !functions.is_empty() && functions.values().all(Option::is_none)
        };
        let useless = self.prefixes.iter().filter(|prefix| is_useless(prefix)).map(|prefix| {
            format!(
                "Prefix {prefix} had conflicting output from different RUN lines for all functions"
            )
        });
        let partial = conflicts.iter().filter(|conflict| !is_useless(&conflict.prefix)).map(|conflict| {
            let Conflict { subject, prefix, .. } = conflict;
            format!("RUN lines that share the prefix {prefix} disagree on {subject}, which gets no checks")
        });
        useless.chain(partial).collect()
    }

    /// The functions that some run prints and none of its prefixes can check.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut unchecked = IndexSet::new();
        for (run, output) in self.runs.iter().zip(self.outputs) {
            for name in output.functions.keys() {
                if run.prefixes.iter().all(|prefix| self.function(prefix, name).is_none()) {
                    unchecked.extend(run.prefixes.last().map(|prefix| (prefix.as_str(), name)));
                }
            }
        }
        let conflict = |(prefix, name): (&'a str, &String)| {
            let runs = self.sharing(prefix).map(|(run, out)| (run.line, out.functions.get(name)));
            Conflict::among(format!("@{name}"), prefix, runs, are_alike)
        };
        unchecked.into_iter().map(conflict).collect()
    }
}

/// Whether two runs printed the same function, but for the names of its arguments.
fn are_alike(a: &Option<&Function>, b: &Option<&Function>) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a.is_none() && b.is_none() };
    a == b || (a.attributes == b.attributes && a.result == b.result && shape(a) == shape(b))
}

/// The lines of a function, with each argument's position in place of its name.
fn shape(function: &Function) -> Vec<String> {
    let locals = |line| values::scan(line, false).into_iter().filter(|v| v.sigil == Sigil::Local);
    let arguments: IndexSet<&str> = locals(&function.signature).map(|value| value.name).collect();
    let lines = [&function.signature].into_iter().chain(&function.body);
    lines
        .map(|line| {
            values::replace(line, locals(line), |value| match arguments.get_index_of(value.name) {
                Some(position) => format!("%<{position}>"),
                None => line[value.span.clone()].to_owned(),
            })
        })
        .collect()
}
