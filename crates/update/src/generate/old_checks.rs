//! Decides which lines of a test give way to new checks.
//!
//! Nothing marks a check as generated, so that is told from its place and its spelling. A generator
//! writes only these shapes, and anything else is taken to be someone's work:
//!
//! ```text
//! ; CHECK-LABEL: define i32 @f(      a block: a label, perhaps its rest, and lines with two or
//! ; CHECK-SAME: i32 [[X:%.*]]) {     more blanks after the colon, closed by an empty comment
//! ; CHECK-NEXT:    ret i32 [[X]]
//! ;
//! ;.
//! ; CHECK: @g = global i32 0         definitions between fences
//! ;.
//! ;; NOTE: These prefixes are unused ...
//! ; SPARE: {{.*}}                    the list of unused prefixes
//! ```

use std::ops::Range;

use corolit_filecheck::DirectiveKind::{Empty, Label, Next, Not, Plain, Same};
use rustc_hash::FxHashSet;

use super::agreement::Agreement;
use super::checks::UNUSED_PREFIXES;
use super::output::{defined_function, frame_type};
use super::values::is_name_char;
use super::{Replace, Request, Style};
use crate::check_line::{CheckLine, check_lines};
use crate::parts::parts;

pub struct Line<'a> {
    pub text: &'a str,
    pub check: Option<CheckLine<'a>>,
    /// The function whose body it is in.
    function: Option<&'a str>,
    /// Whether it is in a `split-file` part that has no IR.
    pub is_data: bool,
    is_generated: bool,
    pub is_replaced: bool,
    /// Whether it is part of the list of unused prefixes, which is always written anew.
    pub is_unused_prefix: bool,
}

impl Line<'_> {
    fn is(&self, text: &str) -> bool {
        !self.is_data && self.text.trim() == text
    }

    pub fn is_comment(&self) -> bool {
        self.text.trim_start().starts_with(';')
    }

    fn is_code(&self) -> bool {
        !self.is_comment() && !self.text.trim().is_empty()
    }

    fn is_kept_check(&self) -> bool {
        self.check.is_some() && !self.is_replaced
    }
}

pub struct OldChecks<'a> {
    pub lines: Vec<Line<'a>>,
    /// Whether the checks of all functions stand together after the IR.
    pub are_at_end: bool,
    /// The line before which the checks go that follow the IR.
    pub tail: usize,
    /// The line before which the list of unused prefixes goes.
    pub end: usize,
    /// The number of a line with a hand-written check between generated ones.
    pub displaced: Option<usize>,
    checked_by_hand: FxHashSet<&'a str>,
}

impl<'a> OldChecks<'a> {
    pub fn find(request: &Request<'a>, agreement: &Agreement<'_>) -> Self {
        let asks_for_end =
            |line: &str| line.contains("UTC_ARGS:") && line.contains("--include-generated-funcs");
        let (lines, end) = read_lines(request.text, &agreement.prefixes);
        let mut old = Self {
            lines,
            are_at_end: request.settings.include_generated_funcs
                || request.text.lines().any(asks_for_end),
            tail: end,
            end,
            displaced: None,
            checked_by_hand: FxHashSet::default(),
        };
        for comments in old.stretches(Line::is_comment) {
            old.mark_blocks(comments.clone(), request);
            old.mark_definitions(comments);
        }
        old.lines.iter_mut().for_each(|line| line.is_replaced = line.is_generated);
        old.mark_unused_prefixes();
        match request.replace {
            Replace::All => {
                old.convert_bodies(request, agreement);
                old.convert_outside(request, agreement);
            }
            Replace::Generated => {
                old.find_functions_checked_by_hand();
                old.place_tail();
            }
        }
        old
    }

    /// Whether a function has hand-written checks and no generated ones. It gets none.
    pub fn is_checked_by_hand(&self, function: &str) -> bool {
        self.checked_by_hand.contains(function)
    }

