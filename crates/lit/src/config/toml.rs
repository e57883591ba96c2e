//! `lit.toml` and `lit.local.toml`. An unknown key is an error, with its line.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use corolit_shell::find_program;
use corolit_tool::{Environment, to_utf8};
use serde::Deserialize;

use super::{Config, ShellKind, Substitution, surround_path};
use crate::Error;

/// How many times substitutions apply to a line, so that their order does not matter.
const SUBSTITUTION_PASSES: usize = 32;

/// The keys of one file, or of one `[folders.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Layer {
    // For the whole suite.
    pub name: Option<String>,
    pub source_root: Option<PathBuf>,
    pub exec_root: Option<PathBuf>,
    pub prefer_own_tools: Option<bool>,
    pub parallelism_groups: BTreeMap<String, NonZeroUsize>,
    folders: BTreeMap<PathBuf, Layer>,

    // These replace what the folder above says.
    suffixes: Option<Vec<String>>,
    shell: Option<ShellKind>,
    pipefail: Option<bool>,
    unsupported: Option<bool>,
    before: Option<Vec<String>>,
    after: Option<Vec<String>>,
    retries: Option<u32>,
    timeout: Option<u32>,
    parallelism_group: Option<String>,

    // These add to it.
    excludes: Vec<String>,
    features: Vec<String>,
    program_features: Vec<String>,
    path: Vec<PathBuf>,
    pass_environment: Vec<String>,
    environment: BTreeMap<String, String>,
    substitutions: BTreeMap<String, String>,
}

impl Layer {
    /// Reads a `lit.toml`.
    pub fn read_suite(path: &Path) -> Result<Self, Error> {
        let layer = Self::read(path)?;
        layer.folders.values().try_for_each(|folder| folder.check_is_local(path))?;
        Ok(layer)
    }

    /// Reads a `lit.local.toml`.
    pub fn read_local(path: &Path) -> Result<Self, Error> {
        let layer = Self::read(path)?;
        layer.check_is_local(path).map(|()| layer)
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let bytes = to_utf8(fs::read(path).map_err(|error| Error::io("read", path, &error))?);
        let at = |offset: usize, cause: &str| {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count();
            Error(format!("{}:{line}: {}", path.display(), cause.trim_end()))
        };
        let text = str::from_utf8(&bytes)
            .map_err(|error| at(error.valid_up_to(), "the file is not UTF-8"))?;
        toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))
    }

    fn check_is_local(&self, path: &Path) -> Result<(), Error> {
        let suite_keys = [
            ("name", self.name.is_some()),
            ("source-root", self.source_root.is_some()),
            ("exec-root", self.exec_root.is_some()),
            ("prefer-own-tools", self.prefer_own_tools.is_some()),
            ("parallelism-groups", !self.parallelism_groups.is_empty()),
            ("folders", !self.folders.is_empty()),
        ];
        match suite_keys.iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(Error(format!(
                "{}: `{key}` is for a whole suite, not for a folder",
                path.display()
            ))),
            None => Ok(()),
        }
    }

    /// The `[folders]` tables of the folder at `path` in the suite, however they spell it.
    pub fn tables_for(&self, path: &Path) -> impl Iterator<Item = &Self> {
        let tables = self.folders.iter();
        tables
            .filter(move |(name, _)| within_suite(name).is_some_and(|it| it == path))
            .map(|(_, table)| table)
    }

    /// Fails on a `[folders]` table that would apply to no test. `file` is the `lit.toml`.
    pub fn check_tables(&self, file: &Path, source_root: &Path) -> Result<(), Error> {
        let is_folder =
            |name: &Path| within_suite(name).is_some_and(|it| source_root.join(it).is_dir());
        match self.folders.keys().find(|name| !is_folder(name)) {
            Some(name) => Err(Error(format!(
                "{}: [folders.\"{}\"] names no folder in {}",
                file.display(),
                name.display(),
                source_root.display()
            ))),
            None => Ok(()),
        }
    }

    /// Applies these keys of `file`. Relative paths start at its folder, and `outer` is the
    /// runner's environment.
    pub fn apply(
        &self,
        config: &mut Config,
        file: &Path,
        outer: &Environment,
    ) -> Result<(), Error> {
        fn replace<T: Clone>(setting: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *setting = value;
            }
        }
        replace(&mut config.suffixes, self.suffixes.clone());
        replace(&mut config.shell, self.shell);
        replace(&mut config.ignore_pipe_failures, self.pipefail.map(|pipefail| !pipefail));
        replace(&mut config.is_unsupported, self.unsupported);
        replace(&mut config.before, self.before.clone());
        replace(&mut config.after, self.after.clone());
        replace(&mut config.retries, self.retries.map(Some));
        replace(
            &mut config.timeout,
            self.timeout.map(|seconds| Some(Duration::from_secs(seconds.into()))),
        );
        replace(&mut config.parallelism_group, self.parallelism_group.clone().map(Some));

        config.excludes.extend_from_slice(&self.excludes);
        config.features.extend(self.features.iter().cloned());
        for name in &self.pass_environment {
            if let Some(value) = outer.get(name) {
                config.environment.set(name, value);
            }
        }
        for (name, value) in &self.environment {
            config.environment.set(name, value);
        }
        let folder = file.parent().unwrap_or(file);
        let front: Vec<PathBuf> = self.path.iter().map(|path| folder.join(path)).collect();
        // The tests would go on to run some other program of the same name, perhaps our own.
        if !config.is_unsupported
            && let Some(missing) = front.iter().find(|path| !path.is_dir())
        {
            let (file, missing) = (file.display(), missing.display());
            return Err(Error(format!("{file}: `path` names {missing}, which is no folder")));
        }
        surround_path(&mut config.environment, &front, &[]);
        let search_path = config.environment.get("PATH").unwrap_or_default();
        let is_installed =
            |name: &&String| find_program(name.as_ref(), folder, search_path).is_some();
        config.features.extend(self.program_features.iter().filter(is_installed).cloned());

        config.substitutions.retain(|old| !self.substitutions.contains_key(old.pattern.source()));
        let added = self.substitutions.iter().map(|(key, value)| Substitution::literal(key, value));
        config.substitutions.extend(added);
        // `%cc` must not take the start of `%ccx`.
        config
            .substitutions
            .sort_by_key(|substitution| std::cmp::Reverse(substitution.pattern.source().len()));
        Ok(())
    }
}

/// `name` without any `.` or `..`, unless it leads out of the suite.
fn within_suite(name: &Path) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for component in name.components() {
        match component {
            Component::Normal(part) => path.push(part),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}

/// The settings of a `lit.toml` that has no keys.
pub(crate) fn defaults(mut environment: Environment) -> Config {
    use std::env::consts::{ARCH, OS};

    // LLVM's FileCheck goes on after a malformed `--implicit-check-not`. Ours then must not.
    environment.set("COROLIT_FILECHECK_STRICT", "1");
    let system = if OS == "macos" { "darwin" } else { OS };
    Config {
        suffixes: [".ll", ".mlir", ".test"].map(String::from).into(),
        features: [format!("system-{system}"), format!("host-{ARCH}")].into(),
        recursion_limit: Some(SUBSTITUTION_PASSES),
        environment,
        ..Config::default()
    }
}
