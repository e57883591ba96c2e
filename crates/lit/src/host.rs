//! What all the tests of a run share: the programs that they call, and a temporary folder.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use corolit_shell::{Prefork, Programs};
use corolit_tool::{Invocation, Toolbox, describe_io_error};
use tempfile::TempDir;

use crate::Error;
use crate::flags::{ConfigFlags, Manner, Release};
use crate::lifeline::{Lifeline, Note};

#[derive(Debug)]
pub(crate) struct Host {
    pub programs: Arc<Programs>,
    pub prefork: Option<Arc<Prefork>>,
    /// Why `--prefork` has no effect.
    pub prefork_warning: Option<String>,
    /// Set in a worker process.
    pub lifeline: OnceLock<Arc<Lifeline>>,
    pub release: Release,
    pub manner: Manner,
    /// A command to run every program under.
    pub wrapper: Vec<OsString>,
    pub per_test_coverage: bool,
    /// Whether every internal shell is the extended one.
    pub has_shell_extensions: bool,
    /// Whether a test's failing commands are offered to `lit_config.test_updaters`.
    pub updates_tests: bool,
    toolbox: Toolbox,
    /// Holds the links to our own tools, and the tests' temporary files. It goes with the run.
    scratch: TempDir,
    keeps_outer_tmp: bool,
}

/// Folders of links to this program. Being on `PATH`, they also serve scripts that a test starts.
pub(crate) struct OwnLinks {
    /// Holds `corolit`.
    pub program: PathBuf,
    /// Holds `opt`, `FileCheck` and the rest.
    pub tools: PathBuf,
}

impl Host {
    pub fn new(invocation: &Invocation<'_>, flags: &ConfigFlags) -> Result<Self, Error> {
        let tmp = invocation.env.get("TMPDIR").filter(|tmp| !tmp.is_empty());
        let tmp = invocation.resolve(tmp.unwrap_or("/tmp".as_ref()));
        let scratch = tempfile::Builder::new().prefix("lit-tmp-").tempdir_in(&tmp);
        let scratch = scratch.map_err(|error| Error::io("make a folder in", &tmp, &error))?;
        let (prefork, prefork_warning) = match flags.prefork {
            false => (None, None),
            // The profile's name is read before `main`.
            true if flags.per_test_coverage => (None, Some("each test has its own profile".into())),
            true => match Prefork::new(scratch.path().join(".prefork")) {
                Ok(prefork) => (Some(Arc::new(prefork)), None),
                Err(error) => (None, Some(describe_io_error(&error))),
            },
        };
        let programs = Programs::new(invocation.toolbox.clone())
            .isolate(flags.isolate)
            .replace_outside_tools(flags.builtin_tools);
        Ok(Self {
            programs: Arc::new(programs),
            prefork,
            prefork_warning,
            lifeline: OnceLock::new(),
            release: flags.lit_version,
            manner: flags.manner,
            wrapper: flags.valgrind_command(),
            per_test_coverage: flags.per_test_coverage,
            has_shell_extensions: flags.shell_extensions,
            updates_tests: flags.execution.update_tests,
            toolbox: invocation.toolbox.clone(),
            scratch,
            keeps_outer_tmp: invocation.env.get("LIT_PRESERVES_TMP").is_some(),
        })
    }

    /// Tells the runner what this worker is doing, if this is a worker.
    pub fn note(&self, note: Note<()>) {
        if let Some(lifeline) = self.lifeline.get() {
            lifeline.send(&note);
        }
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// `TMPDIR` and its like, unless the user keeps their own.
    pub fn temporary_variables(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let folder = self.scratch().to_str().filter(|_| !self.keeps_outer_tmp);
        ["TMPDIR", "TMP", "TEMP", "TEMPDIR"]
            .into_iter()
            .filter_map(move |name| Some((name, folder?)))
    }

    /// Makes the links, the first time that they are wanted.
    pub fn own_links(&self) -> Result<OwnLinks, Error> {
        let [program, tools] = [".corolit", ".tools"].map(|name| self.scratch().join(name));
        if let Some(executable) = self.toolbox.executable().filter(|_| !tools.exists()) {
            let names = self.toolbox.tools().iter().flat_map(|tool| tool.link_names);
            let mut links = names.map(|name| tools.join(name)).chain([program.join("corolit")]);
            fs::create_dir(&program)
                .and_then(|()| fs::create_dir(&tools))
                .and_then(|()| links.try_for_each(|link| symlink(executable, link)))
                .map_err(|error| Error::io("make links in", self.scratch(), &error))?;
        }
        Ok(OwnLinks { program, tools })
    }

    /// The Python of the virtual environment that this program is installed in, if it is in one.
    pub fn own_python(&self) -> Option<PathBuf> {
        let folder = self.toolbox.executable()?.parent()?;
        let python = folder.join("python3");
        (folder.with_file_name("pyvenv.cfg").is_file() && python.is_file()).then_some(python)
    }
}
