//! Finding the directives in a test's text, in one pass. The first keyword on a line counts.

use std::borrow::Cow;

use corolit_tool::escape_bytes;
use serde::{Deserialize, Serialize};

use super::{Condition, Fault, evaluate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) enum Keyword {
    Run,
    Define,
    Redefine,
    Xfail,
    Requires,
    Unsupported,
    AllowRetries,
    End,
}

const KEYWORDS: [(&str, Keyword); 8] = [
    ("RUN:", Keyword::Run),
    ("REDEFINE:", Keyword::Redefine),
    ("DEFINE:", Keyword::Define),
    ("XFAIL:", Keyword::Xfail),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("ALLOW_RETRIES:", Keyword::AllowRetries),
    ("END.", Keyword::End),
];

/// A `RUN:`, `DEFINE:` or `REDEFINE:`, with its continuations.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Directive {
    pub keyword: Keyword,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
}

/// A test's directives as they are written.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Directives {
    pub steps: Vec<Directive>,
    pub xfails: Vec<Condition>,
    pub requires: Vec<Condition>,
    pub unsupported: Vec<Condition>,
    pub retries: Option<u32>,
}

/// A line that has a keyword.
pub(crate) struct KeywordLine<'text> {
    pub line: usize,
    /// An index into the keywords that were looked for.
    pub keyword: usize,
    /// What follows the keyword.
    pub rest: Cow<'text, str>,
}

/// The lines of `text` that have one of `keywords`, each of which ends in `:` or `.`.
pub(crate) fn keyword_lines<'text>(
    text: &'text [u8],
    keywords: &[&str],
) -> impl Iterator<Item = KeywordLine<'text>> {
    // Most colons and dots of a test are ruled out by the byte before them.
    let mut may_precede = [false; 256];
    for keyword in keywords {
        may_precede[usize::from(keyword.bytes().nth_back(1).unwrap_or(0))] = true;
    }
    let (mut line, mut counted, mut from) = (1, 0, 0);
    std::iter::from_fn(move || {
        loop {
            let end = from + memchr::memchr2(b':', b'.', &text[from..])? + 1;
            from = end;
            if end < 2 || !may_precede[usize::from(text[end - 2])] {
                continue;
            }
            // `REDEFINE:` ends as `DEFINE:` does, and starts first.
            let found =
                (0..keywords.len()).filter(|&at| text[..end].ends_with(keywords[at].as_bytes()));
            if let Some(keyword) = found.max_by_key(|&at| keywords[at].len()) {
                line += memchr::memchr_iter(b'\n', &text[counted..end]).count();
                from = memchr::memchr(b'\n', &text[end..]).map_or(text.len(), |at| end + at);
                counted = from;
                let rest = &text[end..from];
                let rest = escape_bytes(rest.strip_suffix(b"\r").unwrap_or(rest));
                return Some(KeywordLine { line, keyword, rest });
            }
        }
    })
}

pub(crate) fn scan(text: &[u8]) -> Result<Directives, Fault> {
    scan_with(text, &[]).map(|(directives, _)| directives)
}

/// Also finds the lines of a format's `own` keywords.
pub(crate) fn scan_with<'text>(
    text: &'text [u8],
    own: &[&str],
) -> Result<(Directives, Vec<KeywordLine<'text>>), Fault> {
    if memchr::memchr(b'\n', text).is_none() && text.trim_ascii_end().contains(&b'\r') {
        let cause = "lines end with CR alone: save the file with LF".into();
        return Err(Fault { line: 1, cause });
    }
    let names: Vec<&str> =
        KEYWORDS.iter().map(|(name, _)| *name).chain(own.iter().copied()).collect();
    let (mut directives, mut own_lines) = (Directives::default(), Vec::new());
    for found in keyword_lines(text, &names) {
        let line = found.line;
        match KEYWORDS.get(found.keyword) {
            None => {
                own_lines.push(KeywordLine { keyword: found.keyword - KEYWORDS.len(), ..found })
            }
            Some((_, Keyword::End)) if found.rest.trim().is_empty() => break,
            Some(&(_, keyword)) => {
                directives
                    .add(keyword, &found.rest, line)
                    .map_err(|cause| Fault { line, cause })?;
            }
        }
    }
    directives.check_is_complete()?;
    Ok((directives, own_lines))
}

