//! The walk below a path. It follows links to folders, and refuses a loop of them.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use super::{Suites, real};
use crate::config::Config;
use crate::python::Python;
use crate::suite::Suite;
use crate::{Error, Test};

/// Folders that never hold tests.
const NEVER_SEARCHED: [&str; 3] = ["Output", ".git", ".svn"];

pub(super) struct Search<'run> {
    suites: &'run mut Suites,
    tests: &'run mut Vec<Test>,
    /// The device and inode of each folder that leads to the current one.
    above: Vec<(u64, u64)>,
}

impl<'run> Search<'run> {
    /// A search that adds what it finds to `tests`.
    pub fn new(suites: &'run mut Suites, tests: &'run mut Vec<Test>) -> Self {
        Self { suites, tests, above: Vec::new() }
    }

    pub fn file(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<(), Error> {
        let config = self.suites.folder_config(suite, path.parent().unwrap_or(path))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(python) = self.finder(&config) {
            let found = python.find_tests(suite, &config, path, false)?;
            self.tests.extend(found);
        } else if suite.source_root.join(path).exists()
            && (config.is_standalone || config.is_test_name(&name))
        {
            self.tests.push(Test::new(suite, &config, path.into()));
        }
        Ok(())
    }

    pub fn folder(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<(), Error> {
        let folder = suite.source_root.join(path);
        let unreadable = |error| Error::io("read", &folder, &error);
        let identity = fs::metadata(&folder).map(|it| (it.dev(), it.ino())).map_err(unreadable)?;
        if self.above.contains(&identity) {
            let folder = folder.display();
            return Err(Error(format!(
                "{folder} leads back to a folder above it: a loop of links"
            )));
        }
        let config = self.suites.folder_config(suite, path)?;
        if config.is_standalone || self.suites.cancellation.is_cancelled() {
            return Ok(());
        }
        let found =
            self.finder(&config).map(|python| python.find_tests(suite, &config, path, true));
        let takes_files = found.is_none();
        self.tests.extend(found.transpose()?.into_iter().flatten());

        self.above.push(identity);
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let (file_name, kind) = (entry.file_name(), entry.file_type().map_err(unreadable)?);
            let (name, path) = (file_name.to_string_lossy(), path.join(&file_name));
            if kind.is_dir() || kind.is_symlink() && entry.path().is_dir() {
                if !NEVER_SEARCHED.contains(&&*name) && !config.is_excluded(&name) {
                    self.subfolder(suite, &path)?;
                }
            } else if takes_files
                && (kind.is_file() || kind.is_symlink())
                && config.is_test_name(&name)
            {
                self.tests.push(Test::new(suite, &config, path));
            }
        }
        self.above.pop();
        Ok(())
    }

    /// Goes into a folder, which may be the root of another suite, in the sources or in the build.
    fn subfolder(&mut self, suite: &Arc<Suite>, path: &Path) -> Result<(), Error> {
        let source = suite.source_root.join(path);
        let nested = match self.suites.suite_at(&suite.exec_root.join(path))? {
            None => self.suites.suite_at(&source)?,
            built => built,
        };
        // A build folder inside the sources has a configuration that points back up at them.
        let points_up = |nested: &Arc<Suite>| {
            Arc::ptr_eq(nested, suite)
                || real(&source).parent().is_some_and(|up| up.starts_with(&nested.source_root))
        };
        match nested {
            Some(nested) if points_up(&nested) => Ok(()),
            Some(nested) => self.folder(&nested, Path::new("")),
            None if source == suite.exec_root => Ok(()),
            None => self.folder(suite, path),
        }
    }

    /// Python, if the folder's format has its own way of finding tests.
    fn finder(&mut self, config: &Config) -> Option<&mut Python> {
        self.suites.python.as_mut().filter(|_| config.python.is_some_and(|it| it.finds_tests))
    }
}
