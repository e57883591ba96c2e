//! Reading the configuration of a suite and of each of its folders, each file once.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Suites, real};
use crate::Error;
use crate::config::toml::{self, Layer};
use crate::config::{Config, scrubbed_environment, surround_path};
use crate::host::OwnLinks;
use crate::python::Python;
use crate::suite::Suite;

impl Suites {
    fn config_file(&self, folder: &Path, endings: &[&str]) -> Option<PathBuf> {
        let prefix = &self.flags.config_prefix;
        endings
            .iter()
            .map(|ending| folder.join(format!("{prefix}.{ending}")))
            .find(|file| file.is_file())
    }

    /// The suite whose configuration is in `folder`, if there is one.
    pub(super) fn suite_at(&mut self, folder: &Path) -> Result<Option<Arc<Suite>>, Error> {
        if let Some(known) = self.roots.get(folder) {
            return Ok(known.clone());
        }
        let file = self.config_file(folder, &["site.cfg.py", "site.cfg", "toml", "cfg.py", "cfg"]);
        let suite = file.map(|file| self.load_suite(folder, &file)).transpose()?;
        self.roots.insert(folder.to_path_buf(), suite.clone());
        Ok(suite)
    }

    pub(super) fn load_suite(&mut self, folder: &Path, file: &Path) -> Result<Arc<Suite>, Error> {
        if file.extension().is_some_and(|extension| extension == "toml") {
            return self.native_suite(file, Layer::read_suite(file)?).map(Arc::new);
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
            source_root: root(loaded.source_root.map(|root| root.0)),
            exec_root: root(self.flags.exec_root.clone().or(loaded.exec_root.map(|root| root.0))),
            config: Arc::new(config),
            native: None,
            host: Arc::clone(&self.host),
        }))
    }

    pub(super) fn native_suite(&mut self, file: &Path, layer: Layer) -> Result<Suite, Error> {
        if let Some(missing) = self.flags.path.iter().find(|folder| !folder.is_dir()) {
            return Err(Error(format!("--path names {}, which is no folder", missing.display())));
        }
        let folder = file.parent().unwrap_or(file);
        let mut environment = scrubbed_environment(&self.env, &[]);
        let OwnLinks { program, tools } = self.host.own_links()?;
        match layer.prefer_own_tools {
            Some(true) => surround_path(&mut environment, &[program, tools], &[]),
            _ => surround_path(&mut environment, &[program], &[tools]),
        }
        surround_path(&mut environment, &self.flags.path, &[]);
        let mut config = toml::defaults(environment);
        layer.apply(&mut config, file, &self.env)?;

        let root = |path: Option<&PathBuf>| {
            real(&self.absolute(&folder.join(path.unwrap_or(&PathBuf::new()))))
        };
        let source_root = root(layer.source_root.as_ref());
        layer.check_tables(file, &source_root)?;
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
            native: Some((file.to_path_buf(), layer)),
            host: Arc::clone(&self.host),
        })
    }

    /// The settings of the folder at `path` in `suite`: those from above, and then its own.
    pub(super) fn folder_config(
        &mut self,
        suite: &Arc<Suite>,
        path: &Path,
    ) -> Result<Arc<Config>, Error> {
        let key = (Arc::as_ptr(suite).addr(), suite.source_root.join(path));
        if let Some(config) = self.folders.get(&key) {
            return Ok(Arc::clone(config));
        }
        let mut config = match path.parent() {
            Some(parent) => self.folder_config(suite, parent)?,
            None => Arc::clone(&suite.config),
        };
        let folder = &key.1;
        let local_toml = self.config_file(folder, &["local.toml"]);
        let local_python = self.config_file(folder, &["local.cfg.py", "local.cfg"]);
        let of_other_kind = |file: &Path, kind: &str| {
            Error(format!(
                "{} would be ignored, as its suite is configured in {kind}",
                file.display()
            ))
        };
        if let Some((suite_file, layer)) = &suite.native {
            if let Some(file) = local_python.filter(|_| suite_file.exists()) {
                return Err(of_other_kind(&file, "TOML"));
            }
            for table in layer.tables_for(path) {
                table.apply(Arc::make_mut(&mut config), suite_file, &self.env)?;
            }
            if let Some(file) = local_toml {
                Layer::read_local(&file)?.apply(Arc::make_mut(&mut config), &file, &self.env)?;
            }
        } else if let Some(file) = local_toml {
            return Err(of_other_kind(&file, "Python"));
        } else if let Some((file, python)) = local_python.zip(self.python.as_mut()) {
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
