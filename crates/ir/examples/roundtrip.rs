//! Reads a module from standard input, verifies it and prints it.

use std::io::{Read, stdin, stdout};
use std::process::ExitCode;

use corolit_ir::{Module, ReadOptions};

fn main() -> std::io::Result<ExitCode> {
    let mut text = Vec::new();
    stdin().read_to_end(&mut text)?;
    match Module::read(&text, &ReadOptions::default()).and_then(|m| m.verify().map(|()| m)) {
        Ok(module) => module.write(&mut stdout()).map(|()| ExitCode::SUCCESS),
        Err(error) => {
            eprint!("{}", error.render("<stdin>", &text));
            Ok(ExitCode::FAILURE)
        }
    }
}
