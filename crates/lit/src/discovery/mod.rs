//! From paths to tests: finding the suite above a path, each folder's configuration, and the
//! tests below. Each configuration file is read once, and Python starts only if one needs it.

mod search;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use corolit_shell::normalize;
use corolit_tool::{Cancellation, Environment, Invocation};

use self::search::Search;
use crate::config::toml::{self, Layer};
use crate::config::{Config, scrubbed_environment, surround_path};
use crate::flags::ConfigFlags;
use crate::host::{Host, OwnLinks};
use crate::python::Python;
use crate::suite::Suite;
use crate::{Error, Test};

/// Finds tests, and remembers the suites that they belong to.
pub struct Suites {
    flags: ConfigFlags,
    cwd: PathBuf,
    env: Environment,
    cancellation: Cancellation,
    host: Arc<Host>,
    /// The suite that each folder is the root of, if any.
    roots: HashMap<PathBuf, Option<Arc<Suite>>>,
    /// The configuration of each folder, by its suite's address and its path there.
    folders: HashMap<(usize, PathBuf), Arc<Config>>,
    pub(crate) python: Option<Python>,
    parallelism_groups: BTreeMap<String, usize>,
}

impl Suites {
    /// Looks at suites as the runner would with no flags, from the folder of `invocation`.
    pub fn new(invocation: &Invocation<'_>) -> Result<Self, Error> {
        Self::with_flags(invocation, ConfigFlags::parse_from(["lit"]), &invocation.cancellation)
    }

    pub(crate) fn with_flags(
        invocation: &Invocation<'_>,
        mut flags: ConfigFlags,
        cancellation: &Cancellation,
    ) -> Result<Self, Error> {
        let host = Host::new(invocation, &flags)?;
        for path in flags.path.iter_mut().chain(&mut flags.exec_root).chain(&mut flags.site_config)
        {
            *path = normalize(&invocation.resolve(&path));
        }
        Ok(Self {
            flags,
            cwd: invocation.cwd.clone(),
            env: invocation.env.clone(),
            cancellation: cancellation.clone(),
            host: Arc::new(host),
            roots: HashMap::new(),
            folders: HashMap::new(),
            python: None,
            parallelism_groups: BTreeMap::new(),
        })
    }

    /// The file at `path` as a test, whatever its suffix. A file in no suite gets the settings of
    /// an empty `lit.toml`, and a `%t` in a temporary folder.
    pub fn test(&mut self, path: &Path) -> Result<Test, Error> {
        let path = self.absolute(path);
        let (suite, path) = match self.locate(&path)? {
            Some(found) => found,
            None => {
                let mut layer = Layer::default();
                layer.exec_root = Some(self.host.scratch().join("no-suite"));
                let suite = self.native_suite(path.parent().unwrap_or(&path), layer)?;
                (Arc::new(suite), path.file_name().unwrap_or_default().into())
            }
        };
        let config = self.folder_config(&suite, path.parent().unwrap_or(&path))?;
        Ok(Test::new(&suite, &config, path))
    }

    /// The tests that the runner would run for `path`. It is an error if that is in no suite.
    pub fn discover(&mut self, path: &Path) -> Result<Vec<Test>, Error> {
        let mut tests = Vec::new();
        match self.discover_into(path, &mut tests)? {
            Some(why_none) if self.locate(&self.absolute(path))?.is_none() => Err(Error(why_none)),
            _ => self.settle(&mut tests).map(|()| tests),
        }
    }

    /// Adds the tests for `input`. If there are none, says why.
    pub(crate) fn discover_into(
        &mut self,
        input: &Path,
        tests: &mut Vec<Test>,
    ) -> Result<Option<String>, Error> {
        let nothing =
            |why: &str| Ok(Some(format!("input '{}' contained no tests: {why}", input.display())));
        let Some((suite, path)) = self.locate(&self.absolute(input))? else {
            let prefix = &self.flags.config_prefix;
            return nothing(&format!(
                "no folder above it has a {prefix}.toml, {prefix}.cfg.py or {prefix}.site.cfg.py"
            ));
        };
        let (before, source) = (tests.len(), suite.source_root.join(&path));
        let mut search = Search::new(self, tests);
        if source.is_dir() {
            search.folder(&suite, &path)?
        } else {
            search.file(&suite, &path)?
        }
        match tests.len() > before {
            true => Ok(None),
            false if !source.exists() => nothing(&format!("{} does not exist", source.display())),
            false => nothing("its suite's suffixes and excludes leave none"),
        }
    }

    /// Ends a discovery: gives tests their final configuration, and puts them in order of name.
    pub(crate) fn settle(&mut self, tests: &mut [Test]) -> Result<(), Error> {
        if let Some(python) = &mut self.python {
            python.refresh(tests)?;
            python.check_errors()?;
        }
        Test::sort(tests);
        Ok(())
    }

    /// The size of each parallelism group. A test whose group a callable chooses is given it here.
    pub(crate) fn parallelism_groups(
        &mut self,
        tests: &mut [Test],
    ) -> Result<BTreeMap<String, usize>, Error> {
        let mut groups = self.parallelism_groups.clone();
        if let Some(python) = &mut self.python {
            python.choose_groups(tests)?;
            groups.extend(python.parallelism_groups());
        }
        for test in tests {
            if let Some(group) = &test.config.parallelism_group
                && !groups.contains_key(group)
            {
                let name = test.name();
                return Err(Error(format!(
                    "{name} is in the parallelism group '{group}', which has no size"
                )));
            }
        }
        Ok(groups)
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        normalize(&self.cwd.join(path))
    }

