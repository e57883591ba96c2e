//! No mutation of a `lit.toml`, of a test's directives or of a command line makes its reader panic.
//!
//! `COROLIT_MUTATIONS` sets how many to try of each.

use std::path::Path;
use std::{env, fs};

use corolit_lit::{Error, Suites, Test};
use corolit_shell::{Dialect, parse};
use corolit_tool::Invocation;

const CONFIG: &str = r#"name = "é"
suffixes = ['.t']
features = ['a']
timeout = 3
after = ['x %s']
path = ["."]
parallelism-groups = { g = 1 }
environment.A = "\u0031"
[substitutions]
'%x' = '%t y'
[folders.f]
shell = 'lit'
retries = 0x2 # two
"#;

const DIRECTIVES: &str = r#"DEFINE: %{d} = a \
DEFINE: %x
REQUIRES: !(a || b) && c{{[0-9]+}}, \
REQUIRES: d
XFAIL: *
RUN: %{d} %(line+1) <%:s "%S" '%/p' %basename_t \
RUN: %if a %{ %{/t:real} %} %else %{ %% %{/s:regex_replacement} %}
REDEFINE: %{d} =
ALLOW_RETRIES: 1
END.
"#;

const COMMAND: &str = r#"A=$(b "${C}\"" 'd') not e\ f *.g 2>&1 <h |& (i; j $?) >>k && l || m &>n"#;

/// Has `read` try mutations of `text`. Enough must get through, and enough not, to test both ways.
fn try_mutations(text: &str, mut read: impl FnMut(&[u8]) -> bool) {
    let count = env::var("COROLIT_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    assert!(read(text.as_bytes()));
    let accepted = (0..count).filter(|_| read(&mutate(text, &mut random))).count();
    assert!(
        accepted > count / 50 && accepted < count - count / 50,
        "{accepted} of {count} were read"
    );
}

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

/// A test of the suite in `folder`, which gets `config`.
fn load(folder: &Path, config: &[u8]) -> Result<Test, Error> {
    fs::write(folder.join("lit.toml"), config).unwrap();
    fs::create_dir_all(folder.join("f")).unwrap();
    let mut invocation = Invocation::new("lit", [""; 0]);
    invocation.cwd = folder.into();
    invocation.env.set("TMPDIR", folder);
    Suites::new(&invocation).unwrap().test(Path::new("f/a.t"))
}

#[test]
fn configurations_are_read_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    try_mutations(CONFIG, |config| match load(folder.path(), config) {
        Ok(test) => test.script_of(b"RUN: %x").is_ok(),
        Err(error) => {
            assert!(error.to_string().contains("lit.toml"), "{error}");
            false
        }
    });
}

#[test]
fn directives_are_read_or_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let test = load(folder.path(), CONFIG.as_bytes()).unwrap();
    try_mutations(DIRECTIVES, |text| {
        let script = test.script_of(text);
        script.inspect_err(|error| assert!(error.to_string().contains("a.t:"), "{error}")).is_ok()
    });
}

#[test]
fn commands_are_parsed_or_refused() {
    try_mutations(COMMAND, |line| {
        let line = String::from_utf8_lossy(line);
        parse(&line, Dialect::Lit).is_ok() | parse(&line, Dialect::Extended).is_ok()
    });
}
