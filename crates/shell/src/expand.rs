//! From words to arguments: variables, `$(...)`, `%{readfile:...}` and globs.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use corolit_tool::{describe_io_error, unescape_bytes, unescape_os};

use crate::streams::{Buffer, Streams};
use crate::syntax::Part;
use crate::{Error, Shell, Word, glob};

/// The most that a command or a file may put into a word.
const MAX_VALUE: usize = 16 << 20;

impl Shell {
    /// Appends the arguments that `word` stands for.
    pub(crate) fn expand(&mut self, word: &Word, args: &mut Vec<OsString>) -> Result<(), Error> {
        for field in self.fields(word, true)? {
            let paths = match word.is_glob {
                true => glob::expand(&self.state.cwd, Path::new(&field)),
                false => Vec::new(),
            };
            if paths.is_empty() {
                args.push(field);
            }
            args.extend(paths.into_iter().map(OsString::from));
        }
        Ok(())
    }

    /// The value of `word` in an assignment, where nothing is split or globbed.
    pub(crate) fn expand_value(&mut self, word: &Word) -> Result<OsString, Error> {
        Ok(self.fields(word, false)?.pop().unwrap_or_default())
    }

    fn fields(&mut self, word: &Word, may_split: bool) -> Result<Vec<OsString>, Error> {
        let mut fields = Vec::new();
        let mut open: Option<Vec<u8>> = None;
        for part in &word.parts {
            let (value, quoted) = match part {
                Part::Text(text) => (self.read_files(text)?, true),
                Part::Variable { name, quoted } => (self.variable(name).into_vec(), *quoted),
                Part::Output { list, quoted } => {
                    let buffer = Buffer::for_data();
                    let streams = Streams { stdout: Some(buffer.sink()), ..Streams::default() };
                    self.state.last_exit = self.run_subshell(list, &streams)?;
                    (without_final_newlines(buffer.take()), *quoted)
                }
            };
            let value = bounded(value)?;
            if quoted || !may_split {
                open.get_or_insert_default().extend(value);
                continue;
            }
            for byte in value {
                match byte.is_ascii_whitespace() {
                    true => fields.extend(open.take().map(OsString::from_vec)),
                    false => open.get_or_insert_default().push(byte),
                }
            }
        }
        fields.extend(open.map(OsString::from_vec));
        Ok(fields)
    }

    fn variable(&self, name: &str) -> OsString {
        match name {
            "?" => self.state.last_exit.to_string().into(),
            "PWD" => self.state.cwd.clone().into(),
            _ => self
                .state
                .variables
                .get(name)
                .or(self.state.env.get(name))
                .unwrap_or_default()
                .into(),
        }
    }

    /// Expands `%{readfile:PATH}`, which waits until now because an earlier line writes the file.
    fn read_files(&self, mut text: &str) -> Result<Vec<u8>, Error> {
        if !text.contains('%') {
            return Ok(unescape_bytes(text));
        }
        let mut bytes = Vec::with_capacity(text.len());
        while let Some((before, after)) = text.split_once("%{readfile:")
            && let Some((path, rest)) = after.split_once('}')
        {
            bytes.extend(unescape_bytes(before));
            let mut contents = Vec::new();
            File::open(self.state.cwd.join(unescape_os(path)))
                .and_then(|file| file.take(MAX_VALUE as u64 + 1).read_to_end(&mut contents))
                .map_err(|error| {
                    Error::Refused(format!("cannot read {path}: {}", describe_io_error(&error)))
                })?;
            bytes.extend(bounded(contents)?);
            text = rest;
        }
        bytes.extend(unescape_bytes(text));
        Ok(bytes)
    }
}

fn bounded(value: Vec<u8>) -> Result<Vec<u8>, Error> {
    if value.len() > MAX_VALUE {
        return Err(Error::Refused(format!("a word is longer than {} MiB", MAX_VALUE >> 20)));
    }
    Ok(value)
}

fn without_final_newlines(mut bytes: Vec<u8>) -> Vec<u8> {
    while bytes.pop_if(|byte| *byte == b'\n').is_some() {}
    bytes
}
