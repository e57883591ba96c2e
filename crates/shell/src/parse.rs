//! The parser of RUN lines. It takes linear time, and refuses nesting past [`MAX_NESTING`].

use crate::syntax::Part;
use crate::{
    Command, Connector, Dialect, Group, List, Pipeline, Redirect, RedirectKind, Token, Word,
};

/// How deep groups and substituted commands may nest.
const MAX_NESTING: usize = 64;

/// Why a line is not a command.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

type Parsed<T> = Result<T, ParseError>;

fn refuse<T>(cause: impl Into<String>) -> Parsed<T> {
    Err(ParseError(cause.into()))
}

/// Parses one line.
pub fn parse(line: &str, dialect: Dialect) -> Result<List, ParseError> {
    Parser::new(line, dialect).whole_list()
}

/// Cuts a line into tokens as lit's shell does, whether or not they make a command.
pub fn tokens(line: &str) -> Result<Vec<Token>, ParseError> {
    let mut parser = Parser::new(line, Dialect::Lit);
    let mut tokens = Vec::new();
    while !parser.at_end_of_list() {
        if let Some(Redirect { descriptor, kind, target }) = parser.redirect()? {
            tokens.extend([Token::Operator(kind.spelling(), descriptor), Token::Word(target)]);
        } else if let Some(joiner) =
            ["&&", "||", "|", "&", ";"].into_iter().find(|it| parser.eat(it))
        {
            tokens.push(Token::Operator(joiner, None));
        } else {
            tokens.push(Token::Word(parser.word()?));
        }
    }
    Ok(tokens)
}

struct Parser<'line> {
    rest: &'line str,
    extended: bool,
    /// How many groups and substituted commands are open.
    depth: usize,
    /// What ends the innermost of them.
    closer: Option<char>,
}

impl<'line> Parser<'line> {
    fn new(line: &'line str, dialect: Dialect) -> Self {
        Self { rest: line, extended: dialect == Dialect::Extended, depth: 0, closer: None }
    }

    fn whole_list(&mut self) -> Parsed<List> {
        let list = self.list()?;
        match self.peek() {
            None => Ok(list),
            Some('&') => refuse("this shell does not run commands in the background with '&'"),
            Some(other) => refuse(format!("unexpected '{other}'")),
        }
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'line str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn at_end_of_list(&mut self) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.is_empty() || self.peek() == self.closer
    }

    fn ends_word(&self, c: char) -> bool {
        c.is_whitespace() || "|&;<>".contains(c) || (c == ')' && self.closer == Some(c))
    }

    fn list(&mut self) -> Parsed<List> {
        let mut list = List::default();
        let mut connector = Connector::Always;
        loop {
            let may_end = list.pipelines.is_empty() || self.extended;
            if self.at_end_of_list() && may_end && connector == Connector::Always {
                return Ok(list);
            }
            list.pipelines.push(Pipeline { connector, commands: self.pipeline()? });
            connector = match () {
                () if self.eat("&&") => Connector::IfSucceeded,
                () if self.eat("||") => Connector::IfFailed,
                () if self.eat(";") => Connector::Always,
                () => return Ok(list),
            };
        }
    }

    fn deeper(&self) -> Parsed<usize> {
        if self.depth == MAX_NESTING {
            return refuse(format!("parentheses nest more than {MAX_NESTING} deep"));
        }
        Ok(self.depth + 1)
    }

    /// The rest of a list whose opening bracket has been read.
    fn nested_list(&mut self, closer: char) -> Parsed<List> {
        let mut inner = Self { depth: self.deeper()?, closer: Some(closer), ..*self };
        let list = inner.list()?;
        self.rest = inner.rest;
        match self.next() {
            Some(next) if next == closer => Ok(list),
            _ if closer == '}' => refuse("a '{' is not closed: end its last command with '; }'"),
            _ => refuse("a '(' is not closed"),
        }
    }

