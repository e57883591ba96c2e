//! One test of a session, as a worker sees it.

use std::path::{Path, PathBuf};

use corolit_lit::{Executor, Expectation, Session, SessionFlags};
use corolit_shell::{List, Shell};
use corolit_tool::{Invocation, Status, Toolbox};

/// The status of a tool that could not do its job.
pub const UNABLE: Status = 2;

/// A command line after substitution.
pub struct RunLine {
    pub line: usize,
    pub text: String,
    pub list: List,
}

pub struct Test<'run> {
    pub path: PathBuf,
    pub in_suite: &'run corolit_lit::Test,
    pub executor: &'run Executor<'run>,
    pub toolbox: &'run Toolbox,
}

impl<'run> Test<'run> {
    pub fn new(
        in_suite: &'run corolit_lit::Test,
        executor: &'run Executor<'run>,
        toolbox: &'run Toolbox,
    ) -> Self {
        Self { path: in_suite.source_path(), in_suite, executor, toolbox }
    }

    /// The commands that the test runs. Those that the suite puts first count as line 1.
    pub fn run_lines(&self) -> Result<Vec<RunLine>, String> {
        let script = self.in_suite.script().map_err(|error| error.to_string())?;
        let own = script.run_lines.into_iter().map(|run| (run.line, run.expanded));
        let parse = |(line, text): (usize, String)| {
            let list = corolit_shell::parse(&text, self.in_suite.dialect());
            Ok(RunLine { line, list: list.map_err(|error| format!("line {line}: {error}"))?, text })
        };
        script.before.into_iter().map(|text| (1, text)).chain(own).map(parse).collect()
    }

    pub fn shell(&self) -> Shell {
        self.executor.shell(self.in_suite)
    }

    pub fn features(&self) -> Vec<String> {
        self.in_suite.features().map(str::to_owned).collect()
    }

    pub fn expectation(&self) -> Result<Expectation, String> {
        self.executor.expectation(self.in_suite).map_err(|error| error.to_string())
    }
}

/// A session of the tests at `paths`, and all their indices. An error has been reported.
pub fn open(
    invocation: &mut Invocation<'_>,
    flags: &SessionFlags,
    paths: &[PathBuf],
) -> Result<(Session, Vec<usize>), Status> {
    let session =
        Session::open(invocation, flags, paths).map_err(|cause| invocation.fail(UNABLE, cause))?;
    let indices = (0..session.tests().len()).collect();
    Ok((session, indices))
}

/// What messages call a test: its path from `cwd`, if it is below that.
pub fn shown_path(test: &corolit_lit::Test, cwd: &Path) -> String {
    let path = test.source_path();
    path.strip_prefix(cwd).unwrap_or(&path).display().to_string()
}
