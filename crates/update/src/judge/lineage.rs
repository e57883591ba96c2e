//! Follows IR through the files that a test's commands read and write.
//!
//! ```text
//! RUN: my-opt %s -o %t.bc                    %t.bc comes from the test's IR,
//! RUN: llvm-dis < %t.bc | FileCheck %s       and so does what FileCheck reads
//! ```

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use corolit_shell::{Command, RedirectKind};
use corolit_tool::{to_utf8, unescape_os};
use rustc_hash::FxHashMap;

use super::structure::defines_a_function;
use crate::commands::words;
use crate::parts::parts;

/// What some output was made from.
#[derive(Clone, Default)]
pub struct Origin {
    /// The test's IR, if that leads to it. Otherwise the first IR on each way that does.
    pub modules: Vec<String>,
    /// The words of the commands on those ways.
    pub words: Vec<String>,
    /// Whether a filter or a stream of messages may have made it less, or more, than a module.
    pub may_be_excerpt: bool,
}

impl Origin {
    fn merge(&mut self, other: &Self) {
        let new = other.modules.iter().filter(|it| !self.modules.contains(it)).cloned();
        self.modules.extend(new.collect::<Vec<_>>());
        self.words.extend_from_slice(&other.words);
        self.may_be_excerpt |= other.may_be_excerpt;
    }
}

/// The origins of the files that a test has written so far.
pub struct Lineage<'a> {
    test: &'a Path,
    written: FxHashMap<PathBuf, Origin>,
}

/// A pipeline that is about to run, and the files that it names.
pub struct Pending {
    files: Vec<Mention>,
    origin: Origin,
}

struct Mention {
    path: PathBuf,
    is_output: bool,
    stamp: Option<Stamp>,
}

type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

impl<'a> Lineage<'a> {
    pub fn new(test: &'a Path) -> Self {
        Self { test, written: FxHashMap::default() }
    }

    /// Notes the state of the files that `commands` name.
    pub fn before(&self, commands: &[Command], cwd: &Path) -> Pending {
        let mut pending = Pending { files: Vec::new(), origin: Origin::default() };
        pending.origin.may_be_excerpt = commands.len() > 1;
        let mut mention = |name: &str, is_output| {
            let path = cwd.join(unescape_os(name));
            pending.files.push(Mention { stamp: stamp(&path), path, is_output });
        };
        for command in commands {
            let words = words(command);
            for pair in words.windows(2) {
                match pair[1].split_once('=').filter(|_| pair[1].starts_with('-')) {
                    Some((flag, value)) => mention(value, flag == "-o"),
                    None => mention(&pair[1], pair[0] == "-o"),
                }
            }
            for redirect in &command.redirects {
                mention(&redirect.target.to_string(), redirect.kind != RedirectKind::Read);
                pending.origin.may_be_excerpt |= redirect.descriptor == Some(2);
            }
            pending.origin.words.extend(words);
        }
        pending
    }

    /// The origin of what the pipeline has printed, which is also that of the files it has written.
    pub fn after(&mut self, Pending { mut files, mut origin }: Pending) -> Origin {
        files.retain(|file| file.path.is_file());
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| file.is_output || stamp(&file.path) != file.stamp);
        // A file that is changed in place is its own input.
        let inputs = if inputs.is_empty() { &outputs[..] } else { &inputs };
        for input in inputs.iter().filter(|file| !file.is_output) {
            origin.merge(&self.origin_of(&input.path));
        }
        if origin.modules.len() > 1
            && let Some(own) = read_module(self.test).filter(|it| origin.modules.contains(it))
        {
            origin.modules = vec![own];
        }
        // A wrapper may know the test's path, or have it inside a longer word.
        let reads_bitcode =
            inputs.iter().any(|file| file.path.extension().is_some_and(|it| it == "bc"));
        if origin.modules.is_empty() && !reads_bitcode {
            origin.modules.extend(read_module(self.test).filter(|test| parts(test).is_empty()));
        }
        self.written.extend(outputs.into_iter().map(|file| (file.path, origin.clone())));
        origin
    }

    pub fn origin_of(&self, file: &Path) -> Origin {
        let mut origin = self.written.get(file).cloned().unwrap_or_default();
        if origin.modules.is_empty() {
            origin.modules.extend(read_module(file));
        }
        origin
    }
}

fn read_module(path: &Path) -> Option<String> {
    // A wrapper's argument may be a program of any size.
    let is_program = fs::metadata(path).ok()?.mode() & 0o111 != 0
        && path.extension().is_none_or(|it| it != "ll");
    if is_program {
        return None;
    }
    let bytes = to_utf8(fs::read(path).ok()?);
    let text = String::from_utf8_lossy(&bytes);
    defines_a_function(&text).then(|| text.trim_start_matches('\u{feff}').to_owned())
}
