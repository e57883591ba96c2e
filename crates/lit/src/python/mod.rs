//! Configurations that are Python programs.
//!
//! One CPython process evaluates them, against the `lit` package in this crate's `python/` folder,
//! and sends each back as data. After that it is idle, unless a suite has its own test format:
//! then it forks for each test, so that formats run in parallel and a timeout can end them.

mod channel;
mod format;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use corolit_shell::find_program;
use corolit_tool::{Cancellation, Environment};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::channel::Channel;
use crate::config::{Config, PythonConfig, ShellKind, Substitution, scrubbed_environment};
use crate::flags::{ConfigFlags, LIT_VERSION};
use crate::pattern::Pattern;
use crate::schedule::lock;
use crate::suite::Suite;
use crate::{Error, Test};

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../python/", $path)))),*] };
}

const BOOTSTRAP: &str = include_str!("../../python/bootstrap.py");
const PACKAGE: &[(&str, &str)] = &embed![
    "lit/BooleanExpression.py",
    "lit/LitConfig.py",
    "lit/Test.py",
    "lit/TestRunner.py",
    "lit/TestingConfig.py",
    "lit/__init__.py",
    "lit/_bridge.py",
    "lit/_worker.py",
    "lit/formats/__init__.py",
    "lit/formats/base.py",
    "lit/formats/googletest.py",
    "lit/formats/shtest.py",
    "lit/llvm/__init__.py",
    "lit/llvm/config.py",
    "lit/llvm/subst.py",
    "lit/util.py",
];

pub(crate) struct Python {
    process: Child,
    channel: Mutex<Channel>,
    state: RunState,
    has_shell_extensions: bool,
    /// Folders mostly repeat their suite's patterns, which should be compiled once.
    patterns: Mutex<HashMap<String, Arc<Pattern>>>,
}

/// What configurations have set on `lit_config`.
#[derive(Default, Deserialize)]
struct RunState {
    errors: usize,
    timeout: u32,
    parallelism_groups: BTreeMap<String, Option<usize>>,
}