    /// The rest of a command in backticks, in which a backslash hides `` ` ``, `$` and itself.
    fn backticks(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        let mut text = String::new();
        loop {
            match self.next() {
                None => return refuse("a backtick is not closed"),
                Some('`') => break,
                Some('\\') if self.rest.starts_with(['`', '$', '\\']) => text.extend(self.next()),
                Some(c) => text.push(c),
            }
        }
        let mut inner = Parser { depth: self.deeper()?, ..Parser::new(&text, Dialect::Extended) };
        word.parts.push(Part::Output { list: inner.whole_list()?, quoted });
        Ok(())
    }

    fn group(&mut self) -> Parsed<Option<Group>> {
        if !self.extended {
            return Ok(None);
        }
        if self.eat("(") {
            return Ok(Some(Group::Subshell(self.nested_list(')')?)));
        }
        if self.eat("{ ") || self.eat("{\t") {
            return Ok(Some(Group::Braces(self.nested_list('}')?)));
        }
        Ok(None)
    }

    fn pipeline(&mut self) -> Parsed<Vec<Command>> {
        let mut commands = Vec::new();
        loop {
            let mut command = self.command()?;
            let is_piped = !self.rest.starts_with("||") && self.eat("|");
            if is_piped && self.extended && self.eat("&") {
                let (kind, target) = (RedirectKind::Duplicate, Word::literal("1"));
                command.redirects.push(Redirect { descriptor: Some(2), kind, target });
            }
            commands.push(command);
            if !is_piped {
                return Ok(commands);
            }
        }
    }

    fn command(&mut self) -> Parsed<Command> {
        self.rest = self.rest.trim_start();
        let mut command = Command { group: self.group()?, ..Command::default() };
        loop {
            self.rest = self.rest.trim_start();
            if let Some(redirect) = self.redirect()? {
                command.redirects.push(redirect);
            } else if self.peek().is_none_or(|c| self.ends_word(c))
                || (command.group.is_some() && self.peek() == self.closer)
            {
                break;
            } else if command.group.is_some() {
                return refuse("only redirections may follow a group");
            } else if let Some(name) = self.assigned_name(&command) {
                command.assignments.push((name.to_owned(), self.word()?));
            } else {
                command.words.push(self.word()?);
            }
        }
        if command.words.is_empty() && command.assignments.is_empty() && command.group.is_none() {
            return match self.peek() {
                Some(next) => refuse(format!("a command is missing before '{next}'")),
                None => refuse("a command is missing at the end"),
            };
        }
        Ok(command)
    }

