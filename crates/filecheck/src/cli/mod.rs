//! FileCheck as a command. It exits with 0 for a pass, 1 for a failed check or a bad flag, and 2
//! if it could not check at all.

mod files;
mod flags;

use std::path::Path;

use corolit_tool::{Invocation, Status};

use crate::diagnostic::Printer;
use crate::matcher::Verbosity;
use crate::pattern::UNBALANCED_BRACKET;
use crate::report::dump::{self, Filter};
use crate::report::{llvm, short};
use crate::source::Source;
use crate::{CheckFile, Error, Options, Outcome};
use files::Input;
pub use flags::command;
use flags::{Dump, Flags};

const FAILED: Status = 1;
const UNUSABLE: Status = 2;

/// Runs `corolit filecheck`. Failures are short diffs, unless a flag asks for LLVM's format.
pub fn run(invocation: &mut Invocation<'_>) -> Status {
    execute(invocation, Manner { prefers_short: true, mimics_llvm: false })
}

/// Runs `FileCheck`. Failures are in LLVM's format, unless `COROLIT_FILECHECK_REPORT` is `short`.
pub fn run_as_link(invocation: &mut Invocation<'_>) -> Status {
    let report = invocation.env.get("COROLIT_FILECHECK_REPORT");
    let prefers_short = report.is_some_and(|report| report == "short");
    let mimics_llvm = invocation.env.get("COROLIT_FILECHECK_STRICT").is_none_or(|it| it != "1");
    execute(invocation, Manner { prefers_short, mimics_llvm })
}

/// What depends on the name that the tool is called by.
#[derive(Clone, Copy)]
struct Manner {
    prefers_short: bool,
    /// Whether to go on after a malformed `--implicit-check-not`, and to fail with the status that
    /// FileCheck 22 has.
    mimics_llvm: bool,
}

fn execute(invocation: &mut Invocation<'_>, manner: Manner) -> Status {
    let (status, report) = match Flags::parse(invocation) {
        Err(message) => (FAILED, message.into_bytes()),
        Ok(flags) => match information(invocation, &flags) {
            Some(text) => return invocation.finish(&text, 0),
            None => check(invocation, &flags, manner).unwrap_or_else(|refusal| refusal),
        },
    };
    // There is nowhere left to report a failure to report.
    let _ = invocation.stderr.write_all(&report);
    status
}

/// What to print in place of checking, if a flag asks for that.
fn information(invocation: &Invocation<'_>, flags: &Flags) -> Option<Vec<u8>> {
    if flags.help {
        return Some(command().bin_name(&invocation.name).render_help().to_string().into_bytes());
    }
    if flags.version {
        let version = env!("CARGO_PKG_VERSION");
        return Some(format!("corolit FileCheck {version}, for LLVM version 22\n").into_bytes());
    }
    (flags.dump == Some(Dump::Help)).then(|| {
        let by_default = invocation.wants_color(invocation.terminals.stdout);
        let mut printer = Printer::new(flags.color.unwrap_or(by_default));
        dump::print_legend(&mut printer);
        printer.finish()
    })
}

/// An exit status, and the text for standard error.
type Exit = (Status, Vec<u8>);

fn unusable(message: String) -> Exit {
    (UNUSABLE, message.into_bytes())
}

fn refusal(invocation: &mut Invocation<'_>, error: &Error, color: bool) -> Exit {
    invocation.has_hit_limit = error.is_limit;
    let status = if error.message() == UNBALANCED_BRACKET { FAILED } else { UNUSABLE };
    (status, error.rendered(color).to_vec())
}