/// A configuration as Python describes it.
#[derive(Deserialize)]
struct Described {
    #[serde(flatten)]
    python: PythonConfig,
    name: String,
    source_root: Option<PathBuf>,
    exec_root: Option<PathBuf>,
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

pub(crate) struct LoadedSuite {
    pub name: String,
    pub source_root: Option<PathBuf>,
    pub exec_root: Option<PathBuf>,
    pub config: Config,
}

impl Python {
    pub fn start(flags: &ConfigFlags, cwd: &Path, env: &Environment) -> Result<Self, Error> {
        let name = env.get("COROLIT_PYTHON").unwrap_or("python3".as_ref());
        let program =
            find_program(name, cwd, env.get("PATH").unwrap_or_default()).ok_or_else(|| {
                Error(format!(
                    "this suite's configuration needs {}: put it on PATH, or set COROLIT_PYTHON",
                    name.display()
                ))
            })?;
        let (mut channel, socket) = Channel::pair()?;
        // `-S` skips the search for installed packages, which the bootstrap does if one is needed.
        let process = Command::new(&program)
            .args(["-S", "-c", BOOTSTRAP])
            .current_dir(cwd)
            .env_clear()
            .envs(env.iter())
            .stdin(OwnedFd::from(socket))
            .spawn()
            .map_err(|error| Error::io("run", &program, &error))?;
        let environment = scrubbed_environment(env, &flags.path);
        let environment = environment
            .iter()
            .map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy()));
        channel.send(&json!({
            "sources": BTreeMap::from_iter(PACKAGE.iter().copied()),
            "version": LIT_VERSION,
            "environment": BTreeMap::from_iter(environment),
            "params": BTreeMap::from_iter(flags.param.iter().map(|param| param.split_once('=').unwrap_or((param, "")))),
            "execution": flags.seen_by_python,
            "settings": {
                "path": flags.path.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
                "diagnostic_level": flags.diagnostic_level.as_deref().unwrap_or("note"),
                "debug": flags.debug,
                "config_prefix": flags.config_prefix,
                "useValgrind": flags.vg,
                "valgrindLeakCheck": flags.vg_leak,
                "valgrindUserArgs": flags.vg_arg,
                "valgrindArgs": flags.valgrind_command().iter().map(|arg| arg.to_string_lossy()).collect::<Vec<_>>(),
                "per_test_coverage": flags.per_test_coverage,
            },
        }))?;
        let (state, patterns) = Default::default();
        Ok(Self {
            process,
            channel: Mutex::new(channel),
            state,
            has_shell_extensions: flags.shell_extensions,
            patterns,
        })
    }

    /// How many times configurations have called `lit_config.error`.
    pub fn errors(&self) -> usize {
        self.state.errors
    }

    pub fn timeout(&self) -> Option<Duration> {
        (self.state.timeout > 0).then(|| Duration::from_secs(self.state.timeout.into()))
    }

    pub fn parallelism_groups(&self) -> impl Iterator<Item = (String, usize)> {
        self.state
            .parallelism_groups
            .iter()
            .map(|(name, size)| (name.clone(), size.unwrap_or(usize::MAX)))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, Error> {
        let mut channel = lock(&self.channel);
        channel.send(request)?;
        let (answer, state) = channel.receive(&Cancellation::default())?;
        self.state = state;
        Ok(answer)
    }

    pub fn load_suite(&mut self, file: &Path) -> Result<LoadedSuite, Error> {
        let described: Described = self.ask(&json!(["load_suite", file.to_string_lossy()]))?;
        let (name, source_root, exec_root) =
            (described.name.clone(), described.source_root.clone(), described.exec_root.clone());
        Ok(LoadedSuite { name, source_root, exec_root, config: self.config(described) })
    }

    pub fn load_local(&mut self, parent: &Config, file: &Path) -> Result<Config, Error> {
        let described = self.ask(&json!([
            "load_local",
            parent.python.map(|python| python.id),
            file.to_string_lossy()
        ]))?;
        Ok(self.config(described))
    }

    /// Asks a custom format for the tests in a folder, or for those that a path names.
    pub fn find_tests(
        &mut self,
        suite: &Arc<Suite>,
        config: &Arc<Config>,
        path: &Path,
        is_folder: bool,
    ) -> Result<Vec<Test>, Error> {
        let place = Test {
            suite: Arc::clone(suite),
            config: Arc::clone(config),
            path: path.into(),
            python_id: None,
        };
        let found: Vec<(usize, PathBuf)> =
            self.ask(&json!(["find_tests", describe(&place), is_folder]))?;
        Ok(found
            .into_iter()
            .map(|(id, path)| Test { path, python_id: Some(id), ..place.clone() })
            .collect())
    }

    /// Calls `config.parallelism_group` for each test where that is a function.
    pub fn choose_groups(&mut self, tests: &mut [Test]) -> Result<(), Error> {
        let mut variants = HashMap::new();
        for test in tests {
            if let Some(python) = test.config.python.filter(|python| python.chooses_group) {
                let group: Option<String> = self.ask(&json!(["choose_group", describe(test)]))?;
                let variant = || {
                    Arc::new(Config {
                        parallelism_group: group.clone(),
                        ..Config::clone(&test.config)
                    })
                };
                test.config =
                    Arc::clone(variants.entry((python.id, group.clone())).or_insert_with(variant));
            }
        }
        Ok(())
    }

    fn config(&self, described: Described) -> Config {
        let mut patterns = lock(&self.patterns);
        let substitutions =
            described.substitutions.into_iter().map(|(pattern, template)| Substitution {
                pattern: Arc::clone(
                    patterns
                        .entry(pattern)
                        .or_insert_with_key(|source| Arc::new(Pattern::new(source))),
                ),
                template: template.into(),
            });
        Config {
            suffixes: described.suffixes,
            excludes: described.excludes,
            is_unsupported: described.unsupported,
            is_standalone: described.standalone,
            features: described.features,
            limit_to_features: described.limit_to_features,
            environment: described.environment.into_iter().collect(),
            substitutions: substitutions.collect(),
            recursion_limit: described.recursion_limit,
            shell: match () {
                () if described.external_shell => ShellKind::Bash,
                () if described.shell_extensions || self.has_shell_extensions => {
                    ShellKind::Extended
                }
                () => ShellKind::Lit,
            },
            ignore_pipe_failures: !described.pipefail,
            before: described.preamble,
            after: Vec::new(),
            retries: described.retries,
            timeout: None,
            parallelism_group: described.parallelism_group,
            python: Some(described.python),
        }
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        lock(&self.channel).close();
        // A configuration may have left work for `atexit`.
        let _ = self.process.wait();
    }
}

/// What Python needs to make, or find again, its object for `test`.
fn describe(test: &Test) -> Value {
    json!({
        "id": test.python_id,
        "suite": test.suite.config.python.map(|python| python.id),
        "config": test.config.python.map(|python| python.id),
        "source_root": test.suite.source_root.to_string_lossy(),
        "exec_root": test.suite.exec_root.to_string_lossy(),
        "path": test.path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>(),
    })
}
