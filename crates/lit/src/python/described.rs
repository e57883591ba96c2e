//! Configurations and tests as data, on their way from and to Python.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use corolit_tool::{Environment, escape_os, unescape_os};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Python;
use crate::Test;
use crate::config::{Config, PythonConfig, ShellKind, Substitution};
use crate::lock::lock;
use crate::pattern::Pattern;

/// A path, which need not be UTF-8.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct DescribedPath(pub PathBuf);

impl From<String> for DescribedPath {
    fn from(text: String) -> Self {
        Self(unescape_os(&text).into())
    }
}

pub(super) fn environment(variables: &BTreeMap<String, String>) -> Environment {
    variables.iter().map(|(name, value)| (unescape_os(name), unescape_os(value))).collect()
}

/// What the configuration at a suite's root says of the whole suite.
#[derive(Deserialize)]
pub(crate) struct DescribedSuite {
    pub name: String,
    pub source_root: Option<DescribedPath>,
    pub exec_root: Option<DescribedPath>,
}

#[derive(Deserialize)]
pub(super) struct DescribedConfig {
    pub python: PythonConfig,
    suffixes: Vec<String>,
    excludes: Vec<String>,
    unsupported: bool,
    standalone: bool,
    features: BTreeSet<String>,
    limit_to_features: BTreeSet<String>,
    environment: BTreeMap<String, String>,
    substitutions: Vec<(String, String)>,
    recursion_limit: Option<usize>,
    external_shell: bool,
    shell_extensions: bool,
    pipefail: bool,
    preamble: Vec<String>,
    retries: Option<u32>,
    /// In seconds.
    timeout: Option<u32>,
    parallelism_group: Option<String>,
}

impl Python {
    pub(super) fn config(&self, described: DescribedConfig) -> Config {
        Config {
            suffixes: described.suffixes,
            excludes: described.excludes,
            is_unsupported: described.unsupported,
            is_standalone: described.standalone,
            features: described.features,
            limit_to_features: described.limit_to_features,
            environment: environment(&described.environment),
            substitutions: self.substitutions(described.substitutions),
            recursion_limit: described.recursion_limit,
            shell: self.shell_kind(described.external_shell, described.shell_extensions),
            ignore_pipe_failures: !described.pipefail,
            before: described.preamble,
            after: Vec::new(),
            retries: described.retries,
            timeout: described.timeout.map(|seconds| Duration::from_secs(seconds.into())),
            parallelism_group: described.parallelism_group,
            python: Some(described.python),
        }
    }

    pub(super) fn substitutions(&self, pairs: Vec<(String, String)>) -> Vec<Substitution> {
        let mut patterns = lock(&self.patterns);
        let substitution = |(source, template): (String, String)| {
            let pattern =
                patterns.entry(source).or_insert_with_key(|it| Arc::new(Pattern::new(it)));
            Substitution { pattern: Arc::clone(pattern), template: template.into() }
        };
        pairs.into_iter().map(substitution).collect()
    }

    pub(super) fn shell_kind(&self, is_external: bool, has_extensions: bool) -> ShellKind {
        if is_external {
            ShellKind::Bash
        } else if has_extensions || self.host.has_shell_extensions {
            ShellKind::Extended
        } else {
            ShellKind::Lit
        }
    }
}

/// What Python needs to make, or find again, its object for `test`.
pub(super) fn place(test: &Test) -> Value {
    json!({
        "id": test.python_id,
        "suite": test.suite.config.python_id(),
        "config": test.config.python_id(),
        "source_root": escape_os(&test.suite.source_root),
        "exec_root": escape_os(&test.suite.exec_root),
        "path": test.path.iter().map(escape_os).collect::<Vec<_>>(),
    })
}
