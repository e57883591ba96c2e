//! Compiles one C++ file: front end, lowering, proof, back end.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::{fs, path};

use corolit_tool::{Invocation, Status};
use memchr::memmem;

use crate::Flags;
use crate::job::Job;
use crate::plan::Plan;
use crate::process;
use crate::scratch::Scratch;

/// The releases that `opt` knows. It takes a later one for the last of these.
const RELEASES: std::ops::RangeInclusive<u32> = 14..=23;

/// The status of `verify` for a difference.
const SHOWN_WRONG: Status = 1;
/// A build should not wait for a long `main`, so `--prove` runs one for about a second.
const MAX_STEPS: u64 = 10_000_000;

/// Longer commands go in a response file, as the system limits their length.
const MAX_COMMAND_BYTES: usize = 100 << 10;

pub(crate) fn run(
    invocation: &mut Invocation<'_>,
    flags: &Flags,
    plan: &Plan,
) -> io::Result<Status> {
    if !may_have_coroutine(invocation, &plan.job) {
        return process::hand_over(invocation, &flags.command);
    }
    let _ = invocation.stderr.write_all(plan.diagnostics().as_bytes());
    write_database_entry(invocation, &flags.command);
    let status = Compilation { invocation, plan, proves: flags.prove }.run()?;
    // As the driver does, so that no build takes an old object for the new one.
    let object = invocation.resolve(plan.job.output());
    if status != 0 && object.is_file() {
        let _ = fs::remove_file(object);
    }
    Ok(status)
}

/// False only if no keyword of coroutines is in the file, or in what it includes. The preprocessor
/// takes a small part of the time of a compilation.
fn may_have_coroutine(invocation: &Invocation<'_>, job: &Job) -> bool {
    let has_keyword = |text: &[u8]| {
        ["co_await", "co_yield", "co_return"]
            .iter()
            .any(|word| memmem::find(text, word.as_bytes()).is_some())
    };
    let source = invocation.resolve(job.source());
    // A pipe can be read only once.
    if !source.is_file() || job.uses_precompiled_code() {
        return true;
    }
    fs::read(source).is_ok_and(|text| has_keyword(&text))
        || process::query(invocation, &job.preprocessor())
            .is_none_or(|output| has_keyword(&output.stdout))
}

/// `-MJ` asks for a file that the driver writes itself.
fn write_database_entry(invocation: &Invocation<'_>, command: &[OsString]) {
    if command.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ")) {
        process::query(
            invocation,
            &[&command[..1], &["-fdriver-only".into()], &command[1..]].concat(),
        );
    }
}

struct Compilation<'a, 'io> {
    invocation: &'a mut Invocation<'io>,
    plan: &'a Plan,
    proves: bool,
}

impl Compilation<'_, '_> {
    fn run(&mut self) -> io::Result<Status> {
        let emitted = Scratch::new(b"")?;
        let status = self.run_clang(self.plan.job.front_end(&emitted.path()))?;
        if status != 0 {
            return Ok(status);
        }
        let ir = emitted.into_contents()?;
        if memmem::find(&ir, b"@llvm.coro.id(").is_none() {
            // Instrumentation numbers its symbols with a counter that the text of a module loses.
            if self.plan.job.is_instrumented()
                && self.invocation.resolve(self.plan.job.source()).is_file()
            {
                return self.run_clang(self.plan.job.whole_again());
            }
            return self.generate_code(&ir);
        }
        let Some(lowered) = self.lower(&ir) else { return self.generate_code(&ir) };
        if self.proves && !self.prove(&ir) {
            return Ok(1);
        }
        drop(ir);
        self.generate_code(&lowered)
    }

    fn passes(&self) -> String {
        format!("--passes=default<{}>", self.plan.job.level())
    }

