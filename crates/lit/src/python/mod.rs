//! Configurations that are Python programs.
//!
//! One CPython process evaluates them, against the `lit` package in this crate's `python/` folder,
//! and sends each back as data. After that it is idle, unless a suite has its own test format:
//! then it forks for each test, so that formats run in parallel and a timeout can end them.
//!
//! Python holds the user's objects and nothing else. For directives, conditions, substitutions,
//! retries and commands it calls back: see `calls` and `services`.

mod calls;
mod channel;
mod described;
mod format;
mod package;
mod services;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use corolit_shell::find_program;
use corolit_tool::{Cancellation, Environment, escape_os};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::calls::Caller;
use self::channel::{Channel, Message};
use self::described::{DescribedConfig, DescribedPath, DescribedSuite, place};
pub(crate) use self::format::Order;
use self::package::{BOOTSTRAP, greeting};
use crate::config::Config;
use crate::flags::ConfigFlags;
use crate::host::Host;
use crate::lock::lock;
use crate::pattern::Pattern;
use crate::site::Terms;
use crate::suite::Suite;
use crate::{Error, Test};

pub(crate) struct Python {
    process: Child,
    channel: Mutex<Channel>,
    host: Arc<Host>,
    cancellation: Cancellation,
    state: RunState,
    /// Folders mostly repeat their suite's patterns, which should be compiled once.
    patterns: Mutex<HashMap<String, Arc<Pattern>>>,
}

/// What configurations have set on `lit_config`.
#[derive(Default, Deserialize)]
struct RunState {
    errors: usize,
    timeout: u32,
    parallelism_groups: BTreeMap<String, Option<usize>>,
    /// Whether a file has called `sys.exit(0)`, which is how a suite says that nothing should run.
    #[serde(skip)]
    has_ended_run: bool,
}

impl Python {
    pub fn start(
        flags: &ConfigFlags,
        cwd: &Path,
        env: &Environment,
        host: Arc<Host>,
        cancellation: Cancellation,
    ) -> Result<Self, Error> {
        let own = host.own_python();
        let name = env.get("COROLIT_PYTHON").or(own.as_deref().map(Path::as_os_str));
        let name = name.unwrap_or("python3".as_ref());
        let Some(program) = find_program(name, cwd, env.get("PATH").unwrap_or_default()) else {
            return Err(Error(format!(
                "this suite's configuration needs {}: put it on PATH, or set COROLIT_PYTHON",
                name.display()
            )));
        };
        let (channel, socket) = Channel::pair()?;
        // `_installed.py` makes up for `-S` when a configuration needs that.
        let process = Command::new(&program)
            .args(["-S", "-c", BOOTSTRAP])
            .current_dir(cwd)
            .env_clear()
            .envs(env.iter())
            .stdin(OwnedFd::from(socket))
            .spawn()
            .map_err(|error| Error::io("run", &program, &error))?;
        let (channel, state, patterns) =
            (Mutex::new(channel), RunState::default(), Mutex::default());
        let mut python = Self { process, channel, host, cancellation, state, patterns };
        lock(&python.channel).send(&greeting(flags, env))?;
        if let Some(script) = &flags.llvm_lit {
            python.ask::<()>(&json!(["load_launcher", escape_os(script)]))?;
        }
        Ok(python)
    }

    /// Fails if a configuration has called `lit_config.error`.
    pub fn check_errors(&self) -> Result<(), Error> {
        match self.state.errors {
            0 => Ok(()),
            errors => Err(Error(format!("the configuration reported {errors} error(s)"))),
        }
    }

    pub fn has_ended_run(&self) -> bool {
        self.state.has_ended_run
    }

    pub fn timeout(&self) -> Option<Duration> {
        (self.state.timeout > 0).then(|| Duration::from_secs(self.state.timeout.into()))
    }

    pub fn parallelism_groups(&self) -> impl Iterator<Item = (String, usize)> {
        let groups = self.state.parallelism_groups.iter();
        groups.map(|(name, size)| (name.clone(), size.unwrap_or(usize::MAX)))
    }

    /// Makes a request, and serves Python's own calls until it answers.
    fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, Error> {
        let mut caller = Caller::new(Terms::plain(&self.cancellation, None), None);
        let mut channel = lock(&self.channel);
        channel.send(request)?;
        loop {
            match channel.listen(&self.cancellation)? {
                Message::Call(call) => channel.send(&self.answer(call, &mut caller))?,
                Message::Err(cause) => return Err(Error(cause)),
                Message::Exit(cause) => {
                    self.state.has_ended_run = true;
                    return Err(Error(cause));
                }
                Message::Ok((answer, state)) => {
                    self.state = state;
                    return Ok(answer);
                }
            }
        }
    }

    pub fn load_suite(&mut self, file: &Path) -> Result<(DescribedSuite, Config), Error> {
        let (suite, config) = self.ask(&json!(["load_suite", escape_os(file)]))?;
        Ok((suite, self.config(config)))
    }

    pub fn load_local(&mut self, parent: &Config, file: &Path) -> Result<Config, Error> {
        let config = self.ask(&json!(["load_local", parent.python_id(), escape_os(file)]))?;
        Ok(self.config(config))
    }

    /// Asks a custom format for the tests in a folder, or for those that a path names.
    pub fn find_tests(
        &mut self,
        suite: &Arc<Suite>,
        config: &Arc<Config>,
        path: &Path,
        is_folder: bool,
    ) -> Result<Vec<Test>, Error> {
        let at = Test::new(suite, config, path.into());
        let found: Vec<(usize, DescribedPath)> =
            self.ask(&json!(["find_tests", place(&at), is_folder]))?;
        let test = |(id, DescribedPath(path))| Test {
            python_id: Some(id),
            ..Test::new(suite, config, path)
        };
        Ok(found.into_iter().map(test).collect())
    }

    /// Takes up what a folder's file changed in its suite's configuration, as `llvm_config` does.
    pub fn refresh(&mut self, tests: &mut [Test]) -> Result<(), Error> {
        for described in self.ask::<Vec<DescribedConfig>>(&json!(["changed_suites"]))? {
            let id = Some(described.python.id);
            let config = Arc::new(self.config(described));
            for test in tests.iter_mut().filter(|test| test.config.python_id() == id) {
                test.config = Arc::clone(&config);
            }
        }
        Ok(())
    }

    /// Calls `config.parallelism_group` for each test where that is a function.
    pub fn choose_groups(&mut self, tests: &mut [Test]) -> Result<(), Error> {
        let mut variants = HashMap::new();
        for test in tests {
            let Some(python) = test.config.python.filter(|python| python.chooses_group) else {
                continue;
            };
            let group: Option<String> = self.ask(&json!(["choose_group", place(test)]))?;
            let variant = variants.entry((python.id, group)).or_insert_with_key(|(_, group)| {
                Arc::new(Config { parallelism_group: group.clone(), ..Config::clone(&test.config) })
            });
            test.config = Arc::clone(variant);
        }
        Ok(())
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        let channel = lock(&self.channel);
        channel.close();
        // It may be deep in a configuration. Otherwise it is idle, and may have work for `atexit`.
        if channel.was_abandoned() {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

fn texts(words: &[impl AsRef<OsStr>]) -> Value {
    words.iter().map(|word| escape_os(word)).collect()
}
