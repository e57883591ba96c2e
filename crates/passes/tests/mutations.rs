//! Mutated modules and pipelines never panic, and whatever is accepted stays valid.
//!
//! `COROLIT_MUTATIONS=1000000 cargo test --release --test mutations` is the long run.

use std::fs;
use std::panic::{self, AssertUnwindSafe};

use corolit_ir::{ErrorKind, Module, ReadOptions};
use corolit_passes::{Context, Pipeline};
use fastrand::Rng;
use rayon::prelude::*;
use walkdir::WalkDir;

const PASSES: &str = "simplifycfg<thread-switches;switch-range-to-icmp>,early-cse,\
                      module(cgscc(function(instsimplify,dce))),coro-cond(globaldce),verify";

fn count() -> u64 {
    std::env::var("COROLIT_MUTATIONS").map_or(1000, |count| count.parse().expect("a number"))
}

/// The suite's modules, without their comments.
fn seeds(folders: &[&str]) -> Vec<String> {
    let folder = |name| WalkDir::new(format!("{}/../../test/{name}", env!("CARGO_MANIFEST_DIR")));
    let walk = |name| folder(name).into_iter().filter_entry(|entry| entry.file_name() != "Output");
    let mut paths: Vec<_> = folders.iter().flat_map(walk).map(|e| e.unwrap().into_path()).collect();
    paths.retain(|path| path.extension().is_some_and(|suffix| suffix == "ll"));
    paths.sort();
    let code = |text: String| text.split_inclusive('\n').filter(|l| !l.starts_with(';')).collect();
    paths.iter().map(|path| code(fs::read_to_string(path).unwrap())).collect()
}

/// Edits lines, words or bytes. A word is often swapped for one that starts alike, which tends to
/// give text that reads and means something else.
fn mutate(rng: &mut Rng, text: &str, donor: &str) -> Vec<u8> {
    let separators: &[char] =
        [&['\n'][..], &[' ', ',', '\n', '(', ')', '<', '>', ';']][rng.usize(..4).min(1)];
    let mut pieces: Vec<&str> = text.split_inclusive(separators).collect();
    let spare: Vec<&str> = donor.split_inclusive(separators).collect();
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        let ends = |piece: &str| (piece.bytes().next(), piece.bytes().last());
        match rng.u8(..8) {
            0 => pieces[at] = "",
            1 => pieces.insert(at, spare[rng.usize(..spare.len())]),
            2 => pieces.swap(at, other),
            _ => {
                let alike = pieces[other..].iter().find(|piece| ends(piece) == ends(pieces[at]));
                pieces[at] = alike.unwrap_or(&pieces[at]);
            }
        }
    }
    let mut bytes = pieces.concat().into_bytes();
    let at = rng.usize(..=bytes.len());
    match rng.u8(..16) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, rng.u8(..)),
        2 => drop(bytes.splice(at..at, *b"4294967295")),
        _ => {}
    }
    bytes
}

/// Returns whether the text is a valid module.
fn exercise(text: &[u8], pipeline: &Pipeline, opaque_pointers: bool) -> bool {
    let mut options = ReadOptions::default();
    options.opaque_pointers = opaque_pointers;
    let read = |text: &[u8]| Module::read(text, &options).and_then(|m| m.verify().map(|()| m));
    let mut module = match read(text) {
        Ok(module) => module,
        Err(error) => {
            assert!(error.render("input", text).contains(" error: "));
            return false;
        }
    };
    // Passes refuse a target that is unknown.
    if opaque_pointers && module.check_data_layout().is_ok() {
        let mut context = Context::default();
        context.verify_each = true;
        pipeline.run(&mut module, &mut context).unwrap();
    }
    read(module.to_string().as_bytes()).expect("what is printed can be read");
    true
}

/// Gives `exercise` mutants of the modules in `folders`. It says whether each is valid.
fn mutants(folders: &[&str], count: u64, exercise: impl Fn(&[u8], u64) -> bool + Sync) {
    let seeds = seeds(folders);
    let mutant = |seed| {
        let mut rng = Rng::with_seed(seed);
        let [text, donor] = [(); 2].map(|()| &seeds[rng.usize(..seeds.len())]);
        mutate(&mut rng, text, donor)
    };
    let run = |seed| panic::catch_unwind(AssertUnwindSafe(|| exercise(&mutant(seed), seed))).ok();
    let outcomes: Vec<Option<bool>> = (0..count).into_par_iter().map(run).collect();
    if let Some(seed) = outcomes.iter().position(Option::is_none) {
        panic!("seed {seed}:\n{}", String::from_utf8_lossy(&mutant(seed as u64)));
    }
    let valid = outcomes.iter().filter(|&&outcome| outcome == Some(true)).count() as u64;
    assert!(valid > count / 20, "only {valid} mutants reached the passes");
}

#[test]
fn modules() {
    let pipeline = Pipeline::parse(PASSES).unwrap();
    mutants(&["IR", "Transforms"], count(), |text, seed| exercise(text, &pipeline, seed % 4 > 0));
}

/// A coroutine may be refused, but not by the verifier after a pass, nor for an internal error.
#[test]
fn coroutines() {
    let pipelines = ["default<O0>", "default<O2>"].map(|text| Pipeline::parse(text).unwrap());
    mutants(&["Coroutines"], count() / 10, |text, seed| {
        let mut options = ReadOptions::default();
        options.opaque_pointers = true;
        let module = Module::read(text, &options).ok().filter(|module| module.verify().is_ok());
        let Some(mut module) = module else { return false };
        match pipelines[seed as usize % 2].run(&mut module, &mut Context::default()) {
            Ok(()) => module.verify().unwrap(),
            Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error}"),
        }
        true
    });
}

#[test]
fn pipelines() {
    let parses = |&seed: &u64| {
        let text = mutate(&mut Rng::with_seed(seed), PASSES, "default<O0>,no-keep-loops;é=1)");
        Pipeline::parse(&String::from_utf8_lossy(&text)).is_ok()
    };
    let accepted = (0..count()).filter(parses).count() as u64;
    assert!(0 < accepted && accepted < count());
}
