//! Walks a test, dropping its old checks and placing the new ones.

use super::Style;
use super::checks::{UNUSED_PREFIXES, Writer};
use super::output::{Section, defined_function};
use crate::check_line::CheckLine;
use crate::settings::{self, Settings};

const LEADING: [Section; 2] = [Section::Frames, Section::Variables];
const TRAILING: [Section; 2] = [Section::Attributes, Section::Metadata];

/// Where a line of the test stands.
#[derive(Clone, Copy, PartialEq)]
enum Place<'a> {
    Outside,
    /// Between `define` and the place for its checks.
    Opening(&'a str),
    Body,
    /// In a function that `--function` leaves out.
    Skipped,
}

/// Writes all that follows the header.
pub fn fill(test: &str, initial: &Settings, writer: &mut Writer) -> Result<(), String> {
    let mut settings = initial.clone();
    let lines = test.lines().map(str::trim_end).enumerate();
    let lines = lines.take_while(|(_, line)| *line != UNUSED_PREFIXES);
    let is_at_end = initial.include_generated_funcs
        || test.lines().any(|l| l.contains("UTC_ARGS:") && l.contains("--include-generated-funcs"));
    let mut walk = Walk { writer, place: Place::Outside, has_leading: false, dropped: false };
    for (index, line) in lines.filter(|(_, line)| settings::generator(line).is_none()) {
        settings.apply_line(line).map_err(|cause| format!("line {}: {cause}", index + 1))?;
        if settings.disable {
            walk.writer.lines.push(line.to_owned());
        } else if is_at_end {
            walk.copy_without_checks(line);
        } else {
            walk.interleave(line, &settings);
        }
    }
    if is_at_end {
        if writer.rules.style == Style::Strict && writer.lines.last().is_some_and(|l| !l.is_empty())
        {
            writer.lines.push(String::new());
        }
        writer.sections(LEADING, &settings);
        writer.all_functions(&settings);
    }
    writer.sections(TRAILING, &settings);
    if !settings.no_generate_body_for_unused_prefixes {
        writer.unused_prefixes();
    }
    Ok(())
}

struct Walk<'w, 'a, 't> {
    writer: &'w mut Writer<'a>,
    place: Place<'t>,
    /// Whether the checks that precede all functions are written.
    has_leading: bool,
    /// Whether the last line was dropped.
    dropped: bool,
}

impl<'t> Walk<'_, '_, 't> {
    fn check(&self, line: &'t str) -> Option<CheckLine<'t>> {
        let check = CheckLine::parse(line, ";", &self.writer.agreement.prefixes)?;
        (!check.is_modified || self.writer.rules.style == Style::Strict).then_some(check)
    }

    /// Whether a line is an empty comment that closed generated checks, not one that parts prose.
    fn is_spacer(&self, line: &str) -> bool {
        line.trim_start() == ";" && (self.dropped || self.writer.rules.style != Style::Strict)
    }

    fn copy_without_checks(&mut self, line: &'t str) {
        self.dropped = self.check(line).is_some() || self.is_spacer(line) || line.trim() == ";.";
        if !self.dropped {
            self.writer.lines.push(line.to_owned());
        }
    }

    fn interleave(&mut self, line: &'t str, settings: &Settings) {
        if let Place::Opening(name) = self.place {
            if line.is_empty() {
                return;
            }
            if line.trim_start().starts_with(';') && self.check(line).is_none() {
                return self.writer.lines.push(line.to_owned());
            }
            self.writer.function(name, settings);
            self.place = Place::Body;
        }
        let function = defined_function(line).filter(|_| self.place == Place::Outside);
        if function.is_some() && !std::mem::replace(&mut self.has_leading, true) {
            self.writer.sections(LEADING, settings);
        }
        self.dropped = self.is_generated(line);
        if !self.dropped {
            self.writer.lines.push(self.indented(line));
        }
        self.place = match function {
            Some(name) if settings.function.as_ref().is_none_or(|only| only == name) => {
                Place::Opening(name)
            }
            Some(_) => Place::Skipped,
            None if line.trim_start() == "}" => Place::Outside,
            None => self.place,
        };
    }

    fn is_generated(&self, line: &'t str) -> bool {
        let check = self.check(line);
        match self.place {
            Place::Skipped => false,
            _ if line.trim_start() == ";." => true,
            Place::Outside => check.is_some_and(|check| {
                check.pattern.contains('@')
                    || check.pattern.contains("[[")
                    || super::frame_type(check.pattern).is_some()
                    || (self.dropped && check.suffix == "-SAME")
            }),
            _ => check.is_some() || self.is_spacer(line),
        }
    }

    /// The script gives all indented lines the same indentation.
    fn indented(&self, line: &str) -> String {
        let text = line.trim_start();
        if text.len() == line.len() || self.writer.rules.style == Style::Strict {
            return line.to_owned();
        }
        format!("{}{text}", if text.starts_with("#dbg_") { "    " } else { "  " })
    }
}
