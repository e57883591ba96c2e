//! Each C++ program in `library/` prints what its `// prints:` comments say, as it did when built
//! natively. They are ignored on a machine without Clang.

use std::path::Path;
use std::process::Command;

use corolit_tool::Invocation;
use libtest_mimic::{Arguments, Failed, Trial};

const CLANG: &str = "clang++-22";

/// Above -O0, the headers bring more of the library's code with them. Only the last form has its
/// coroutines split, and whatever else an optimiser writes.
const FORMS: [(&str, &[&str]); 3] = [
    ("-O0", &["-O0", "-Xclang", "-disable-llvm-passes"]),
    ("-O2", &["-O2", "-Xclang", "-disable-llvm-passes"]),
    ("optimised", &["-O2"]),
];

fn main() {
    let has_clang = Command::new(CLANG).arg("--version").output().is_ok();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library");
    let mut trials = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        for (form, flags) in FORMS {
            let path = entry.as_ref().unwrap().path();
            let name = format!("{} {form}", path.file_stem().unwrap().display());
            let trial = Trial::test(name, move || check(&path, flags));
            trials.push(trial.with_ignored_flag(!has_clang));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn check(path: &Path, flags: &[&str]) -> Result<(), Failed> {
    let emit = ["-std=c++20", "-S", "-emit-llvm", "-o-"];
    let compiled = Command::new(CLANG).args(emit).args(flags).arg(path).output()?;
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));

    let (mut output, mut errors) = (Vec::new(), Vec::new());
    let mut invocation = Invocation::new("lli", ["-"]);
    invocation.stdin = Box::new(&compiled.stdout[..]);
    (invocation.stdout, invocation.stderr) = (Box::new(&mut output), Box::new(&mut errors));
    let status = corolit_interp::run::run(&mut invocation);
    drop(invocation);
    assert_eq!(status, 0, "{}", String::from_utf8_lossy(&errors));

    let source = std::fs::read_to_string(path)?;
    let expected = source.lines().filter_map(|line| line.trim().strip_prefix("// prints: "));
    assert_eq!(Vec::from_iter(str::from_utf8(&output)?.lines()), Vec::from_iter(expected));
    Ok(())
}
