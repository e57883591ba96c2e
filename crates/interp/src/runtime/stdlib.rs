//! The part of `<stdlib.h>` that converts, sorts and makes up numbers.

use corolit_ir::Type;

use super::ctype::is_space;
use crate::machine::{Args, Machine};
use crate::seed::mix;
use crate::stop::Result;
use crate::value::{Pointer, Val};

/// `ERANGE`
const OUT_OF_RANGE: u32 = 34;
const RAND_MAX: u64 = i32::MAX as u64;

impl Machine<'_> {
    pub(super) fn stdlib(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        Ok(Some(match name.trim_start_matches("__isoc23_") {
            "abs" => Val::int((args.number(0)? as i32).unsigned_abs()),
            "labs" | "llabs" => Val::int((args.number(0)? as i64).unsigned_abs()),
            "atoi" | "atol" | "atoll" => {
                Val::int(leading_integer(&self.string(args.pointer(0)?)?, 10).0 as u128)
            }
            "strtol" | "strtoll" => self.parse_integer(args, true)?,
            "strtoul" | "strtoull" => self.parse_integer(args, false)?,
            "atof" => Val::int(leading_float::<f64>(&self.string(args.pointer(0)?)?).0.to_bits()),
            "strtod" => Val::int(self.parse(args, leading_float::<f64>)?.to_bits()),
            "strtof" => Val::int(self.parse(args, leading_float::<f32>)?.to_bits()),
            "qsort" => self.sort(args).map(|()| Val::VOID)?,
            "bsearch" => self.bisect(args)?.into(),
            "srand" => {
                self.runtime.random = args.number(0)?;
                Val::VOID
            }
            "rand" => {
                self.runtime.random = mix(self.runtime.random, 0);
                Val::int(self.runtime.random & RAND_MAX)
            }
            "__errno_location" => self.errno()?.into(),
            _ => return Ok(None),
        }))
    }

    fn errno(&mut self) -> Result<Pointer> {
        self.variable("*errno".to_owned(), 4, |_, _| Ok(()))
    }

    /// Reads the start of the first argument, and says through the second where it stopped.
    fn parse<T>(&mut self, args: Args, leading: impl Fn(&[u8]) -> (T, usize)) -> Result<T> {
        let (start, end) = (args.pointer(0)?, args.pointer(1)?);
        let (number, len) = leading(&self.string(start)?);
        if !end.is_null() {
            self.store_pointer(end, start.offset(len as u64))?;
        }
        Ok(number)
    }

    fn parse_integer(&mut self, args: Args, is_signed: bool) -> Result<Val> {
        let base = args.number(2)? as u32;
        let number = self.parse(args, |text| leading_integer(text, base))?;
        let fitted = match is_signed {
            true => number.clamp(i64::MIN.into(), i64::MAX.into()),
            false if number.unsigned_abs() > u64::MAX.into() => u64::MAX.into(),
            false => number,
        };
        if fitted != number {
            let errno = self.errno()?;
            self.memory.write_text(errno, &OUT_OF_RANGE.to_le_bytes())?;
        }
        Ok(Val::int(fitted as u128))
    }

    /// Asks one of the program's functions for the order of two elements.
    fn order(&mut self, function: Pointer, elements: [Pointer; 2]) -> Result<i32> {
        let order = self.run(function, &elements.map(|it| (it.into(), Type::PTR)), Type::I32)?;
        Ok(order.defined("the result of a comparison")? as i32)
    }

    /// A merge sort, and so stable. Rust's own may panic if the program's order is not total.
    fn sort(&mut self, args: Args) -> Result {
        let (first, count, size) = (args.pointer(0)?, args.number(1)?, args.number(2)?);
        let (compare, total) = (args.pointer(3)?, count.saturating_mul(size));
        let spare = self.allocate_zeroed(total)?;
        let mut run = size;
        while run < total {
            for start in (0..total).step_by(2 * run as usize) {
                let (middle, end) = (total.min(start + run), total.min(start + 2 * run));
                let (mut left, mut right) = (start, middle);
                for to in (start..end).step_by(size as usize) {
                    let heads = [left, right].map(|it| first.offset(it));
                    let takes_left =
                        right == end || left < middle && self.order(compare, heads)? <= 0;
                    let from = if takes_left { &mut left } else { &mut right };
                    self.memory.copy(spare.offset(to), first.offset(*from), size)?;
                    *from += size;
                }
            }
            self.memory.copy(first, spare, total)?;
            run *= 2;
        }
        self.release(spare.origin);
        Ok(())
    }

    fn bisect(&mut self, args: Args) -> Result<Pointer> {
        let (key, first, size) = (args.pointer(0)?, args.pointer(1)?, args.number(3)?);
        let (mut low, mut high) = (0, args.number(2)?);
        while low < high {
            let middle = low.midpoint(high);
            let element = first.offset(middle.wrapping_mul(size));
            match self.order(args.pointer(4)?, [key, element])? {
                0 => return Ok(element),
                ..0 => high = middle,
                1.. => low = middle + 1,
            }
        }
        Ok(Pointer::NULL)
    }
}

/// The decimal number that a text starts with, and how many bytes it takes.
fn leading_float<F: std::str::FromStr + Default>(text: &[u8]) -> (F, usize) {
    let start = text.iter().take_while(|byte| is_space(byte)).count();
    let may_belong = |byte: &&u8| b"0123456789+-.einfaty".contains(&byte.to_ascii_lowercase());
    let longest = start + text[start..].iter().take_while(may_belong).count();
    let parse = |end| Some((str::from_utf8(&text[start..end]).ok()?.parse().ok()?, end));
    (start..=longest).rev().find_map(parse).unwrap_or_default()
}

/// The number that a text starts with, and how many bytes it takes. A base of 0 goes by the prefix.
fn leading_integer(text: &[u8], base: u32) -> (i128, usize) {
    let signed = &text[text.iter().take_while(|byte| is_space(byte)).count()..];
    let unsigned = signed.strip_prefix(b"-").or(signed.strip_prefix(b"+")).unwrap_or(signed);
    let (base, rest) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', next, ..]) if next.is_ascii_hexdigit() => (16, &unsigned[2..]),
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        _ => (base.clamp(2, 36), unsigned),
    };
    let digits: Vec<u32> = rest.iter().map_while(|&byte| char::from(byte).to_digit(base)).collect();
    let append =
        |sum: i128, &digit: &u32| sum.saturating_mul(base.into()).saturating_add(digit.into());
    let number = digits.iter().fold(0, append);
    let len = if digits.is_empty() { 0 } else { text.len() - rest.len() + digits.len() };
    (if signed.starts_with(b"-") { -number } else { number }, len)
}