impl Directives {
    pub fn has_run_line(&self) -> bool {
        self.steps.iter().any(|step| step.keyword == Keyword::Run)
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.xfails.iter().chain(&self.requires).chain(&self.unsupported)
    }

    /// Takes in one line, which may continue the one before.
    pub fn add(&mut self, keyword: Keyword, text: &str, line: usize) -> Result<(), String> {
        let text = text.trim_end();
        match keyword {
            Keyword::Run | Keyword::Define | Keyword::Redefine => {
                return self.add_step(keyword, &with_line_numbers(text, line), line);
            }
            Keyword::Xfail => add_conditions(&mut self.xfails, keyword, text, line)?,
            Keyword::Requires => add_conditions(&mut self.requires, keyword, text, line)?,
            Keyword::Unsupported => add_conditions(&mut self.unsupported, keyword, text, line)?,
            Keyword::AllowRetries => {
                let count = text.trim().parse().map_err(|_| "'ALLOW_RETRIES:' takes a number")?;
                if self.retries.replace(count).is_some() {
                    return Err("Test has more than one ALLOW_RETRIES lines".into());
                }
            }
            Keyword::End => {}
        }
        Ok(())
    }

    fn add_step(&mut self, keyword: Keyword, text: &str, line: usize) -> Result<(), String> {
        let Some(open) = self.steps.last_mut().filter(|step| step.text.ends_with('\\')) else {
            self.steps.push(Directive { keyword, line, last_line: line, text: text.to_owned() });
            return Ok(());
        };
        if open.keyword != keyword {
            return Err(format!(
                "line {} ends with '\\', and a different directive follows it",
                open.line
            ));
        }
        open.text.pop();
        open.last_line = line;
        if keyword == Keyword::Run {
            open.text.push_str(text);
        } else if text.is_empty() {
            return Err("the continuation of a definition is empty".into());
        } else {
            open.text.truncate(open.text.trim_end().len());
            open.text.extend([" ", text.trim_start()]);
        }
        Ok(())
    }

    fn check_is_complete(&self) -> Result<(), Fault> {
        let steps = self.steps.iter().map(|step| (step.line, &step.text));
        let conditions = self.conditions().map(|condition| (condition.line, &condition.text));
        match steps.chain(conditions).find(|(_, text)| text.ends_with('\\')) {
            Some((line, _)) => {
                Err(Fault { line, cause: "Test has an unterminated directive (with '\\')".into() })
            }
            None => Ok(()),
        }
    }
}

fn add_conditions(
    conditions: &mut Vec<Condition>,
    keyword: Keyword,
    text: &str,
    line: usize,
) -> Result<(), String> {
    for text in text.split(',').map(str::trim).filter(|text| !text.is_empty()) {
        let open = conditions.pop_if(|open| open.text.ends_with('\\'));
        let mut condition = open.unwrap_or(Condition { line, text: String::new() });
        condition.text.pop();
        condition.text += text;
        let is_wildcard = keyword == Keyword::Xfail && condition.text == "*";
        if !is_wildcard && !condition.text.ends_with('\\') {
            evaluate(&condition.text, &Default::default())?;
        }
        conditions.push(condition);
    }
    Ok(())
}

/// Expands `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, line: usize) -> String {
    let mut pieces = text.split("%(line");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let numbered = piece.split_once(')').and_then(|(offset, rest)| {
            let offset = offset.replace(' ', "");
            let offset = match offset.chars().next() {
                None => 0,
                Some('+' | '-') => offset.parse::<i32>().ok()?,
                Some(_) => return None,
            };
            Some(format!("{}{rest}", line as i64 + i64::from(offset)))
        });
        expanded += &numbered.unwrap_or_else(|| format!("%(line{piece}"));
    }
    expanded
}