fn check(invocation: &mut Invocation<'_>, flags: &Flags, manner: Manner) -> Result<Exit, Exit> {
    let unspecified = || unusable("<check-file> not specified\n".to_owned());
    let check_path = flags.check_file.as_deref().ok_or_else(unspecified)?;
    let input_path = flags.input_file.as_deref().unwrap_or(Path::new("-"));
    // `CLICOLOR_FORCE` must not reach LLVM's format, which other tools parse.
    let is_terminal = invocation.terminals.stderr;
    let by_default = invocation.wants_color(is_terminal) && (is_terminal || manner.prefers_short);
    let color = flags.color.unwrap_or(by_default);

    let (file, input) = std::thread::scope(|scope| {
        let input = Input::start(scope, invocation, input_path, flags.options.strict_whitespace);
        let file = read_checks(invocation, check_path, &flags.options, manner, color)?;
        let unreadable = |error| unusable(files::cannot_open("input", input_path, &error));
        Ok::<_, Exit>((file, input.finish(invocation).map_err(unreadable)?))
    })?;
    if !flags.allow_empty {
        require_text(invocation, &input)?;
    }
    let outcome = file.check_with(input, flags.verbosity(), &invocation.cancellation);
    invocation.has_hit_limit = outcome.has_hit_limit();
    let report = if invocation.cancellation.is_cancelled() {
        Vec::new()
    } else if manner.prefers_short && !flags.asks_for_llvm_format() {
        short::render(&outcome, color, &invocation.cancellation)
    } else {
        llvm_report(&outcome, flags, color)
    };
    let is_refused_by_llvm = || manner.mimics_llvm && file.patterns.needs_llvm_23();
    let status = match outcome.passed() {
        true => 0,
        false if is_refused_by_llvm() => UNUSABLE,
        false => FAILED,
    };
    Ok((status, report))
}

fn read_checks(
    invocation: &mut Invocation<'_>,
    path: &Path,
    options: &Options,
    manner: Manner,
    color: bool,
) -> Result<CheckFile, Exit> {
    require_well_formed(&options.defines)?;
    options.validate_prefixes().map_err(|error| refusal(invocation, &error, color))?;
    let unreadable = |error| unusable(files::cannot_open("check", path, &error));
    let text = invocation.read_input(path).map_err(unreadable)?;
    // LLVM reports a mistake in `--implicit-check-not`, and then checks all the same.
    let mut tolerate = |error: Error| {
        if !manner.mimics_llvm || error.is_limit || error.message() == UNBALANCED_BRACKET {
            return Err(error);
        }
        let _ = invocation.stderr.write_all(error.rendered(color));
        Ok(())
    };
    CheckFile::parse_with(&files::name(path), text, options, &mut tolerate)
        .map_err(|error| refusal(invocation, &error, color))
}

fn require_text(invocation: &Invocation<'_>, input: &Source) -> Result<(), Exit> {
    if !input.text.is_empty() {
        return Ok(());
    }
    Err(unusable(format!(
        "FileCheck error: '{}' is empty.\nFileCheck command line:  {} {}\n",
        input.name(),
        invocation.name,
        invocation.args.join(" ".as_ref()).display()
    )))
}

fn require_well_formed(defines: &[Vec<u8>]) -> Result<(), Exit> {
    let complaint = |define: &Vec<u8>| {
        let what = match memchr::memchr(b'=', define) {
            None => "equal sign",
            Some(0) => "variable name",
            Some(_) => return None,
        };
        let define = String::from_utf8_lossy(define);
        Some(format!("Missing {what} in command-line definition '-D{define}'\n"))
    };
    let complaints: String = defines.iter().filter_map(complaint).collect();
    if complaints.is_empty() { Ok(()) } else { Err(unusable(complaints)) }
}

fn llvm_report(outcome: &Outcome<'_>, flags: &Flags, color: bool) -> Vec<u8> {
    let when = flags.dump.unwrap_or(Dump::Fail);
    let mut printer = Printer::new(color);
    // Where a dump is possible, it takes the place of the remarks.
    llvm::print(
        outcome,
        when == Dump::Never && outcome.verbosity > Verbosity::Failures,
        &mut printer,
    );
    if when == Dump::Always || (when == Dump::Fail && !outcome.passed()) {
        let by_default = if when == Dump::Always { Filter::All } else { Filter::Error };
        let context = flags.dump_context.unwrap_or(5);
        dump::print(outcome, flags.dump_filter.unwrap_or(by_default), context, &mut printer);
    }
    printer.finish()
}
