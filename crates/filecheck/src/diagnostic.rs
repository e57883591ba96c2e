//! Coloured text, and diagnostics in the layout that editors know from LLVM.

use crate::Span;
use crate::problem::Problem;
use crate::source::Source;

const TAB_STOP: usize = 8;

pub(crate) const RESET: &str = "\x1b[0m";
pub(crate) const BOLD: &str = "\x1b[1m";
pub(crate) const GRAY: &str = "\x1b[0;1;30m";
pub(crate) const RED: &str = "\x1b[0;1;31m";
pub(crate) const GREEN: &str = "\x1b[0;1;32m";
pub(crate) const BLUE: &str = "\x1b[0;1;34m";
pub(crate) const MAGENTA: &str = "\x1b[0;1;35m";
pub(crate) const CYAN: &str = "\x1b[0;1;36m";
pub(crate) const ON_CYAN: &str = "\x1b[0;1;46m";

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Error,
    Remark,
    Note,
}

pub(crate) struct Printer {
    bytes: Vec<u8>,
    color: bool,
}

impl Printer {
    pub fn new(color: bool) -> Self {
        Self { bytes: Vec::new(), color }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    pub fn text(&mut self, text: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(text.as_ref());
    }

    pub fn repeat(&mut self, byte: u8, count: usize) {
        self.bytes.resize(self.bytes.len() + count, byte);
    }

    pub fn style(&mut self, style: &str) {
        if self.color {
            self.text(style);
        }
    }

    pub fn styled(&mut self, style: &str, text: impl AsRef<[u8]>) {
        self.style(style);
        self.text(text);
        self.style(RESET);
    }

    /// The line `file:line:column: severity: message`.
    pub fn heading(&mut self, source: &Source, offset: usize, severity: Severity, message: &str) {
        let place = source.place(offset);
        self.styled(BOLD, format!("{}:{}:{}: ", place.name, place.line, place.column));
        match severity {
            Severity::Error => self.styled(RED, "error: "),
            Severity::Remark => self.styled(BLUE, "remark: "),
            Severity::Note => self.styled(GRAY, "note: "),
        }
        self.styled(BOLD, format!("{message}\n"));
    }

    /// A heading, the line of source, and marks under `span`.
    pub fn diagnostic(&mut self, source: &Source, span: Span, severity: Severity, message: &str) {
        self.heading(source, span.start, severity, message);
        let line_span = source.place(span.start).line_span;
        let line = &source.text[line_span.clone()];
        let mut marks = vec![b' '; span.start - line_span.start];
        marks.push(b'^');
        marks.resize(marks.len().max(span.end.min(line_span.end) - line_span.start), b'~');
        self.expand_tabs(line, line.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }));
        // Columns cannot be trusted beyond ASCII.
        if line.is_ascii() {
            self.style(GREEN);
            self.expand_tabs(line, marks.into_iter());
            self.style(RESET);
        }
    }

    pub fn problem(&mut self, source: &Source, problem: &Problem) {
        self.diagnostic(source, problem.offset..problem.offset, Severity::Error, &problem.message);
    }

    /// Prints a line of `bytes`, repeating each that stands at a tab of `line`.
    fn expand_tabs(&mut self, line: &[u8], bytes: impl Iterator<Item = u8>) {
        let mut column = 0;
        for (index, byte) in bytes.enumerate() {
            let is_tab = line.get(index) == Some(&b'\t');
            let width = if is_tab { TAB_STOP - column % TAB_STOP } else { 1 };
            self.repeat(byte, width);
            column += width;
        }
        self.text("\n");
    }
}
