//! From paths to tests: finding the suite above a path, each folder's configuration, and the
//! tests below. Python starts only if a configuration needs it.

mod load;
mod search;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use corolit_shell::normalize;
use corolit_tool::{Cancellation, Environment, Invocation};

use self::search::Search;
use crate::config::Config;
use crate::config::toml::Layer;
use crate::flags::ConfigFlags;
use crate::host::Host;
use crate::python::Python;
use crate::suite::Suite;
use crate::{Error, Test};

/// Finds tests, and remembers the suites that they belong to.
pub struct Suites {
    flags: ConfigFlags,
    cwd: PathBuf,
    env: Environment,
    cancellation: Cancellation,
    pub(crate) host: Arc<Host>,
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
                let suite = self.native_suite(&path.with_file_name("lit.toml"), layer)?;
                (Arc::new(suite), path.file_name().unwrap_or_default().into())
            }
        };
        let config = self.folder_config(&suite, path.parent().unwrap_or(&path))?;
        Ok(Test::new(&suite, &config, path))
    }

    /// Whether `path` is a folder, or the place in a build of a folder of the sources.
    pub(crate) fn is_folder(&mut self, path: &Path) -> Result<bool, Error> {
        let path = self.absolute(path);
        let source = self.locate(&path)?.map(|(suite, inner)| suite.source_root.join(inner));
        Ok(source.unwrap_or(path).is_dir())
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
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_path_buf())
}
