//! No mutation of a test or of a `lit.toml` makes the readers, or the shell's parser, panic.
//!
//! `COROLIT_MUTATIONS` sets how many to try.

use std::path::Path;
use std::{env, fs};

use corolit_lit::Suites;
use corolit_shell::{Dialect, parse};
use corolit_tool::Invocation;

const CONFIG: &str = "suffixes = ['.t']\nfeatures = ['a']\ntimeout = 3\nafter = ['x %s']\n\
    [substitutions]\n'%x' = '%t y'\n[folders.f]\nshell = 'lit'\n";
const TEST: &str = "DEFINE: %{d} = a \\\nDEFINE: %x\nREQUIRES: !(a || b) && c{{[0-9]+}}\n\
    RUN: A=$(b \"${C}\" 'd') %{d} %(line+1) 2>&1 <%:s |& (e; f) \\\n\
    RUN: %if a %{ %{/t:real} %} %else %{ %% %}\nREDEFINE: %{d} =\nALLOW_RETRIES: 1\n";

fn mutate(text: &str, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..5) {
        let (from, at) = (random.usize(..text.len()), random.usize(..bytes.len()));
        let piece = match random.u8(..8) {
            0 => &[random.u8(..)],
            1 => "é".as_bytes(),
            _ => &text.as_bytes()[from..text.len().min(from + random.usize(..8))],
        };
        bytes.splice(at..bytes.len().min(at + random.usize(..4)), piece.iter().copied());
    }
    bytes
}

#[test]
fn mutations_are_read_or_refused() {
    let count = env::var("COROLIT_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let mut invocation = Invocation::new("lit", [""; 0]);
    invocation.cwd = folder.path().into();
    let load = |config: &[u8]| {
        fs::write(folder.path().join("lit.toml"), config).unwrap();
        Suites::new(&invocation).unwrap().test(Path::new("f/a.t"))
    };
    let test = load(CONFIG.as_bytes()).unwrap();
    let mut parsed = 0;
    for round in 0..count {
        if round % 10 == 0
            && let Err(error) = load(&mutate(CONFIG, &mut random))
        {
            assert!(error.to_string().contains("lit.toml"), "{error}");
        }
        for line in test.script_of(&mutate(TEST, &mut random)).iter().flat_map(|it| &it.run_lines) {
            let dialects = [Dialect::Lit, Dialect::Extended];
            parsed += dialects.iter().flat_map(|&dialect| parse(&line.expanded, dialect)).count();
        }
    }
    assert!(parsed > count / 10 && parsed < count * 2, "{parsed} lines parsed");
}