    /// Reads `NAME=`, where an assignment may stand.
    fn assigned_name(&mut self, command: &Command) -> Option<&'line str> {
        if !self.extended || !command.words.is_empty() || !self.rest.starts_with(starts_name) {
            return None;
        }
        let start = self.rest;
        let name = self.take_while(continues_name);
        if !self.eat("=") {
            self.rest = start;
            return None;
        }
        Some(name)
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let start = self.rest;
        let digits = self.take_while(|c| c.is_ascii_digit());
        let kind = match () {
            () if self.eat("<<") => return refuse("this shell has no here-documents"),
            () if self.eat("<&") => RedirectKind::DuplicateInput,
            () if self.eat("<") => RedirectKind::Read,
            () if self.eat(">>") => RedirectKind::Append,
            () if self.eat(">&") => RedirectKind::Duplicate,
            () if self.eat(">") => RedirectKind::Write,
            () if digits.is_empty() && self.eat("&>") => RedirectKind::WriteBoth,
            () => {
                self.rest = start;
                return Ok(None);
            }
        };
        self.rest = self.rest.trim_start();
        if self.peek().is_none_or(|c| self.ends_word(c)) {
            return refuse("a redirection has no target");
        }
        let descriptor = (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX));
        Ok(Some(Redirect { descriptor, kind, target: self.word()? }))
    }

    fn word(&mut self) -> Parsed<Word> {
        let mut word = if self.extended { Word::default() } else { self.start_as_lit_does() };
        while let Some(c) = self.peek().filter(|&c| !self.ends_word(c)) {
            self.next();
            match c {
                '\\' => word.push(self.next().unwrap_or('\\')),
                '\'' => {
                    word.push_str(self.take_while(|c| c != '\''));
                    if !self.eat("'") {
                        return refuse("a single quote is not closed");
                    }
                }
                '"' => self.double_quoted(&mut word)?,
                '$' if self.extended => self.expansion(&mut word, false)?,
                '`' if self.extended => self.backticks(&mut word, false)?,
                _ => {
                    word.is_glob |= matches!(c, '*' | '?');
                    word.push(c);
                    word.push_str(self.take_while(is_plain));
                }
            }
        }
        Ok(word)
    }

    /// lit takes a word's first character for text: a backslash always, and a wildcard if any
    /// quote or operator follows before the next space.
    fn start_as_lit_does(&mut self) -> Word {
        let is_special = |c| r#"|&;<>'"\"#.contains(c);
        let is_text = match self.peek() {
            Some('\\') => true,
            Some('*' | '?') => self.rest.chars().take_while(|c| !c.is_whitespace()).any(is_special),
            _ => false,
        };
        let mut word = Word::default();
        if is_text && let Some(first) = self.next() {
            word.push(first);
        }
        word
    }

    fn double_quoted(&mut self, word: &mut Word) -> Parsed<()> {
        word.push_str("");
        loop {
            match self.next() {
                None => return refuse("a double quote is not closed"),
                Some('"') => return Ok(()),
                Some('\\') if self.eat("\"") => word.push('"'),
                Some('\\') if self.eat("\\") => word.push('\\'),
                Some('\\') if self.eat("$") => word.push('$'),
                Some('$') if self.extended => self.expansion(word, true)?,
                Some('\\') if self.extended && self.eat("`") => word.push('`'),
                Some('`') if self.extended => self.backticks(word, true)?,
                Some(c) => word.push(c),
            }
        }
    }

    /// What follows a `$`. One that starts nothing is text, as at the end of a regex.
    fn expansion(&mut self, word: &mut Word, quoted: bool) -> Parsed<()> {
        if self.eat("(") {
            word.parts.push(Part::Output { list: self.nested_list(')')?, quoted });
            return Ok(());
        }
        let name = if self.eat("{") {
            let name = self.take_while(continues_name);
            if name.is_empty() || !self.eat("}") {
                return refuse("only a variable's name may stand in '${...}'");
            }
            name
        } else if self.eat("?") {
            "?"
        } else if self.rest.starts_with(starts_name) {
            self.take_while(continues_name)
        } else {
            word.push('$');
            return Ok(());
        };
        word.parts.push(Part::Variable { name: name.to_owned(), quoted });
        Ok(())
    }
}

fn starts_name(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether a character means only itself, anywhere in a word and in every dialect.
fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '/' | '.' | '-' | '_' | '=')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quote;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn words(line: &str, dialect: Dialect) -> Vec<String> {
        let list = parse(line, dialect).unwrap();
        list.pipelines[0].commands[0].words.iter().map(Word::to_string).collect()
    }

    #[test]
    fn dollars_and_parentheses_are_text_for_lit() {
        assert_eq!(words("A=1 $(b c) (d)", Dialect::Lit), ["A=1", "$(b", "c)", "(d)"]);
        assert_eq!(words("A=1 $(b c) f(d) e$", Dialect::Extended), ["$(...)", "f(d)", "e$"]);
    }

    #[test]
    fn a_backslash_that_starts_a_word_is_text_for_lit() {
        let line = r#"\a a\a \"b" "\$\c""#;
        assert_eq!(words(line, Dialect::Lit), [r"\a", "aa", r"\b", r"$\c"]);
        assert_eq!(words(r"\a \;", Dialect::Extended), ["a", ";"]);
    }

    #[test]
    fn only_a_whole_number_is_a_descriptor() {
        assert_eq!(words("echo a2>x 2 >y 2>z", Dialect::Lit), ["echo", "a2", "2"]);
    }

    #[test]
    fn deep_nesting_is_refused() {
        let error = parse(&"$(".repeat(100_000), Dialect::Extended).unwrap_err();
        assert_eq!(error.to_string(), "parentheses nest more than 64 deep");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn quoted_text_reads_back(text in r#"[a é'"\\$`(){}|&;<>*=2]{0,12}"#) {
            for dialect in [Dialect::Lit, Dialect::Extended] {
                prop_assert_eq!(&words(&format!("echo {}", quote(&text)), dialect)[1..], [&*text]);
            }
        }
    }
}
