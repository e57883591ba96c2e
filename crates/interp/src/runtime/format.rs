//! The formats of `printf`.

use corolit_ir::{FloatKind, Type, TypeKind};

use crate::arithmetic::{Typed, float, width};
use crate::machine::Machine;
use crate::stop::Result;
use crate::value::{Origin, Pointer, mask, signed};

const MAX_WIDTH: usize = 1 << 16;

/// What a format has yet to print.
pub enum Values<'a> {
    Given(&'a [Typed]),
    /// The cursor of a `va_list`.
    List(Pointer),
}

/// `%[flags][width][.precision][length]conversion`
struct Spec<'a> {
    flags: &'a [u8],
    is_left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    length: &'a [u8],
    conversion: u8,
}

fn take<'a>(text: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let len = text.iter().take_while(|byte| set.contains(byte)).count();
    text.split_off(..len).unwrap_or_default()
}

impl Machine<'_> {
    pub(super) fn format(&mut self, format: Pointer, values: Values) -> Result<Vec<u8>> {
        self.string(format).and_then(|format| self.format_text(&format, values))
    }

    pub(super) fn format_text(&mut self, mut format: &[u8], mut values: Values) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while let Some(&byte) = format.split_off_first() {
            if byte != b'%' {
                text.push(byte);
                continue;
            }
            let spec = self.spec(&mut format, &mut values)?;
            if spec.conversion == b'%' {
                text.push(b'%');
            } else {
                let value = self.next_value(&mut values, self.type_for(&spec))?;
                text.extend(self.convert(&spec, &value)?);
            }
        }
        Ok(text)
    }

    /// Reads what follows a `%`.
    fn spec<'a>(&mut self, rest: &mut &'a [u8], values: &mut Values) -> Result<Spec<'a>> {
        let mut number = |rest: &mut &[u8]| -> Result<i32> {
            if take(rest, b"*").is_empty() {
                let digits = take(rest, b"0123456789").iter().map(|d| i32::from(d - b'0'));
                return Ok(digits.fold(0, |n: i32, d| n.saturating_mul(10).saturating_add(d)));
            }
            Ok(self.next_value(values, Type::I32)?.0.defined("a width")? as i32)
        };
        let flags = take(rest, b"-+ #0");
        let width = number(rest)?;
        let precision = if take(rest, b".").is_empty() { -1 } else { number(rest)? };
        Ok(Spec {
            flags,
            is_left_aligned: width < 0 || flags.contains(&b'-'),
            width: width.unsigned_abs() as usize,
            precision: precision.try_into().ok(),
            length: take(rest, b"hljztL"),
            conversion: rest.split_off_first().copied().unwrap_or(b'?'),
        })
    }

    /// The type that a conversion takes from a `va_list`.
    fn type_for(&self, spec: &Spec) -> Type {
        let float = |kind| self.module.intern_type(TypeKind::Float(kind));
        match (spec.conversion.to_ascii_lowercase(), spec.length) {
            (b'e'..=b'g', b"L") if self.module.triple().contains("86") => float(FloatKind::X86Fp80),
            (b'e'..=b'g', b"L") => float(FloatKind::Fp128),
            (b'e'..=b'g', _) => float(FloatKind::Double),
            (b's' | b'p', _) => Type::PTR,
            (_, b"ll" | b"j") => Type::I64,
            (_, b"l" | b"z" | b"t") => self.long_type(),
            _ => Type::I32,
        }
    }

    fn next_value(&mut self, values: &mut Values, ty: Type) -> Result<Typed> {
        match values {
            Values::List(cursor) => Ok((self.next_variadic(cursor, ty)?, ty)),
            Values::Given(args) => match args.split_off_first() {
                Some(arg) => Ok(arg.clone()),
                None => undefined!("a format has too few arguments"),
            },
        }
    }

    fn convert(&mut self, spec: &Spec, (value, ty): &Typed) -> Result<Vec<u8>> {
        let is_text = spec.conversion == b's';
        if spec.width.max(spec.precision.filter(|_| !is_text).unwrap_or(0)) >= MAX_WIDTH {
            unsupported!("a field this wide");
        }
        let bits = value.defined("a printed value")?;
        self.runtime.has_formatted_layout |= !is_text && value.scalar().origin != Origin::NONE;
        let has = |flag| spec.flags.contains(&flag);
        let sign = |is_negative| match () {
            () if is_negative => "-",
            () if has(b'+') => "+",
            () if has(b' ') => " ",
            () => "",
        };
        let size = match spec.length {
            b"hh" => 8,
            b"h" => 16,
            b"" => 32,
            _ => width(self.module, *ty),
        };
        let (unsigned, signed) = (bits & mask(size), signed(bits, size));
        let marked = |mark| if has(b'#') && unsigned != 0 { mark } else { "" };
        let integer = |digits: String| match spec.precision {
            Some(0) if unsigned == 0 => Vec::new(),
            least => format!("{digits:0>0$}", least.unwrap_or(0)).into_bytes(),
        };
        let mut pads_with_zeros = has(b'0') && spec.precision.is_none();
        let (prefix, digits) = match spec.conversion.to_ascii_lowercase() {
            b'd' | b'i' => (sign(signed < 0), integer(signed.unsigned_abs().to_string())),
            b'u' => ("", integer(unsigned.to_string())),
            b'o' => (marked("0"), integer(format!("{unsigned:o}"))),
            b'x' => (marked("0x"), integer(format!("{unsigned:x}"))),
            b'c' => ("", vec![bits as u8]),
            b'p' if bits == 0 => ("", b"(nil)".into()),
            b'p' => ("0x", format!("{bits:x}").into()),
            b's' => {
                let limit = spec.precision.map_or(u64::MAX, |limit| limit as u64);
                ("", self.memory.read_text(value.pointer()?, limit, Some(0))?)
            }
            b'e'..=b'g' if has(b'#') => unsupported!("the flag `#` for a float"),
            style @ b'e'..=b'g' => {
                let kind = self.module.float_kind(*ty);
                let x = f64::from_bits(float::convert(bits, kind, Some(FloatKind::Double))? as u64);
                pads_with_zeros = has(b'0') && x.is_finite();
                let digits = decimal(x.abs(), style, spec.precision.unwrap_or(6));
                (sign(x.is_sign_negative()), digits.into())
            }
            other => unsupported!("the format %{}", other.escape_ascii()),
        };
        let padding = |byte| vec![byte; spec.width.saturating_sub(prefix.len() + digits.len())];
        let mut field = match () {
            () if spec.is_left_aligned => [prefix.as_bytes(), &digits, &padding(b' ')].concat(),
            () if pads_with_zeros => [prefix.as_bytes(), &padding(b'0'), &digits].concat(),
            () => [&padding(b' '), prefix.as_bytes(), &digits].concat(),
        };
        if spec.conversion.is_ascii_uppercase() {
            field.make_ascii_uppercase();
        }
        Ok(field)
    }
}

fn decimal(x: f64, style: u8, precision: usize) -> String {
    if style == b'f' || !x.is_finite() {
        return format!("{x:.precision$}").to_lowercase();
    }
    let places = if style == b'g' { precision.max(1) - 1 } else { precision };
    let scientific = format!("{x:.places$e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let trim = |digits: &str| match style == b'g' && digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    if style == b'g' && (-4..=places as i32).contains(&exponent) {
        return trim(&format!("{x:.0$}", (places as i32 - exponent).min(u16::MAX.into()) as usize));
    }
    format!("{}e{exponent:+03}", trim(digits))
}
