//! Random numeric blocks, each with the text that it matches.

use fastrand::Rng;

use super::{Fragment, one_in, pick};

/// Values on either side of what 32 and 64 bits hold.
const EDGES: [i128; 7] =
    [-1, 255, 1 << 32, (1 << 63) - 1, -(1 << 63), (1 << 64) - 1, (1 << 64) + 7];

#[derive(Clone, Copy)]
struct Format {
    spelling: &'static str,
    write: fn(i128) -> String,
}

/// A variable has one format for good, so each goes with a name.
const VARIABLES: [(&str, Format); 8] = [
    ("N", Format { spelling: "%u", write: |value| format!("{value}") }),
    ("$M", Format { spelling: "%u", write: |value| format!("{value}") }),
    ("D", Format { spelling: "%d", write: |value| format!("{value}") }),
    ("H", Format { spelling: "%x", write: |value| format!("{value:x}") }),
    ("U", Format { spelling: "%X", write: |value| format!("{value:X}") }),
    ("O", Format { spelling: "%#x", write: |value| format!("{value:#x}") }),
    (
        "P",
        Format {
            spelling: "%.3d",
            write: |value| format!("{value:00$}", 3 + usize::from(value < 0)),
        },
    ),
    ("Q", Format { spelling: "%#.4X", write: |value| format!("{value:#06X}") }),
];

/// The numeric variables that earlier lines have defined.
#[derive(Default)]
pub struct Numbers {
    known: Vec<(&'static str, Format, i128)>,
    on_this_line: Vec<(&'static str, Format, i128)>,
    line: i128,
}

impl Numbers {
    /// Says which line of the check file the next blocks are on.
    pub fn start_line(&mut self, line: usize) {
        self.line = line as i128;
        for (name, format, value) in self.on_this_line.drain(..) {
            self.known.retain(|(other, ..)| *other != name);
            self.known.push((name, format, value));
        }
    }

    /// A definition for the command line.
    pub fn flag(&mut self, rng: &mut Rng) -> String {
        let &(name, format) = pick(rng, &VARIABLES);
        let value = rng.i128(0..20);
        self.on_this_line.push((name, format, value + 1));
        format!("-D#{},{name}={value}+1", format.spelling)
    }

    pub fn block(&mut self, rng: &mut Rng) -> Fragment {
        let &(name, format) = pick(rng, &VARIABLES);
        let lead = match format.spelling {
            "%u" if rng.bool() => String::new(),
            spelling => format!("{spelling},{}", blank(rng)),
        };
        let (expression, value) = match rng.u32(..8) {
            0 => {
                let (offset, shift) = *pick(rng, &[("", 0), ("+1", 1), ("-1", -1), ("+10", 10)]);
                return Fragment::new(
                    format!("[[@LINE{offset}]]"),
                    (self.line + shift).to_string(),
                );
            }
            1 | 2 if !self.known.is_empty() => {
                let &(name, format, value) = pick(rng, &self.known);
                return Fragment::new(
                    format!("[[#{name}+1]]"),
                    (format.write)(value.saturating_add(1)),
                );
            }
            1..5 => (String::new(), constant(rng)),
            5 => {
                let (text, value) = self.expression(rng, 1);
                (format!("=={}{text}", blank(rng)), value)
            }
            _ => self.expression(rng, 2),
        };
        let mut definition = String::new();
        if one_in(rng, 4) != expression.is_empty() {
            definition = format!("{name}{}:", blank(rng));
            self.on_this_line.push((name, format, value));
        }
        Fragment::new(format!("[[#{lead}{definition}{expression}]]"), (format.write)(value))
    }

    /// An expression and its value, which is wrong where it overflows here.
    fn expression(&self, rng: &mut Rng, depth: u32) -> (String, i128) {
        if depth == 0 || one_in(rng, 3) {
            return self.operand(rng);
        }
        let ((left, a), (right, b)) = (self.expression(rng, depth - 1), self.operand(rng));
        let gap = blank(rng);
        let call = |name| format!("{name}({left},{gap}{right})");
        match rng.u32(..9) {
            0 => (format!("{left}{gap}+{gap}{right}"), a.wrapping_add(b)),
            1 => (format!("{left}{gap}-{gap}{right}"), a.wrapping_sub(b)),
            2 => (format!("{right}-({gap}{left})"), b.wrapping_sub(a)),
            3 => (call("add"), a.wrapping_add(b)),
            4 => (call("sub"), a.wrapping_sub(b)),
            5 => (call("mul"), a.wrapping_mul(b)),
            6 => (call("div"), a.checked_div(b).unwrap_or(0)),
            7 => (call("min"), a.min(b)),
            _ => (call("max"), a.max(b)),
        }
    }

    fn operand(&self, rng: &mut Rng) -> (String, i128) {
        let value = constant(rng);
        match rng.u32(..12) {
            0..6 if !self.known.is_empty() => {
                let &(name, _, value) = pick(rng, &self.known);
                (name.to_owned(), value)
            }
            6 => ("@LINE".to_owned(), self.line),
            7 if value >= 0 => (format!("{value:#x}"), value),
            8 if value >= 0 => (format!("0{value:o}"), value),
            9 if value >= 0 => (format!("{value:#b}"), value),
            _ => (value.to_string(), value),
        }
    }
}

fn constant(rng: &mut Rng) -> i128 {
    if one_in(rng, 8) { *pick(rng, &EDGES) } else { rng.i128(0..20) }
}

fn blank(rng: &mut Rng) -> &'static str {
    if one_in(rng, 4) { " " } else { "" }
}
