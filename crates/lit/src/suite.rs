//! Suites and their tests.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use corolit_shell::Dialect;
use corolit_tool::to_utf8;

use crate::config::Config;
use crate::config::toml::Layer;
use crate::host::Host;
use crate::script::{self, Directives, Paths};
use crate::site::Site;
use crate::{Error, Script};

#[derive(Debug)]
pub(crate) struct Suite {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub config: Arc<Config>,
    /// The path and the contents of the `lit.toml`.
    pub native: Option<(PathBuf, Layer)>,
    pub host: Arc<Host>,
}

/// One test, with the configuration of its folder.
#[derive(Clone, Debug)]
pub struct Test {
    pub(crate) suite: Arc<Suite>,
    pub(crate) config: Arc<Config>,
    /// Its path within the suite.
    pub(crate) path: PathBuf,
    /// The Python object that a custom format made for it.
    pub(crate) python_id: Option<usize>,
}

impl Test {
    /// The name that reports use: `suite :: folder/file`.
    pub fn name(&self) -> String {
        format!("{} :: {}", self.suite.name, self.path.display())
    }

    /// The file, which is `%s`.
    pub fn source_path(&self) -> PathBuf {
        self.suite.source_root.join(&self.path)
    }

    /// The features that conditions can name.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.config.features.iter().map(String::as_str)
    }

    /// Reads the file's directives.
    pub fn script(&self) -> Result<Script, Error> {
        self.script_of(&self.read()?)
    }

    /// The directives that the file would have if it held `text`.
    pub fn script_of(&self, text: &[u8]) -> Result<Script, Error> {
        self.expand(self.directives_of(text)?)
    }

    pub(crate) fn directives_of(&self, text: &[u8]) -> Result<Directives, Error> {
        script::scan(text).map_err(|fault| fault.in_file(&self.source_path()))
    }

    pub(crate) fn expand(&self, directives: Directives) -> Result<Script, Error> {
        let paths = Paths {
            source: self.source_path(),
            temp_base: self.temp_base(),
            protects: self.config.is_native(),
            release: self.suite.host.release,
        };
        directives.expand(&self.config, paths).map_err(|fault| fault.in_file(&self.source_path()))
    }

    /// The syntax to parse its RUN lines in. For `bash`, this is the nearest one.
    pub fn dialect(&self) -> Dialect {
        self.config.shell.dialect()
    }

    pub(crate) fn new(suite: &Arc<Suite>, config: &Arc<Config>, path: PathBuf) -> Self {
        Self { suite: Arc::clone(suite), config: Arc::clone(config), path, python_id: None }
    }

    pub(crate) fn site(&self) -> Site<'_> {
        let mut cwd = self.suite.exec_root.join(&self.path);
        cwd.pop();
        Site {
            host: &self.suite.host,
            test_name: self.name(),
            cwd,
            temp_base: self.temp_base(),
            environment: self.config.environment.clone(),
            kind: self.config.shell,
            ignore_pipe_failures: self.config.ignore_pipe_failures,
            is_native: self.config.is_native(),
        }
    }

    /// Puts tests in order of name.
    pub(crate) fn sort(tests: &mut [Self]) {
        tests.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    }

    pub(crate) fn sort_key(&self) -> (&str, &OsStr) {
        (&self.suite.name, self.path.as_os_str())
    }

    pub(crate) fn read(&self) -> Result<Vec<u8>, Error> {
        let path = self.source_path();
        fs::read(&path).map(to_utf8).map_err(|error| Error::io("read", &path, &error))
    }

    /// `%t` without its `.tmp`.
    pub(crate) fn temp_base(&self) -> PathBuf {
        let mut base = self.suite.exec_root.join(&self.path);
        base.set_file_name("Output");
        base.extend(self.path.file_name());
        base
    }

    pub(crate) fn path_in_suite(&self) -> Cow<'_, str> {
        self.path.to_string_lossy()
    }
}
