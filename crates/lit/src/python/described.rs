//! Configurations and tests as data, on their way from and to Python.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Python;
use crate::Test;
use crate::config::{Config, PythonConfig, ShellKind, Substitution};
use crate::pattern::Pattern;
use crate::schedule::lock;

/// What the configuration at a suite's root says of the whole suite.
#[derive(Deserialize)]
pub(crate) struct DescribedSuite {
    pub name: String,
    pub source_root: Option<PathBuf>,
    pub exec_root: Option<PathBuf>,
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
            environment: described.environment.into_iter().collect(),
            substitutions: self.substitutions(described.substitutions),
            recursion_limit: described.recursion_limit,
            shell: self.shell_kind(described.external_shell, described.shell_extensions),
            ignore_pipe_failures: !described.pipefail,
            before: described.preamble,
            after: Vec::new(),
            retries: described.retries,
            timeout: None,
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
        "source_root": test.suite.source_root.to_string_lossy(),
        "exec_root": test.suite.exec_root.to_string_lossy(),
        "path": test.path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>(),
    })
}
