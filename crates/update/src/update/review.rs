//! Shows a change, and asks a person what to do with it.

use std::io::{self, Read};
use std::time::Duration;

use corolit_lit::quarantine;
use corolit_tool::{Invocation, to_utf8};

use super::proposal::Change;

/// The shortest diff takes quadratic time to find. After this long, a longer one will do.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn show_diff(invocation: &mut Invocation<'_>, name: &str, change: &Change) -> io::Result<()> {
    let [before, after] = [&change.before, &change.after]
        .map(|bytes| String::from_utf8_lossy(&to_utf8(bytes.clone())).into_owned());
    let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after);
    let is_colored = invocation.wants_color(invocation.terminals.stdout);
    let text = diff.unified_diff().header(name, name).to_string();
    for line in quarantine(&text).split_terminator('\n') {
        let style = match line.bytes().next() {
            Some(b'+') => console::Style::new().green(),
            Some(b'-') => console::Style::new().red(),
            _ => console::Style::new(),
        };
        writeln!(invocation.stdout, "{}", style.force_styling(is_colored).apply_to(line))?;
    }
    Ok(())
}

pub enum Answer {
    Accept,
    Reject,
    Skip,
    Quit,
}

/// Asks until it gets an answer. The end of the input means `Quit`.
pub fn ask(invocation: &mut Invocation<'_>) -> io::Result<Answer> {
    loop {
        write!(invocation.stdout, "[a]ccept, [r]eject, [s]kip or [q]uit? ")?;
        invocation.stdout.flush()?;
        // Byte by byte, because a buffer would swallow the answers to later questions.
        let (mut answer, mut byte) = (Vec::new(), [0]);
        while byte != *b"\n" && invocation.stdin.read(&mut byte)? == 1 {
            answer.extend(byte);
        }
        match answer.first().map(u8::to_ascii_lowercase) {
            Some(b'a') => return Ok(Answer::Accept),
            Some(b'r') => return Ok(Answer::Reject),
            Some(b's') => return Ok(Answer::Skip),
            Some(b'q') | None => return Ok(Answer::Quit),
            Some(_) => {}
        }
    }
}
