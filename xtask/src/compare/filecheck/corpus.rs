//! Real tests as cases: a test's checks, with what `opt` prints for it as the input.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::Case;

/// Longer tests cost more and find nothing new.
const LONGEST: usize = 16 << 10;

/// A case for each test under `folder` whose first RUN line is `opt ... | FileCheck %s ...`.
pub fn read(folder: &Path, opt: &Path) -> io::Result<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if !path.is_file() {
            continue;
        }
        let checks = fs::read(&path)?;
        let flags = (checks.len() <= LONGEST).then(|| flags(&String::from_utf8_lossy(&checks)));
        let Some([opt_flags, flags]) = flags.flatten() else { continue };
        let mut command = Command::new(opt);
        command.args(opt_flags).stdin(File::open(&path)?).stderr(Stdio::null());
        let output = command.output()?;
        if output.status.success() {
            cases.push(Case { checks, input: output.stdout, flags, ..Case::default() });
        }
    }
    println!("{} real tests from {}", cases.len(), folder.display());
    Ok(cases)
}

/// The flags for `opt` and for FileCheck, unless they need a substitution.
fn flags(test: &str) -> Option<[Vec<String>; 2]> {
    let (_, line) = test.lines().find_map(|line| line.split_once("RUN: opt "))?;
    let (opt, filecheck) = line.split_once("| FileCheck")?;
    let words = |text| {
        let mut words = shlex::split(text)?;
        words.retain(|word| !matches!(word.as_str(), "<" | "%s" | "<%s" | "2>&1"));
        words.iter().all(|word| !word.contains(['%', '|'])).then_some(words)
    };
    Some([words(opt)?, words(filecheck)?])
}
