//! Suites and their tests, and the surroundings that a test runs in.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use corolit_shell::{Dialect, Programs, Shell};
use corolit_tool::Cancellation;
use tempfile::TempDir;

use crate::config::toml::Layer;
use crate::config::{Config, ShellKind};
use crate::{Error, Script, script};

/// What all the tests of a run share.
#[derive(Debug)]
pub(crate) struct Host {
    pub programs: Arc<Programs>,
    /// A command to run every program under.
    pub wrapper: Vec<OsString>,
    /// Holds the links to our own tools, and the tests' temporary files. It goes with the run.
    pub scratch: TempDir,
    pub keeps_outer_tmp: bool,
    pub per_test_coverage: bool,
}

impl Host {
    /// What `TMPDIR` and its like are set to, unless the user keeps their own.
    pub fn temporary_folder(&self) -> Option<&str> {
        self.scratch.path().to_str().filter(|_| !self.keeps_outer_tmp)
    }
}

#[derive(Debug)]
pub(crate) struct Suite {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub config: Arc<Config>,
    /// The `lit.toml`, with the folder that it is in.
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

    /// Whether a condition, such as `a && !b`, holds for this test's features.
    pub fn satisfies(&self, condition: &str) -> Result<bool, Error> {
        script::evaluate(condition, &self.config.features).map_err(Error)
    }

    /// The patterns of the substitutions that the suite adds to lit's own.
    pub fn substitution_keys(&self) -> impl Iterator<Item = &str> {
        self.config.substitutions.iter().map(|substitution| substitution.pattern.source())
    }

    /// Reads the file's directives.
    pub fn script(&self) -> Result<Script, Error> {
        self.script_of(&self.read()?)
    }

    /// The directives that the file would have if it held `text`.
    pub fn script_of(&self, text: &[u8]) -> Result<Script, Error> {
        let directives = script::scan(text).map_err(|fault| fault.in_file(self))?;
        directives.expand(self).map_err(|fault| fault.in_file(self))
    }

    /// The syntax to parse its RUN lines in. For `bash`, this is the nearest one.
    pub fn dialect(&self) -> Dialect {
        if self.config.shell == ShellKind::Lit { Dialect::Lit } else { Dialect::Extended }
    }

    /// A shell in the folder and the environment that the test runs in, where `%t` can be written.
    /// Keep the test for as long as the shell: the run's temporary files go with its last test.
    pub fn shell(&self, cancellation: &Cancellation) -> Shell {
        let (host, temp_base) = (&self.suite.host, self.temp_base());
        let output = temp_base.parent().unwrap_or(&temp_base);
        // A test that writes nothing runs in a read-only tree. One that does is told then.
        let _ = fs::create_dir_all(output);

        let mut options = corolit_shell::Options::default();
        options.dialect = self.dialect();
        options.ignore_pipe_failures = self.config.ignore_pipe_failures;
        options.short_reports = self.config.is_native();
        options.wrapper.clone_from(&host.wrapper);
        options.programs = Arc::clone(&host.programs);
        options.cancellation = cancellation.clone();

        let mut env = self.config.environment.clone();
        env.set("LIT_CURRENT_TESTCASE", self.name());
        if let Some(folder) = host.temporary_folder() {
            for name in ["TMPDIR", "TMP", "TEMP", "TEMPDIR"] {
                env.set(name, folder);
            }
        }
        if host.per_test_coverage {
            let stem = self.path.file_stem().unwrap_or_default().display();
            env.set("LLVM_PROFILE_FILE", format!("{stem}-%p-%m.profraw"));
        }
        Shell::new(options, output.parent().unwrap_or(output).to_path_buf(), env)
    }

    /// Puts tests in order of name.
    pub(crate) fn sort(tests: &mut [Self]) {
        tests.sort_by(|a, b| {
            (&a.suite.name, a.path.as_os_str()).cmp(&(&b.suite.name, b.path.as_os_str()))
        });
    }

    pub(crate) fn read(&self) -> Result<Vec<u8>, Error> {
        let path = self.source_path();
        fs::read(&path).map_err(|error| Error::io("read", &path, &error))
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
