//! Finding the directives in a test's text, in one pass. The first keyword on a line counts.

use serde::Deserialize;

use super::{Condition, Fault, evaluate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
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

/// `REDEFINE:` ends as `DEFINE:` does, so it comes first.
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
#[derive(Debug, Deserialize)]
pub(crate) struct Directive {
    pub keyword: Keyword,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
}

/// A test's directives as they are written.
#[derive(Debug, Default)]
pub(crate) struct Directives {
    pub steps: Vec<Directive>,
    pub xfails: Vec<Condition>,
    pub requires: Vec<Condition>,
    pub unsupported: Vec<Condition>,
    pub retries: Option<u32>,
}

pub(crate) fn scan(text: &[u8]) -> Result<Directives, Fault> {
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        return Err(Fault { line: 1, cause: "the file is UTF-16: save it as UTF-8".into() });
    }
    if memchr::memchr(b'\n', text).is_none() && text.trim_ascii_end().contains(&b'\r') {
        return Err(Fault {
            line: 1,
            cause: "lines end with CR alone: save the file with LF".into(),
        });
    }
    let mut directives = Directives::default();
    let (mut line, mut counted, mut from) = (1, 0, 0);
    while let Some(end) = memchr::memchr2(b':', b'.', &text[from..]).map(|at| from + at + 1) {
        from = end;
        let before = &text[..end];
        if end < 2 || !text[end - 2].is_ascii_uppercase() {
            continue;
        }
        let Some(&(_, keyword)) =
            KEYWORDS.iter().find(|(name, _)| before.ends_with(name.as_bytes()))
        else {
            continue;
        };
        line += memchr::memchr_iter(b'\n', &text[counted..end]).count();
        from = memchr::memchr(b'\n', &text[end..]).map_or(text.len(), |at| end + at);
        counted = from;
        let rest = String::from_utf8_lossy(&text[end..from]);
        if keyword == Keyword::End && rest.trim().is_empty() {
            break;
        }
        directives.add(keyword, rest.trim_end(), line).map_err(|cause| Fault { line, cause })?;
    }
    directives.check()?;
    Ok(directives)
}

impl Directives {
    pub fn has_run_line(&self) -> bool {
        self.steps.iter().any(|step| step.keyword == Keyword::Run)
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.xfails.iter().chain(&self.requires).chain(&self.unsupported)
    }

    fn add(&mut self, keyword: Keyword, text: &str, line: usize) -> Result<(), String> {
        match keyword {
            Keyword::Run | Keyword::Define | Keyword::Redefine => {
                return self.add_step(keyword, &with_line_numbers(text, line), line);
            }
            Keyword::Xfail => add_conditions(&mut self.xfails, text, line),
            Keyword::Requires => add_conditions(&mut self.requires, text, line),
            Keyword::Unsupported => add_conditions(&mut self.unsupported, text, line),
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

    fn check(&self) -> Result<(), Fault> {
        let steps = self.steps.iter().map(|step| (step.line, &step.text));
        let conditions = self.conditions().map(|condition| (condition.line, &condition.text));
        if let Some((line, _)) = steps.chain(conditions).find(|(_, text)| text.ends_with('\\')) {
            return Err(Fault {
                line,
                cause: "Test has an unterminated directive (with '\\')".into(),
            });
        }
        let xfails = self.xfails.iter().filter(|condition| condition.text != "*");
        xfails.chain(&self.requires).chain(&self.unsupported).try_for_each(
            |Condition { line, text }| {
                evaluate(text, &Default::default())
                    .map(drop)
                    .map_err(|cause| Fault { line: *line, cause })
            },
        )
    }
}

fn add_conditions(conditions: &mut Vec<Condition>, text: &str, line: usize) {
    for text in text.split(',').map(str::trim).filter(|text| !text.is_empty()) {
        match conditions.last_mut().filter(|open| open.text.ends_with('\\')) {
            Some(open) => open.text.replace_range(open.text.len() - 1.., text),
            None => conditions.push(Condition { line, text: text.to_owned() }),
        }
    }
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
