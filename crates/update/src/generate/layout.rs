//! Walks a test, dropping its old checks and placing the new ones.

use super::checks::Writer;
use super::old_checks::{Line, OldChecks};
use super::output::{Section, defined_function};
use super::{Replace, Request, Style};
use crate::settings::{Header, Settings};

const LEADING: [Section; 2] = [Section::Frames, Section::Variables];
const TRAILING: [Section; 2] = [Section::Attributes, Section::Metadata];

/// Where a line of the test stands.
#[derive(Clone, Copy, PartialEq)]
enum Place<'a> {
    Elsewhere,
    /// Between `define` and the place for its checks.
    Opening(&'a str),
    /// In a function that `--function` leaves out.
    Skipped,
}

/// Writes the whole test.
pub fn fill(request: &Request<'_>, old: &OldChecks<'_>, writer: &mut Writer) -> Result<(), String> {
    let header = format!("; {}", request.settings.header(request.generator));
    if request.header.is_none() {
        writer.lines.push(header.clone());
    }
    let settings = request.settings.clone();
    let mut walk =
        Walk { request, old, writer, settings, place: Place::Elsewhere, has_leading: false };
    for (index, line) in old.lines.iter().enumerate() {
        walk.write_what_precedes(index);
        if request.header.is_some_and(|header| header.index == index) {
            walk.writer.lines.push(header.clone());
        } else if line.is_data || Header::parse(index, line.text).is_some() {
            walk.writer.lines.push(line.text.to_owned());
        } else {
            walk.settings
                .apply_line(line.text)
                .map_err(|cause| format!("line {}: {cause}", index + 1))?;
            walk.visit(line);
        }
    }
    walk.write_what_precedes(old.lines.len());
    Ok(())
}

struct Walk<'w, 'a, 't> {
    request: &'w Request<'w>,
    old: &'w OldChecks<'t>,
    writer: &'w mut Writer<'a>,
    /// As the lines so far have left them.
    settings: Settings,
    place: Place<'t>,
    /// Whether the checks that precede all functions are written.
    has_leading: bool,
}

impl<'t> Walk<'_, '_, 't> {
    /// Writes the checks that belong to no function of the test, if their place has come.
    fn write_what_precedes(&mut self, index: usize) {
        let (writer, settings) = (&mut *self.writer, &self.settings);
        if index == self.old.tail && self.old.are_at_end {
            if self.request.style == Style::Strict
                && writer.lines.last().is_some_and(|it| !it.is_empty())
            {
                writer.lines.push(String::new());
            }
            writer.sections(LEADING, settings);
            writer.all_functions(settings, |name| !self.old.is_checked_by_hand(name));
        }
        if index == self.old.tail {
            writer.sections(TRAILING, settings);
        }
        if index == self.old.end && !settings.no_generate_body_for_unused_prefixes {
            writer.unused_prefixes();
        }
    }

    fn visit(&mut self, line: &Line<'t>) {
        if self.settings.disable && !line.is_unused_prefix {
            self.copy(line.text);
        } else if !self.old.are_at_end {
            self.interleave(line);
        } else if !line.is_replaced {
            self.copy(line.text);
        }
    }

    fn interleave(&mut self, line: &Line<'t>) {
        if let Place::Opening(name) = self.place {
            if line.text.trim().is_empty() {
                return;
            }
            if line.is_comment() && !(line.is_replaced && line.check.is_some()) {
                return self.copy(line.text);
            }
            self.writer.function(name, &self.settings);
            self.place = Place::Elsewhere;
        }
        let function = defined_function(line.text);
        if function.is_some() && !std::mem::replace(&mut self.has_leading, true) {
            self.writer.sections(LEADING, &self.settings);
        }
        if !line.is_replaced || self.place == Place::Skipped {
            self.copy_indented(line.text);
        }
        self.place = match function {
            Some(name) if self.old.is_checked_by_hand(name) => Place::Elsewhere,
            Some(name) if self.settings.function.as_ref().is_none_or(|only| only == name) => {
                Place::Opening(name)
            }
            Some(_) => Place::Skipped,
            None if line.text.trim() == "}" => Place::Elsewhere,
            None => self.place,
        };
    }

    fn copy(&mut self, line: &str) {
        let is_exact = self.request.replace == Replace::Generated;
        self.writer.lines.push(if is_exact { line } else { line.trim_end() }.to_owned());
    }

    /// The script gives all indented lines the same indentation, with two exceptions.
    fn copy_indented(&mut self, line: &str) {
        let text = line.trim();
        let keeps_layout =
            self.request.style == Style::Strict || self.request.replace == Replace::Generated;
        if keeps_layout || text.is_empty() || line.starts_with(text) {
            return self.copy(line);
        }
        let is_deeper =
            text.starts_with("#dbg_") || (self.settings.version() >= 7 && is_switch_case(text));
        self.writer.lines.push(format!("{}{text}", if is_deeper { "    " } else { "  " }));
    }
}

/// Whether a line is like `i32 1, label %one`.
fn is_switch_case(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().take(3).collect();
    let is_integer_type = |word: &str| word.strip_prefix('i').is_some_and(super::values::is_number);
    matches!(words[..], [ty, value, "label"] if is_integer_type(ty) && value.ends_with(','))
}
