//! The layers of `crates/passes`: a module uses only those below it, and no modules use each other
//! in a cycle.
//!
//! A use is any path in the code that starts with `crate` or `super`. It counts between siblings:
//! one from `coro::abi::retcon` to `coro::frame::plan` is one from `coro::abi` to `coro::frame`.

use std::collections::{BTreeMap, BTreeSet};

/// The children of the crate and of `coro`, lowest first. Those of one layer may use each other,
/// but not in a cycle.
const LAYERS: &[(&str, &[&[&str]])] = &[
    (
        "",
        &[
            &["context", "intrinsics", "options", "target"],
            &["analysis"],
            &["utils"],
            &["scalar", "ipo"],
            &["coro"],
            &["pipeline"],
            &["opt"],
        ],
    ),
    (
        "coro",
        &[
            &["handle", "loops", "options", "shape", "summary", "validate"],
            &["awaits"],
            &["llvm_compat"],
            &["prepare"],
            &["analysis"],
            &["frame"],
            &["rewrite"],
            &["abi", "build_frame", "debug", "elide", "noop", "trace"],
            &["cleanup", "early", "split"],
        ],
    ),
];

/// A path from the root of the crate.
type Path = Vec<String>;

#[derive(Default)]
pub struct Crate {
    modules: BTreeMap<Path, Module>,
}

struct Module {
    file: String,
    /// The paths in its code, each with its line.
    paths: Vec<(Path, usize)>,
}

/// For two siblings, where the first uses the second: `FILE:LINE`.
type Uses = BTreeMap<(Path, Path), String>;

impl Crate {
    /// Adds a file, by its path below `src/`.
    pub fn add(&mut self, file: &str, text: &str) {
        let Some(stem) = file.strip_suffix(".rs") else { return };
        if stem.ends_with("tests") || stem.ends_with("testing") {
            return;
        }
        let own: Path =
            stem.split('/').filter(|it| !matches!(*it, "mod" | "lib")).map(String::from).collect();
        let paths =
            paths_in(text).into_iter().map(|(path, line)| (absolute(&own, &path), line)).collect();
        self.modules.insert(own, Module { file: file.to_owned(), paths });
    }

    pub fn faults(&self) -> Vec<String> {
        let uses = self.uses();
        let mut faults = Vec::new();
        for (path, module) in &self.modules {
            if let Some((_, parent)) = path.split_last()
                && layers_of(parent).is_some()
                && layer(path).is_none()
            {
                faults.push(format!(
                    "{}:1: give this module a layer in xtask/src/tidy/layers.rs",
                    module.file
                ));
            }
        }
        for ((user, used), place) in &uses {
            let [user_name, used_name] = [user, used].map(|path| path.join("::"));
            if layer(user).zip(layer(used)).is_some_and(|(user, used)| user < used) {
                faults.push(format!(
                    "{place}: `{user_name}` is below `{used_name}`, and must not use it"
                ));
            } else if leads_to(&uses, used, user) {
                faults.push(format!(
                    "{place}: this use of `{used_name}` by `{user_name}` is part of a cycle"
                ));
            }
        }
        faults
    }

    fn uses(&self) -> Uses {
        let mut uses = Uses::new();
        for (own, module) in &self.modules {
            for (path, line) in &module.paths {
                let home = self.home_of(path);
                let shared = own.iter().zip(home).take_while(|(a, b)| a == b).count();
                if shared < own.len() && shared < home.len() {
                    let siblings = (own[..=shared].to_vec(), home[..=shared].to_vec());
                    uses.entry(siblings).or_insert_with(|| format!("{}:{line}", module.file));
                }
            }
        }
        uses
    }

    /// The longest start of a path that is a module.
    fn module_in<'a>(&self, path: &'a [String]) -> &'a [String] {
        let mut starts = (0..=path.len()).rev().map(|end| &path[..end]);
        starts.find(|start| self.modules.contains_key(*start)).unwrap_or_default()
    }

    /// The module that defines what a path names, even if another passes it on with `use`.
    fn home_of<'a>(&'a self, mut path: &'a [String]) -> &'a [String] {
        const MAX_STEPS: usize = 8;
        for _ in 0..MAX_STEPS {
            let home = self.module_in(path);
            let (Some(module), Some(name)) = (self.modules.get(home), path.get(home.len())) else {
                break;
            };
            let is_source =
                |other: &&Path| other.last() == Some(name) && self.module_in(other) != home;
            let Some(source) = module.paths.iter().map(|(other, _)| other).find(is_source) else {
                break;
            };
            path = source;
        }
        self.module_in(path)
    }
}