    /// Each longest run of lines that are `wanted`, outside data.
    fn stretches(&self, wanted: impl Fn(&Line<'a>) -> bool) -> Vec<Range<usize>> {
        let is_wanted = |line: &Line<'a>| !line.is_data && wanted(line);
        let (mut stretches, mut start) = (Vec::new(), 0);
        for alike in self.lines.chunk_by(|a, b| is_wanted(a) == is_wanted(b)) {
            stretches.extend(is_wanted(&alike[0]).then_some(start..start + alike.len()));
            start += alike.len();
        }
        stretches
    }

    fn mark_blocks(&mut self, comments: Range<usize>, request: &Request<'_>) {
        let function = self.lines[comments.start].function;
        if function.is_none() && !self.are_at_end {
            return;
        }
        let mut first_name = None;
        for at in comments.clone() {
            let label =
                self.lines[at].check.filter(|check| check.kind == Label && !check.is_modified);
            let Some(name) = label.and_then(|label| labelled_function(label.pattern)) else {
                continue;
            };
            // A function that has been renamed still has blocks under its old name.
            let is_its_own =
                function.is_none_or(|own| name == own || first_name.is_none_or(|it| name == it));
            if let Some(members) =
                block(&self.lines[at..comments.end], request).filter(|_| is_its_own)
            {
                first_name.get_or_insert(name);
                members.into_iter().for_each(|offset| self.lines[at + offset].is_generated = true);
                let before = &mut self.lines[at.saturating_sub(1)];
                before.is_generated |=
                    before.check.is_some_and(|it| it.pattern.starts_with("Function Attrs: "));
            }
        }
        // After the IR, LLVM's script parts blocks with more empty comments.
        for at in comments.skip(1).filter(|_| function.is_none()) {
            self.lines[at].is_generated |=
                self.lines[at].is(";") && self.lines[at - 1].is_generated;
        }
    }

    fn mark_definitions(&mut self, comments: Range<usize>) {
        let fences: Vec<usize> = comments.filter(|&at| self.lines[at].is(";.")).collect();
        let (Some(&first), Some(&last)) = (fences.first(), fences.last()) else { return };
        for line in &mut self.lines[first..=last] {
            let is_definition = |check: CheckLine<'_>| {
                let name = check.pattern.split_once(" = ").map(|(name, _)| name);
                check.kind == Plain
                    && !check.is_modified
                    && name.is_some_and(|it| {
                        it.starts_with(['@', '!', '[', '%']) || it.starts_with("attributes")
                    })
            };
            line.is_generated |= line.is(";.") || line.check.is_some_and(is_definition);
        }
    }

    fn mark_unused_prefixes(&mut self) {
        let Some(note) = self.lines.iter().position(|line| line.is(UNUSED_PREFIXES)) else {
            return;
        };
        // A prefix that no RUN line has any more is no check, and goes too.
        let is_entry = |line: &Line<'_>| {
            let prefix =
                line.text.trim().strip_prefix("; ").and_then(|it| it.strip_suffix(": {{.*}}"));
            prefix.is_some_and(|prefix| prefix.chars().all(is_name_char))
        };
        for line in self.lines[note..].iter_mut().filter(|line| !line.is_data) {
            line.is_unused_prefix = line.is(UNUSED_PREFIXES) || is_entry(line);
            line.is_replaced |= line.is_unused_prefix;
        }
    }

    /// The check of a line, as far as the style takes it for one.
    fn convertible(&self, at: usize, style: Style) -> Option<CheckLine<'a>> {
        self.lines[at].check.filter(|check| !check.is_modified || style == Style::Strict)
    }

    /// Gives up the hand-written checks in each function that gets generated ones.
    fn convert_bodies(&mut self, request: &Request<'_>, agreement: &Agreement<'_>) {
        // With checks at the end, LLVM's script keeps none from anywhere.
        let is_thorough =
            self.are_at_end && (request.style == Style::Script || request.header.is_none());
        for at in 0..self.lines.len() {
            let line = &self.lines[at];
            if line.is_data || !line.function.map_or(is_thorough, |name| agreement.can_check(name))
            {
                continue;
            }
            let follows_check = at > 0 && self.lines[at - 1].is_replaced;
            let is_spacer = line.is(";") && (follows_check || request.style != Style::Strict);
            self.lines[at].is_replaced |=
                is_spacer || self.convertible(at, request.style).is_some();
        }
    }

    /// Gives up the hand-written checks between functions that generated ones make needless.
    fn convert_outside(&mut self, request: &Request<'_>, agreement: &Agreement<'_>) {
        let defined: FxHashSet<&str> = request.text.lines().filter_map(defined_function).collect();
        let drops_globals = request.style == Style::Script || request.header.is_none();
        for gap in self.stretches(|line| line.function.is_none() && !line.is_code()) {
            let below = self.lines.get(gap.end).and_then(|line| defined_function(line.text));
            // The function that the checks are about, from here on.
            let mut subject = None;
            let mut follows_replaced = false;
            for at in gap {
                let Some(check) = self.convertible(at, request.style) else { continue };
                let is_about_head = check.kind == Label || check.pattern.contains("define");
                let named = labelled_function(check.pattern).or(Some(check.pattern));
                if is_about_head && check.kind != Not {
                    subject = named.filter(|name| defined.contains(name)).or(subject);
                }
                let names_global = check.pattern.contains('@')
                    || check.pattern.contains("[[")
                    || frame_type(check.pattern).is_some();
                let is_guard = check.kind == Not && request.style != Style::Script;
                let implied = below.filter(|_| request.header.is_none() && check.kind != Not);
                follows_replaced = match subject.or(implied) {
                    Some(function) => {
                        agreement.can_check(function)
                            || !is_quoted(function) && drops_globals && names_global
                    }
                    None if matches!(check.kind, Next | Same | Empty) && follows_replaced => true,
                    None => drops_globals && names_global && !is_guard,
                };
                self.lines[at].is_replaced |= follows_replaced;
            }
        }
    }

    fn find_functions_checked_by_hand(&mut self) {
        for line in self.lines.iter().filter(|line| line.is_kept_check()) {
            let label = line
                .check
                .filter(|check| check.kind == Label || check.pattern.starts_with("define"));
            self.checked_by_hand
                .extend(line.function.or(label.and_then(|it| labelled_function(it.pattern))));
        }
        for line in self.lines.iter().filter(|line| line.is_generated) {
            let label = line.check.filter(|check| check.kind == Label);
            if let Some(label) = label {
                self.checked_by_hand
                    .remove(line.function.or(labelled_function(label.pattern)).unwrap_or_default());
            }
        }
    }

    /// A check means what it does by its place among the others, so it must keep that place.
    fn place_tail(&mut self) {
        let is_generated_check = |line: &Line<'_>| line.is_generated && line.check.is_some();
        for gap in self.stretches(|line| !line.is_code()) {
            let first = gap.clone().find(|&at| is_generated_check(&self.lines[at]));
            let last = gap.clone().rfind(|&at| is_generated_check(&self.lines[at]));
            let Some((first, last)) = first.zip(last) else { continue };
            let intruder = (first..last).find(|&at| self.lines[at].is_kept_check());
            self.displaced = self.displaced.or(intruder.map(|at| at + 1));
            if (gap.start..=gap.end).contains(&self.end)
                && self.lines[last + 1..self.end].iter().any(|line| line.is_kept_check())
            {
                self.tail = last;
            }
        }
    }
}

