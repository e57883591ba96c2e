//! From paths to tests: finding the suite above a path, each folder's configuration, and the
//! tests below. Each configuration file is read once, and Python starts only if one needs it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use corolit_shell::Programs;
use corolit_tool::{Environment, Invocation, Toolbox};

use crate::config::toml::{self, Layer};
use crate::config::{Config, scrubbed_environment, surround_path};
use crate::flags::ConfigFlags;
use crate::python::Python;
use crate::suite::{Host, Suite};
use crate::{Error, Test};

/// Folders that never hold tests.
const NEVER_SEARCHED: [&str; 3] = ["Output", ".git", ".svn"];

/// Finds tests, and remembers the suites that they belong to.
pub struct Suites {
    flags: ConfigFlags,
    cwd: PathBuf,
    env: Environment,
    toolbox: Toolbox,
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
        Self::with_flags(invocation, ConfigFlags::parse_from(["lit"]))
    }

    pub(crate) fn with_flags(
        invocation: &Invocation<'_>,
        mut flags: ConfigFlags,
    ) -> Result<Self, Error> {
        let tmp = invocation.env.get("TMPDIR").filter(|tmp| !tmp.is_empty());
        let tmp = invocation.resolve(tmp.unwrap_or("/tmp".as_ref()));
        let scratch = tempfile::Builder::new().prefix("lit-tmp-").tempdir_in(&tmp);
        let programs = Programs::new(invocation.toolbox.clone());
        let host = Host {
            programs: Arc::new(
                programs.isolate(flags.isolate).replace_outside_tools(flags.builtin_tools),
            ),
            wrapper: flags.valgrind_command(),
            scratch: scratch.map_err(|error| Error::io("make a folder in", &tmp, &error))?,
            keeps_outer_tmp: invocation.env.get("LIT_PRESERVES_TMP").is_some(),
            per_test_coverage: flags.per_test_coverage,
        };
        for path in flags.path.iter_mut().chain(&mut flags.exec_root).chain(&mut flags.site_config)
        {
            *path = invocation.resolve(&path);
        }
        Ok(Self {
            flags,
            cwd: invocation.cwd.clone(),
            env: invocation.env.clone(),
            toolbox: invocation.toolbox.clone(),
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
                let exec_root = Some(self.host.scratch.path().join("no-suite"));
                let mut layer = Layer::default();
                layer.exec_root = exec_root;
                let suite = self.native_suite(path.parent().unwrap_or(&path), layer)?;
                (Arc::new(suite), path.file_name().unwrap_or_default().into())
            }
        };
        let config = self.folder_config(&suite, path.parent().unwrap_or(&path))?;
        Ok(Test { suite, config, path, python_id: None })
    }

    /// The tests that the runner would run for `path`. It is an error if that is in no suite.
    pub fn discover(&mut self, path: &Path) -> Result<Vec<Test>, Error> {
        let mut tests = Vec::new();
        self.discover_into(path, &mut tests)?.map_or(Ok(tests), |reason| {
            match self.locate(&self.absolute(path))? {
                Some(_) => Ok(Vec::new()),
                None => Err(Error(reason)),
            }
        })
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
        if source.is_dir() {
            self.search(&suite, &path, &mut Vec::new(), tests)?;
        } else {
            let config = self.folder_config(&suite, path.parent().unwrap_or(&path))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if let Some(python) = self.finder(&config) {
                tests.extend(python.find_tests(&suite, &config, &path, false)?);
            } else if source.exists() && (config.is_standalone || config.is_test_name(&name)) {
                tests.push(Test { suite, config, path, python_id: None });
            }
        }
        match tests.len() > before {
            true => Ok(None),
            false if !source.exists() => nothing(&format!("{} does not exist", source.display())),
            false => nothing("its suite's suffixes and excludes leave none"),
        }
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
        let unknown = tests.iter().find_map(|test| {
            let group = test
                .config
                .parallelism_group
                .as_ref()
                .filter(|group| !groups.contains_key(*group))?;
            Some(Error(format!(
                "{} is in the parallelism group '{group}', which has no size",
                test.name()
            )))
        });
        unknown.map_or(Ok(groups), Err)
    }

    fn absolute(&self, path: &Path) -> PathBuf {
        let mut absolute = PathBuf::new();
        for component in self.cwd.join(path).components() {
            match component {
                Component::ParentDir => drop(absolute.pop()),
                _ => absolute.push(component),
            }
        }
        absolute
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
            empty => empty.insert(Python::start(&self.flags, &self.cwd, &self.env)?),
        };
        let loaded = python.load_suite(file).map_err(|Error(cause)| {
            let needs_a_build = ["site.cfg.py.in", "site.cfg.in"];
            let hint = "\nnote: this suite is set up by its build: name the test's path in the build \
                        folder, or pass --site-config BUILD/lit.site.cfg.py";
            let is_template = |ending: &&str| file.with_file_name(format!("lit.{ending}")).exists();
            Error(cause + if needs_a_build.iter().any(is_template) { hint } else { "" })
        })?;
        let root = |path: Option<PathBuf>| {
            real(&path.map_or(folder.to_path_buf(), |path| self.absolute(&path)))
        };
        Ok(Arc::new(Suite {
            name: loaded.name,
            source_root: root(loaded.source_root),
            exec_root: root(self.flags.exec_root.clone().or(loaded.exec_root)),
            config: Arc::new(loaded.config),
            native: None,
            host: Arc::clone(&self.host),
        }))
    }

    fn native_suite(&mut self, folder: &Path, layer: Layer) -> Result<Suite, Error> {
        let mut environment = scrubbed_environment(&self.env, &[]);
        let (program, tools) = self.link_own_tools()?;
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

    /// Folders with a link called `corolit`, and with one for each tool. Being on `PATH`, they
    /// also serve scripts and other programs that a test starts.
    fn link_own_tools(&self) -> Result<(PathBuf, PathBuf), Error> {
        let [program, tools] =
            [".corolit", ".tools"].map(|name| self.host.scratch.path().join(name));
        if let Some(executable) = self.toolbox.executable().filter(|_| !tools.exists()) {
            let names = self.toolbox.tools().iter().flat_map(|tool| tool.link_names);
            let mut links = names.map(|name| tools.join(name)).chain([program.join("corolit")]);
            fs::create_dir(&program)
                .and_then(|()| fs::create_dir(&tools))
                .and_then(|()| links.try_for_each(|link| symlink(executable, link)))
                .map_err(|error| Error::io("make links in", self.host.scratch.path(), &error))?;
        }
        Ok((program, tools))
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

    /// Python, if the folder's format has its own way of finding tests.
    fn finder(&mut self, config: &Config) -> Option<&mut Python> {
        self.python.as_mut().filter(|_| config.python.is_some_and(|python| python.finds_tests))
    }

    /// Adds the tests under a folder. `above` identifies the folders that lead to it.
    fn search(
        &mut self,
        suite: &Arc<Suite>,
        path: &Path,
        above: &mut Vec<(u64, u64)>,
        tests: &mut Vec<Test>,
    ) -> Result<(), Error> {
        let folder = suite.source_root.join(path);
        let unreadable = |error| Error::io("read", &folder, &error);
        let identity =
            fs::metadata(&folder).map(|folder| (folder.dev(), folder.ino())).map_err(unreadable)?;
        if above.contains(&identity) {
            return Err(Error(format!(
                "{} leads back to a folder above it: a loop of links",
                folder.display()
            )));
        }
        let config = self.folder_config(suite, path)?;
        if config.is_standalone {
            return Ok(());
        }
        let found_by_python =
            self.finder(&config).map(|python| python.find_tests(suite, &config, path, true));
        let finds_files = found_by_python.is_none();
        tests.extend(found_by_python.transpose()?.into_iter().flatten());

        above.push(identity);
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (file_name, kind) = (entry.file_name(), entry.file_type().map_err(unreadable)?);
            let (name, path) = (file_name.to_string_lossy(), path.join(&file_name));
            if !(kind.is_dir() || kind.is_symlink() && entry.path().is_dir()) {
                if finds_files
                    && (kind.is_file() || kind.is_symlink())
                    && config.is_test_name(&name)
                {
                    tests.push(Test {
                        suite: Arc::clone(suite),
                        config: Arc::clone(&config),
                        path,
                        python_id: None,
                    });
                }
            } else if !NEVER_SEARCHED.contains(&&*name)
                && !config.excludes.iter().any(|excluded| *excluded == name)
            {
                self.search_subfolder(suite, &path, above, tests)?;
            }
        }
        above.pop();
        Ok(())
    }

    fn search_subfolder(
        &mut self,
        suite: &Arc<Suite>,
        path: &Path,
        above: &mut Vec<(u64, u64)>,
        tests: &mut Vec<Test>,
    ) -> Result<(), Error> {
        let source = suite.source_root.join(path);
        let nested = match self.suite_at(&suite.exec_root.join(path))? {
            None => self.suite_at(&source)?,
            built => built,
        };
        match nested {
            // The suite's build folder is inside its sources.
            Some(nested) if Arc::ptr_eq(&nested, suite) => Ok(()),
            Some(nested)
                if real(&source).starts_with(&nested.source_root)
                    && nested.source_root != real(&source) =>
            {
                Ok(())
            }
            Some(nested) => self.search(&nested, Path::new(""), above, tests),
            None if source == suite.exec_root => Ok(()),
            None => self.search(suite, path, above, tests),
        }
    }
}

fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_path_buf())
}