    /// The suite that `path` is in, and its path there.
    fn locate(&mut self, path: &Path) -> Result<Option<(Arc<Suite>, PathBuf)>, Error> {
        for file in self.flags.site_config.clone() {
            let folder = file.parent().unwrap_or(&file);
            if !self.roots.contains_key(folder) {
                let suite = self.load_suite(folder, &file)?;
                self.roots.insert(folder.to_path_buf(), Some(suite));
            }
            if let Some(suite) = &self.roots[folder]
                && let Ok(inner) = real(path).strip_prefix(&suite.source_root)
            {
                return Ok(Some((Arc::clone(suite), inner.to_path_buf())));
            }
        }
        for folder in path.ancestors() {
            if let Some(suite) = self.suite_at(folder)? {
                return Ok(Some((suite, path.strip_prefix(folder).unwrap_or(path).to_path_buf())));
            }
        }
        Ok(None)
    }

    fn config_file(&self, folder: &Path, endings: &[&str]) -> Option<PathBuf> {
        let prefix = &self.flags.config_prefix;
        endings
            .iter()
            .map(|ending| folder.join(format!("{prefix}.{ending}")))
            .find(|file| file.is_file())
    }

    fn suite_at(&mut self, folder: &Path) -> Result<Option<Arc<Suite>>, Error> {
        if let Some(known) = self.roots.get(folder) {
            return Ok(known.clone());
        }
        let file = self.config_file(folder, &["site.cfg.py", "site.cfg", "toml", "cfg.py", "cfg"]);
        let suite = file.map(|file| self.load_suite(folder, &file)).transpose()?;
        self.roots.insert(folder.to_path_buf(), suite.clone());
        Ok(suite)
    }

    fn load_suite(&mut self, folder: &Path, file: &Path) -> Result<Arc<Suite>, Error> {
        if file.extension().is_some_and(|extension| extension == "toml") {
            return self.native_suite(folder, Layer::read_suite(file)?).map(Arc::new);
        }
        let python = match &mut self.python {
            Some(python) => python,
            empty => {
                let (host, cancellation) = (Arc::clone(&self.host), self.cancellation.clone());
                empty.insert(Python::start(&self.flags, &self.cwd, &self.env, host, cancellation)?)
            }
        };
        let (loaded, config) =
            python.load_suite(file).map_err(|error| with_build_hint(error, file))?;
        let root = |path: Option<PathBuf>| {
            real(&path.map_or(folder.to_path_buf(), |path| self.absolute(&path)))
        };
        Ok(Arc::new(Suite {
            name: loaded.name,
            source_root: root(loaded.source_root),
            exec_root: root(self.flags.exec_root.clone().or(loaded.exec_root)),
            config: Arc::new(config),
            native: None,
            host: Arc::clone(&self.host),
        }))
    }

    fn native_suite(&mut self, folder: &Path, layer: Layer) -> Result<Suite, Error> {
        let mut environment = scrubbed_environment(&self.env, &[]);
        let OwnLinks { program, tools } = self.host.own_links()?;
        match layer.prefer_own_tools {
            Some(true) => surround_path(&mut environment, &[program, tools], &[]),
            _ => surround_path(&mut environment, &[program], &[tools]),
        }
        surround_path(&mut environment, &self.flags.path, &[]);
        let mut config = toml::defaults(environment);
        layer.apply(&mut config, folder, &self.env);

        let root = |path: Option<&PathBuf>| {
            real(&self.absolute(&folder.join(path.unwrap_or(&PathBuf::new()))))
        };
        let source_root = root(layer.source_root.as_ref());
        let exec_root = root(self.flags.exec_root.as_ref().or(layer.exec_root.as_ref()));
        self.parallelism_groups
            .extend(layer.parallelism_groups.iter().map(|(name, size)| (name.clone(), size.get())));
        Ok(Suite {
            name: layer
                .name
                .clone()
                .unwrap_or_else(|| folder.file_name().unwrap_or_default().display().to_string()),
            source_root,
            exec_root,
            config: Arc::new(config),
            native: Some((folder.to_path_buf(), layer)),
            host: Arc::clone(&self.host),
        })
    }

    fn folder_config(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<Arc<Config>, Error> {
        let key = (Arc::as_ptr(suite).addr(), suite.source_root.join(path));
        if let Some(config) = self.folders.get(&key) {
            return Ok(Arc::clone(config));
        }
        let mut config = match path.parent() {
            Some(parent) => self.folder_config(suite, parent)?,
            None => Arc::clone(&suite.config),
        };
        let folder = &key.1;
        if let Some((root, layer)) = &suite.native {
            if let Some(layer) = layer.folders.get(path) {
                layer.apply(Arc::make_mut(&mut config), root, &self.env);
            }
            if let Some(file) = self.config_file(folder, &["local.toml"]) {
                Layer::read_local(&file)?.apply(Arc::make_mut(&mut config), folder, &self.env);
            }
        } else if let Some(file) = self.config_file(folder, &["local.cfg.py", "local.cfg"])
            && let Some(python) = &mut self.python
        {
            config = Arc::new(python.load_local(&config, &file)?);
        }
        self.folders.insert(key, Arc::clone(&config));
        Ok(config)
    }
}

/// Explains the failure of a source folder's configuration, if a build should have come before it.
fn with_build_hint(Error(mut cause): Error, file: &Path) -> Error {
    let is_beside = |name| file.with_file_name(name).exists();
    if ["lit.site.cfg.py.in", "lit.site.cfg.in"].into_iter().any(is_beside) {
        cause += "\nnote: this suite is set up by its build: name the test's path in the build folder, \
                  or pass --site-config BUILD/lit.site.cfg.py or --llvm-lit BUILD/bin/llvm-lit";
    }
    Error(cause)
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_path_buf())
}
