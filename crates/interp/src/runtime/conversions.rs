//! `<ctype.h>`, and the numbers of `<stdlib.h>`, in the "C" locale.

use crate::machine::{Args, Machine};
use crate::stop::Result;
use crate::value::Val;

impl Machine<'_> {
    pub(super) fn conversions(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        let byte = || args.number(0).map(|number| number as u8);
        Ok(Some(match name.trim_start_matches("__isoc23_") {
            "isalnum" => byte()?.is_ascii_alphanumeric().into(),
            "isalpha" => byte()?.is_ascii_alphabetic().into(),
            "isdigit" => byte()?.is_ascii_digit().into(),
            "islower" => byte()?.is_ascii_lowercase().into(),
            "ispunct" => byte()?.is_ascii_punctuation().into(),
            "isspace" => is_space(&byte()?).into(),
            "isupper" => byte()?.is_ascii_uppercase().into(),
            "isxdigit" => byte()?.is_ascii_hexdigit().into(),
            "tolower" => {
                Val::int(args.number(0)? & !0xff | u64::from(byte()?.to_ascii_lowercase()))
            }
            "toupper" => {
                Val::int(args.number(0)? & !0xff | u64::from(byte()?.to_ascii_uppercase()))
            }
            "abs" => Val::int((args.number(0)? as i32).unsigned_abs()),
            "labs" | "llabs" => Val::int((args.number(0)? as i64).unsigned_abs()),
            "atoi" | "atol" | "atoll" => {
                Val::int(leading_integer(&self.string(args.pointer(0)?)?, 10).0 as u128)
            }
            name @ ("strtol" | "strtoll" | "strtoul" | "strtoull") => {
                let (start, end) = (args.pointer(0)?, args.pointer(1)?);
                let (number, len) = leading_integer(&self.string(start)?, args.number(2)? as u32);
                if !end.is_null() {
                    self.store_pointer(end, start.offset(len as u64))?;
                }
                let fitted = match name.contains('u') {
                    true if number.unsigned_abs() > u64::MAX.into() => u64::MAX.into(),
                    true => number,
                    false => number.clamp(i64::MIN.into(), i64::MAX.into()),
                };
                if fitted != number {
                    let errno = self.errno()?;
                    self.memory.write_text(errno, &OUT_OF_RANGE.to_le_bytes())?;
                }
                Val::int(fitted as u128)
            }
            "__errno_location" => self.errno()?.into(),
            _ => return Ok(None),
        }))
    }
}

/// `ERANGE`
const OUT_OF_RANGE: u32 = 34;

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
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