/// The lines of a test, and the end of the last `split-file` part that has IR.
fn read_lines<'a>(text: &'a str, prefixes: &[&str]) -> (Vec<Line<'a>>, usize) {
    let mut function = None;
    let read = |(text, check): (&'a str, _)| {
        if text.trim() == "}"
            || !text.trim_start().starts_with(';') && text.split(';').next() == Some("} ")
        {
            function = None;
        }
        let line = Line {
            text,
            check,
            function,
            is_data: false,
            is_generated: false,
            is_replaced: false,
            is_unused_prefix: false,
        };
        let has_one_line = text.trim_end().ends_with('}');
        function = function.or(defined_function(text).filter(|_| !has_one_line));
        line
    };
    let mut lines: Vec<Line<'a>> =
        text.lines().zip(check_lines(text, ";", prefixes)).map(read).collect();
    let parts = parts(text);
    let mut end = parts.first().map_or(lines.len(), |part| part.start);
    for part in parts {
        if lines[part.clone()].iter().any(|line| defined_function(line.text).is_some()) {
            end = part.end;
        } else {
            for line in &mut lines[part] {
                (line.is_data, line.check) = (true, None);
            }
        }
    }
    (lines, end)
}

/// The offsets of the lines of the generated block that opens `comments`, if one does.
fn block(comments: &[Line<'_>], request: &Request<'_>) -> Option<Vec<usize>> {
    let label = comments[0].check?;
    let settings = request.settings;
    let (mut members, mut has_body, mut has_strangers) = (vec![0], false, false);
    for (offset, line) in comments.iter().enumerate().skip(1) {
        if line.is(";") {
            members.push(offset);
            return (has_body || !has_strangers).then_some(members);
        }
        let Some(check) = line.check else { continue };
        let is_member = match check.kind {
            Label => break,
            _ if check.is_modified || check.prefix != label.prefix => false,
            Same => members.len() == 1 && check.pattern.ends_with('{'),
            Next | Plain => check.gap >= 2,
            Empty => settings.version() >= 7,
            _ => false,
        };
        members.extend(is_member.then_some(offset));
        has_body |= is_member && check.kind != Same;
        has_strangers |= !is_member && check.prefix == label.prefix;
    }
    // A block is left open only if filters leave it no body, or by a slip of the hand.
    let fits_version = label.pattern.starts_with("define ") == settings.checks_signature();
    let may_be_bare = !settings.filters.0.is_empty();
    (fits_version && !has_strangers && (has_body || may_be_bare)).then_some(members)
}

/// The function that a pattern such as `define i32 @f(` names.
fn labelled_function(pattern: &str) -> Option<&str> {
    let (_, rest) = pattern.strip_prefix("define {{[^@]+}}").unwrap_or(pattern).split_once('@')?;
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()),
    };
    Some(&rest[..length])
}

/// LLVM's script writes no checks for such a function.
fn is_quoted(function: &str) -> bool {
    function.starts_with('"')
}