    /// `None`, after a warning, if the passes refuse the module.
    fn lower(&mut self, ir: &[u8]) -> Option<Vec<u8>> {
        let mut args = vec!["-S".to_owned(), self.passes()];
        if let Some(release) = self.plan.release().filter(|release| RELEASES.contains(release)) {
            args.push(format!("--llvm-version={release}"));
        }
        for (flag, ours) in
            [("-Rpass=", "--pass-remarks="), ("-Rpass-missed=", "--pass-remarks-missed=")]
        {
            args.extend(self.plan.job.last_value(flag).map(|passes| format!("{ours}{passes}")));
        }
        let ToolOutput { status, stdout, stderr } = self.call_tool("opt", args, ir);
        if status != 0 {
            self.diagnose("warning", "its coroutines are left for Clang to lower", &stderr);
            return None;
        }
        let _ = self.invocation.stderr.write_all(&stderr);
        Some(stdout)
    }

    /// Returns false if a split is shown wrong.
    fn prove(&mut self, ir: &[u8]) -> bool {
        let args = vec![
            "--prove".to_owned(),
            format!("--max-steps={MAX_STEPS}"),
            self.passes(),
            "-".to_owned(),
        ];
        let ToolOutput { status, stdout, stderr } = self.call_tool("verify", args, ir);
        let report = [stdout, stderr].concat();
        match status {
            0 => {}
            SHOWN_WRONG => self.diagnose("error", "a coroutine is lowered wrongly", &report),
            _ => self.diagnose("warning", "the split of a coroutine is not proved", &report),
        }
        status != SHOWN_WRONG
    }

    fn generate_code(&mut self, ir: &[u8]) -> io::Result<Status> {
        let (job, module) = (&self.plan.job, Scratch::new(ir)?);
        let mut more = Vec::new();
        if self.plan.release() == Some(14) && memmem::find(ir, b"(ptr ").is_some() {
            more.extend(["-mllvm", "-opaque-pointers"].map(String::from));
        }
        // A module is named after the file that it is read from, and sanitizers report that name.
        // So the back end is shown the IR under the name of the source.
        let source = path::absolute(self.invocation.resolve(job.source()))?;
        let overlay = match source.to_str() {
            Some(name) if source.is_file() => Some(overlay_of(name, &module)?),
            _ => None,
        };
        let words = match &overlay {
            Some(overlay) => {
                more.extend(["-ivfsoverlay".to_owned(), overlay.path()]);
                job.back_end(job.source(), &more)
            }
            None => job.back_end(OsStr::new(&module.path()), &more),
        };
        self.run_clang(words)
    }

    fn run_clang(&mut self, words: Vec<OsString>) -> io::Result<Status> {
        if words.iter().map(|word| word.len()).sum::<usize>() <= MAX_COMMAND_BYTES {
            return process::run(self.invocation, &words);
        }
        let (program, args) = words.split_at(2);
        let file = Scratch::new(&response_file(args))?;
        process::run(self.invocation, &[program, &[format!("@{}", file.path()).into()]].concat())
    }

    fn call_tool(&self, name: &str, args: Vec<String>, input: &[u8]) -> ToolOutput {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let mut call = Invocation::new(&format!("corolit {name}"), args);
        call.cancellation = self.invocation.cancellation.clone();
        call.toolbox = self.invocation.toolbox.clone();
        call.stdin = Box::new(input);
        call.stdout = Box::new(&mut stdout);
        call.stderr = Box::new(&mut stderr);
        let status = match call.toolbox.subcommand(name) {
            Some(tool) => tool(&mut call),
            None => call.fail(2, "this program has no such tool"),
        };
        drop(call);
        ToolOutput { status, stdout, stderr }
    }

    fn diagnose(&mut self, severity: &str, message: &str, details: &[u8]) {
        let (source, name) = (self.plan.job.source().display(), &self.invocation.name);
        let headline = format!("{source}: {severity}: {message} [{name}]\n");
        let _ = self.invocation.stderr.write_all(&[headline.as_bytes(), details].concat());
    }
}

struct ToolOutput {
    status: Status,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

/// A virtual file system for Clang, in which the file `name` has the contents of another.
fn overlay_of(name: &str, contents: &Scratch) -> io::Result<Scratch> {
    let file =
        serde_json::json!({ "type": "file", "name": name, "external-contents": contents.path() });
    let overlay = serde_json::json!({ "version": 0, "use-external-names": false, "roots": [file] });
    Scratch::new(overlay.to_string().as_bytes())
}

fn response_file(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_encoded_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}
