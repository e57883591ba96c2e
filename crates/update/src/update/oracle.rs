//! Asks `corolit verify` whether a tool's output behaves as its input did.

use corolit_shell::{Command, RedirectKind, Shell};
use corolit_tool::Invocation;

use crate::commands::{
    Probe, arguments_of, output_of, read, redirected_input, temporary_file_error, words,
};
use crate::suite::{RunLine, Test};

pub enum Verdict {
    Same,
    /// With a counterexample.
    Different(String),
    /// With the reason.
    Undecided(String),
}

/// The module that `tool` read on the way to what `probe` checks.
pub fn source(probe: &Probe, lines: &[RunLine], tool: &str, shell: &mut Shell) -> Option<Vec<u8>> {
    let runs_tool = |command: &Command| arguments_of(tool, command).is_some();
    let mut commands = probe.producer;
    if !commands.iter().any(runs_tool) {
        // The output went through a file: find the last pipeline before this one to write it.
        let mut files: Vec<String> = probe.producer.iter().take(1).flat_map(words).collect();
        files.extend(probe.input_file());
        let earlier = lines.iter().filter(|earlier| earlier.line <= probe.line);
        let mut pipelines = earlier.flat_map(|line| &line.list.pipelines).map(|p| &p.commands);
        let writes_it = |command: &Command| written(command).is_some_and(|f| files.contains(&f));
        commands = pipelines.rfind(|commands| commands.last().is_some_and(writes_it))?;
    }
    let first = commands.iter().position(runs_tool)?;
    let command = &commands[first];
    let mut operands = words(command).into_iter().skip(arguments_of(tool, command)?);
    let is_input = |word: &String| {
        let is_file = word.ends_with(".ll") || std::path::Path::new(word).is_file();
        is_file && !word.starts_with('-') && written(command).as_ref() != Some(word)
    };
    match redirected_input(command).or_else(|| operands.find(is_input)) {
        Some(file) => read(shell, &file).ok(),
        None if first > 0 => output_of(shell, &commands[..first]).ok(),
        None => None,
    }
}

/// The file that a command writes, by `-o` or `>`.
fn written(command: &Command) -> Option<String> {
    let redirect = command.redirects.iter().find(|redirect| {
        redirect.kind == RedirectKind::Write && redirect.descriptor.unwrap_or(1) == 1
    });
    let named = || words(command).into_iter().skip_while(|word| word != "-o").nth(1);
    redirect.map(|redirect| redirect.target.to_string()).or_else(named)
}

pub fn compare(test: &Test, before: &[u8], after: &[u8]) -> Result<Verdict, String> {
    let Some(verify) = test.toolbox.subcommand("verify") else {
        return Ok(Verdict::Undecided("this build has no `corolit verify`".to_owned()));
    };
    let write_both = |folder: tempfile::TempDir| {
        std::fs::write(folder.path().join("input.ll"), before)?;
        std::fs::write(folder.path().join("output.ll"), after).map(|()| folder)
    };
    let folder = tempfile::tempdir().and_then(write_both).map_err(temporary_file_error)?;
    let (mut report, mut errors) = (Vec::new(), Vec::new());
    let status = {
        let mut call = Invocation::new("corolit verify", ["input.ll", "--against", "output.ll"]);
        call.cwd = folder.path().to_owned();
        call.toolbox = test.toolbox.clone();
        call.cancellation = test.cancellation.clone();
        call.stdout = Box::new(&mut report);
        call.stderr = Box::new(&mut errors);
        verify(&mut call)
    };
    let text = String::from_utf8_lossy(&[report, errors].concat()).trim_end().to_owned();
    Ok(match status {
        0 => Verdict::Same,
        1 => Verdict::Different(text),
        _ => Verdict::Undecided(text),
    })
}