fn layers_of(parent: &[String]) -> Option<&'static [&'static [&'static str]]> {
    LAYERS.iter().find(|(name, _)| *name == parent.join("::")).map(|(_, layers)| *layers)
}

fn layer(module: &[String]) -> Option<usize> {
    let (name, parent) = module.split_last()?;
    layers_of(parent)?.iter().position(|layer| layer.contains(&name.as_str()))
}

fn leads_to(uses: &Uses, start: &Path, goal: &Path) -> bool {
    let (mut pending, mut seen) = (vec![start], BTreeSet::new());
    while let Some(module) = pending.pop() {
        if seen.insert(module) {
            pending.extend(uses.keys().filter(|(user, _)| user == module).map(|(_, used)| used));
        }
    }
    seen.contains(goal)
}

/// A path as it is written in the module `own`. One into another crate comes out inside `own`.
fn absolute(own: &[String], written: &[String]) -> Path {
    let mut path = own.to_vec();
    for segment in written {
        match segment.as_str() {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            _ => path.push(segment.clone()),
        }
    }
    path
}

/// The paths of several segments in the code before the tests, with `a::{b, c}` taken apart.
fn paths_in(text: &str) -> Vec<(Path, usize)> {
    let lines = text.lines().take_while(|line| *line != "mod tests {").zip(1..);
    let code = lines.filter(|(line, _)| !line.trim_start().starts_with("//"));
    let mut found = Vec::new();
    // The prefix of each brace that is open. It is empty for one that is no part of a path.
    let mut prefixes: Vec<Path> = Vec::new();
    for (line, number) in code {
        // A visibility names a module without using it.
        let line = line.replace("pub(in crate", "pub(in");
        let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':');
        for piece in line.split_inclusive(|c| !is_in_path(c)) {
            let word = piece.trim_end_matches(|c| !is_in_path(c));
            let mut path = prefixes.last().cloned().unwrap_or_default();
            path.extend(word.split("::").filter(|it| !it.is_empty()).map(String::from));
            if piece.ends_with('{') {
                prefixes.push(if word.ends_with("::") { path } else { Path::new() });
                continue;
            }
            if !word.is_empty() && path.len() > 1 {
                found.push((path, number));
            }
            if piece.ends_with('}') {
                prefixes.pop();
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::Crate;

    fn faults(files: &[(&str, &str)]) -> Vec<String> {
        let mut passes = Crate::default();
        files.iter().for_each(|(file, text)| passes.add(file, text));
        passes.faults()
    }

    #[test]
    fn a_lower_layer_may_not_use_a_higher_one() {
        let check = |utils, coro| {
            faults(&[
                ("lib.rs", "pub use coro::Report;"),
                ("utils/mod.rs", utils),
                ("coro/mod.rs", coro),
            ])
        };
        assert!(check("// crate::coro", "use crate::utils::clone;").is_empty());
        for text in [
            "use crate::{\n    coro::split,\n};",
            "fn f() { super::coro::run() }",
            "use crate::Report;",
        ] {
            assert!(
                check(text, "")[0].ends_with("`utils` is below `coro`, and must not use it"),
                "{text}"
            );
        }
    }

    #[test]
    fn a_cycle_is_found_at_any_depth() {
        let check = |last| {
            let (a, b) = ("use super::b::B;", "use crate::scalar::c;");
            faults(&[
                ("scalar/a.rs", a),
                ("scalar/b.rs", b),
                ("scalar/c/mod.rs", ""),
                ("scalar/c/d.rs", last),
            ])
        };
        assert!(check("use super::C;").is_empty());
        assert_eq!(check("use super::super::a::A;").len(), 3);
    }

    #[test]
    fn a_new_module_needs_a_layer() {
        assert_eq!(faults(&[("coro/novel.rs", "")]).len(), 1);
    }
}
