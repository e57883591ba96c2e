//! GitHub Actions obeys commands that it finds in a job's log. A test must not be able to give one.

use std::borrow::Cow;

/// `text`, with workflow commands switched off around it if it could start one. The runner of
/// Actions ends a line at CR too, drops leading blanks, and takes `##[` anywhere in a line.
pub fn quarantine(text: &str) -> Cow<'_, str> {
    let is_command = |line: &str| line.trim_start().starts_with("::");
    if !text.contains("##[") && !text.split(['\r', '\n']).any(is_command) {
        return Cow::Borrowed(text);
    }
    let token = format!("{:032x}", fastrand::u128(..));
    Cow::Owned(format!(
        "\n::stop-commands::{token}\n{}\n::{token}::\n",
        text.trim_end_matches('\n')
    ))
}
