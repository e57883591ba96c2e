//! What is printed while tests run: result lines, the output of failures, and a progress bar.

use std::fmt::Write;
use std::mem;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use console::Style;
use corolit_shell::quote;
use corolit_tool::Invocation;

use super::{quarantine, shown_path};
use crate::Test;
use crate::flags::{Flags, Which};
use crate::outcome::{Details, Outcome};

const RULE: &str = "********************";
const BAR_WIDTH: usize = 30;
const REDRAW_INTERVAL: Duration = Duration::from_millis(50);

/// Turns each finished test into the text to print for it.
pub(crate) struct Terminal<'run> {
    flags: &'run Flags,
    cwd: PathBuf,
    results_for: Which,
    output_for: Which,
    has_color: bool,
    has_bar: bool,
    /// When the bar was drawn, if it is on the screen.
    drawn: Option<Instant>,
    start: Instant,
    total: usize,
    done: usize,
    failed: usize,
}

impl<'run> Terminal<'run> {
    pub fn new(invocation: &Invocation<'_>, flags: &'run Flags, total: usize) -> Self {
        let output = &flags.output;
        let output_for = output.test_output.unwrap_or(match () {
            () if output.show_all => Which::All,
            () if output.verbose => Which::Failed,
            () => Which::Off,
        });
        let usual = if output.succinct || output.quiet { Which::Failed } else { Which::All };
        let is_capable = invocation.terminals.stdout
            && invocation.env.get("TERM").is_some_and(|term| term != "dumb");
        Self {
            flags,
            cwd: invocation.cwd.clone(),
            results_for: output.print_result_after.unwrap_or(usual.max(output_for)),
            output_for,
            has_color: invocation.wants_color(invocation.terminals.stdout),
            has_bar: is_capable
                && (output.succinct || output.progress_bar)
                && !output.no_progress_bar,
            drawn: None,
            start: Instant::now(),
            total,
            done: 0,
            failed: 0,
        }
    }

    /// Whether the output of tests that do not fail is printed too.
    pub fn shows_all_output(&self) -> bool {
        self.output_for == Which::All
    }

    pub fn header(&self, discovered: usize, workers: usize) -> String {
        let of = if self.total == discovered { String::new() } else { format!(" of {discovered}") };
        format!("-- Testing: {}{of} tests, {workers} workers --\n", self.total)
    }

    pub fn finished(&mut self, test: &Test, outcome: &Outcome) -> String {
        self.done += 1;
        self.failed += usize::from(outcome.code.is_failure);
        let needed = if outcome.code.is_failure { Which::Failed } else { Which::All };
        let mut text = String::new();
        if self.results_for >= needed {
            text += self.erase_bar();
            let mut result = String::new();
            self.write_result(&mut result, test, outcome, self.output_for >= needed);
            text += &quarantine(&result);
        }
        if outcome.code.is_failure && self.flags.output.github_annotations {
            text += self.erase_bar();
            self.write_annotation(&mut text, test, outcome);
        }
        let interval =
            self.flags.output.min_output_interval.unwrap_or(REDRAW_INTERVAL.as_secs_f64());
        if self.has_bar && self.drawn.is_none_or(|drawn| drawn.elapsed().as_secs_f64() > interval) {
            self.draw_bar(&mut text);
        }
        text
    }

    pub fn erase_bar(&mut self) -> &'static str {
        mem::take(&mut self.drawn).map_or("", |_| "\r\x1b[K")
    }

    fn write_result(&self, text: &mut String, test: &Test, outcome: &Outcome, with_output: bool) {
        let name = test.name();
        let style = match &outcome.code {
            code if code.is_failure => Style::new().red().bold(),
            code if code.is_skip() => Style::new().yellow(),
            _ => Style::new().green(),
        };
        let code = style.force_styling(self.has_color).apply_to(&outcome.code.name);
        let _ = write!(text, "{code}: {name} ({} of {}", self.done, self.total);
        if let (made @ 2.., allowed) = outcome.attempts {
            let _ = write!(text, ", {made} of {allowed} attempts");
        }
        text.push_str(")\n");
        if with_output {
            if outcome.code.is_failure {
                let _ = writeln!(text, "{RULE} TEST '{name}' FAILED {RULE}");
            }
            let _ = writeln!(text, "{}", outcome.output);
            if let Some(command) = self.rerun_command(test).filter(|_| outcome.code.is_failure) {
                let _ = writeln!(text, "To run this test again: {command}");
            }
            let _ = writeln!(text, "{RULE}");
        }
        if let Some(details) = &outcome.details {
            write_metrics(text, &name, details);
        }
    }

    fn rerun_command(&self, test: &Test) -> Option<String> {
        let command = self.flags.output.rerun_with.as_deref();
        let path = match command.and(self.flags.within.as_ref()) {
            Some(_) => test.path.clone(),
            None => shown_path(test, &self.cwd),
        };
        let command = command.or(test.config.is_native().then_some("corolit lit"))?;
        Some(format!("{command} {}", quote(&path.to_string_lossy())))
    }

    fn write_annotation(&self, text: &mut String, test: &Test, outcome: &Outcome) {
        let message =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let property = |text: &str| message(text).replace(':', "%3A").replace(',', "%2C");
        // GitHub cuts long messages short, and the failure is at the end.
        let tail = outcome.output.ceil_char_boundary(outcome.output.len().saturating_sub(4000));
        let _ = writeln!(
            text,
            "::error file={},line={},title={}::{}",
            property(&shown_path(test, &self.cwd).to_string_lossy()),
            outcome.line.unwrap_or(1),
            property(&format!("{}: {}", outcome.code.name, test.name())),
            message(&outcome.output[tail..]),
        );
    }

    fn draw_bar(&mut self, text: &mut String) {
        let (done, total) = (self.done, self.total);
        let style = if self.failed > 0 { Style::new().red() } else { Style::new().green() };
        let bar = format!("{:BAR_WIDTH$}", "=".repeat(BAR_WIDTH * done / total));
        let bar = style.force_styling(self.has_color).apply_to(bar);
        let left = self.start.elapsed().mul_f64((total - done) as f64 / done as f64).as_secs();
        let _ = write!(
            text,
            "\r\x1b[K[{bar}] {done}/{total}, {} failed, {}:{:02} left",
            self.failed,
            left / 60,
            left % 60
        );
        self.drawn = Some(Instant::now());
    }
}

fn write_metrics(text: &mut String, test_name: &str, details: &Details) {
    let rule = &RULE[..10];
    if !details.metrics.is_empty() {
        let _ = writeln!(text, "{rule} TEST '{test_name}' RESULTS {rule}");
        text.extend(details.metrics.iter().map(|(name, it)| format!("{name}: {} \n", it.shown)));
        let _ = writeln!(text, "{rule}");
    }
    for part in &details.micro_results {
        let _ = writeln!(text, "*** MICRO-TEST: {}", part.name);
        text.extend(part.metrics.iter().map(|(name, it)| format!("    {name}:  {} \n", it.shown)));
    }
}
