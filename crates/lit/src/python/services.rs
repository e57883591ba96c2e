//! The runner's own logic, offered to the `lit` package so that it has no second copy to disagree.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use corolit_shell::{Command, Connector, Dialect, Token, Word};
use corolit_tool::{replace_file, to_utf8, unescape_bytes};
use serde::Deserialize;
use serde_json::{Value, json};

use super::described::DescribedPath;
use crate::Error;
use crate::outcome::Attempt;
use crate::script::{self, Condition, Directives, Keyword};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Service {
    /// A test's directives, and the lines of a format's own keywords.
    Scan {
        path: DescribedPath,
        keywords: Vec<String>,
    },
    /// The lines of a file that have one of these keywords.
    KeywordLines {
        path: DescribedPath,
        keywords: Vec<String>,
    },
    /// `directives` with one more line, for a format's keyword that is read as one of lit's is.
    AddLine {
        directives: Directives,
        keyword: Keyword,
        line: usize,
        text: String,
    },
    Evaluate {
        condition: String,
        features: BTreeSet<String>,
    },
    ConditionTokens {
        condition: String,
    },
    IsTerm {
        token: String,
    },
    WhyUnsupported {
        requires: Vec<String>,
        unsupported: Vec<String>,
        features: BTreeSet<String>,
        limit_to_features: BTreeSet<String>,
    },
    /// The outcome of a test, unless it gets another attempt.
    Conclude {
        attempt: Attempt,
        made: u32,
        retries: u32,
    },
    ShellTokens {
        line: String,
    },
    ParseShell {
        line: String,
    },
    ReplaceFile {
        path: DescribedPath,
        contents: String,
    },
}

impl Service {
    pub fn answer(self) -> Result<Value, String> {
        match self {
            Self::Scan { path, keywords } => {
                let (text, names) = (read(&path.0)?, as_names(&keywords));
                let (directives, own) =
                    script::scan_with(&text, &names).map_err(|it| it.in_file(&path.0).0)?;
                let own: Value =
                    own.iter().map(|it| json!([it.line, names[it.keyword], it.rest])).collect();
                Ok(json!([directives, own]))
            }
            Self::KeywordLines { path, keywords } => {
                let (text, names) = (read(&path.0)?, as_names(&keywords));
                let lines = script::keyword_lines(&text, &names);
                Ok(lines.map(|it| json!([it.line, names[it.keyword], it.rest])).collect())
            }
            Self::AddLine { mut directives, keyword, line, text } => {
                directives.add(keyword, &text, line).map(|()| json!(directives))
            }
            Self::Evaluate { condition, features } => {
                script::evaluate(&condition, &features).map(Value::from)
            }
            Self::ConditionTokens { condition } => Ok(script::tokens(&condition).collect()),
            Self::IsTerm { token } => Ok(script::is_term(&token).into()),
            Self::WhyUnsupported { requires, unsupported, features, limit_to_features } => {
                let (requires, unsupported) = (conditions(requires)?, conditions(unsupported)?);
                let reason =
                    script::why_unsupported(&requires, &unsupported, &features, &limit_to_features);
                Ok(json!(reason.map(|reason| reason.to_string())))
            }
            Self::Conclude { attempt, made, retries } => Ok(json!(attempt.conclude(made, retries))),
            Self::ShellTokens { line } => {
                let tokens =
                    corolit_shell::tokens(&line).map_err(|error| format!("{error}: {line}"))?;
                Ok(tokens.iter().map(describe_token).collect())
            }
            Self::ParseShell { line } => describe_list(&line),
            Self::ReplaceFile { path, contents } => {
                replace_file(&path.0, &unescape_bytes(&contents))
                    .map(|()| Value::Null)
                    .map_err(|error| Error::io("write", &path.0, &error).0)
            }
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map(to_utf8).map_err(|error| Error::io("read", path, &error).0)
}

fn as_names(keywords: &[String]) -> Vec<&str> {
    keywords.iter().map(String::as_str).collect()
}

/// A format may have added these itself, so they are checked again.
fn conditions(texts: Vec<String>) -> Result<Vec<Condition>, String> {
    let checked = |text: String| {
        script::evaluate(&text, &BTreeSet::new()).map(|_| Condition { line: 0, text })
    };
    texts.into_iter().map(checked).collect()
}

fn describe_word(word: &Word) -> Value {
    json!({ "word": word.to_string(), "is_glob": word.is_glob() })
}

fn describe_token(token: &Token) -> Value {
    match token {
        Token::Word(word) => describe_word(word),
        Token::Operator(operator, descriptor) => {
            json!({ "operator": operator, "descriptor": descriptor })
        }
    }
}

/// Each pipeline as the operator before it, and its commands.
fn describe_list(line: &str) -> Result<Value, String> {
    let describe_command = |command: &Command| {
        let redirects = command.redirects.iter().map(|redirect| {
            let operator = Token::Operator(redirect.kind.spelling(), redirect.descriptor);
            json!([describe_token(&operator), describe_word(&redirect.target)])
        });
        json!([
            command.words.iter().map(describe_word).collect::<Value>(),
            redirects.collect::<Value>()
        ])
    };
    let list =
        corolit_shell::parse(line, Dialect::Lit).map_err(|error| format!("{error}: {line}"))?;
    let pipelines = list.pipelines.iter().map(|pipeline| {
        let connector = match pipeline.connector {
            Connector::IfSucceeded => "&&",
            Connector::IfFailed => "||",
            _ => ";",
        };
        json!([connector, pipeline.commands.iter().map(describe_command).collect::<Value>()])
    });
    Ok(pipelines.collect())
}
