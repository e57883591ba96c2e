//! `std::cout`, `std::cerr` and `std::clog`, in the "C" locale.
//!
//! The headers set a stream's format and widen characters by themselves, so those fields are where
//! they expect them.

use corolit_ir::Type;

use super::WORD;
use crate::arithmetic::Typed;
use crate::machine::{Args, Machine};
use crate::runtime::format::Values;
use crate::runtime::stdio::Stream;
use crate::stop::Result;
use crate::value::{Pointer, Val};

pub const NAMES: [&str; 3] = ["_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"];

/// Where a stream has its virtual base, `basic_ios`, and where its vtable says so.
const BASE: u64 = 8;
const BASE_ENTRY: u64 = 3 * WORD;
/// The fields of `basic_ios`.
const PRECISION: u64 = 8;
const WIDTH: u64 = 16;
const FLAGS: u64 = 24;
const FILL: u64 = 224;
const CTYPE: u64 = 240;
const STREAM_SIZE: u64 = 272;
/// Where a `ctype` has a flag, and then its table of wide characters.
const WIDENING: u64 = 56;
const CTYPE_SIZE: u64 = 576;

const BOOLALPHA: u64 = 1;
const DEC: u64 = 1 << 1;
const FIXED: u64 = 1 << 2;
const HEX: u64 = 1 << 3;
const LEFT: u64 = 1 << 5;
const OCT: u64 = 1 << 6;
const SCIENTIFIC: u64 = 1 << 8;
const SHOWBASE: u64 = 1 << 9;
const SHOWPOS: u64 = 1 << 11;
const SKIPWS: u64 = 1 << 12;
const UPPERCASE: u64 = 1 << 14;

/// How the names of the functions that take a stream of `char` begin.
const MEMBER: &str = "_ZNSo";
const OPERATOR: &str = "_ZStlsI";
const INSERT: &str = "_ZSt16__ostream_insertIc";
const ENDL: &str = "_ZSt4endlIc";
const FLUSH: &str = "_ZSt5flushIc";
const FILL_MEMBER: &str = "_ZNSt9basic_iosIcSt11char_traitsIcEE4fillEc";

impl Machine<'_> {
    pub(super) fn open_stream(&mut self, name: &str) -> Result<Pointer> {
        self.variable(name.to_owned(), STREAM_SIZE, |this, stream| {
            let (vtable, ctype) =
                (this.allocate_zeroed(BASE_ENTRY)?, this.allocate_zeroed(CTYPE_SIZE)?);
            this.set_number(vtable, Type::I64, BASE)?;
            this.set_field(stream, 0, vtable.offset(BASE_ENTRY))?;
            let widening: Vec<u8> = [1].into_iter().chain(0..=u8::MAX).collect();
            this.memory.write_text(ctype.offset(WIDENING), &widening)?;
            let base = stream.offset(BASE);
            this.store_pointer(base.offset(CTYPE), ctype)?;
            this.memory.write_text(base.offset(FILL), b" \x01")?;
            this.set_number(base.offset(PRECISION), Type::I64, 6)?;
            this.set_number(base.offset(FLAGS), Type::I32, DEC | SKIPWS)
        })
    }

    pub(super) fn streams(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        if name.starts_with("_ZNSt8ios_base4Init") || name.starts_with("_ZNSt8ios_base15sync_with")
        {
            return Ok(Some(true.into()));
        } else if name == FILL_MEMBER {
            let place = args.pointer(0)?.offset(FILL);
            let old = self.load(place, Type::I8, 1)?;
            return self.set_number(place, Type::I8, args.number(1)?).map(|()| Some(old));
        }
        let is_at = |name: &&str| {
            let known = self.runtime.variables.get(*name);
            known.is_some_and(|it| args.pointer(0).is_ok_and(|this| this.address == it.address))
        };
        let Some(index) = NAMES.iter().position(is_at) else { return Ok(None) };
        let Some(text) = self.inserted(name, args)? else { return Ok(None) };
        self.print(if index == 0 { Stream::Output } else { Stream::Errors }, &text)?;
        args.value(0).cloned().map(Some)
    }

    /// What a function writes to the stream that is its first argument, if it is known.
    fn inserted(&mut self, name: &str, args: Args) -> Result<Option<Vec<u8>>> {
        let base = args.pointer(0)?.offset(BASE);
        let counted =
            |this: &mut Self| this.memory.read_text(args.pointer(1)?, args.number(2)?, None);
        let set = |this: &mut Self, field, ty| {
            this.set_number(base.offset(field), ty, args.number(1)?).map(|()| Some(Vec::new()))
        };
        let is_operator = |end: &str| name.starts_with(OPERATOR) && name.ends_with(end);
        let text = match name.strip_prefix(MEMBER) {
            Some("3putEc") => return Ok(Some(vec![args.number(1)? as u8])),
            Some("5writeEPKcl") => return counted(self).map(Some),
            Some("lsEDn") => b"nullptr".to_vec(),
            Some("5flushEv") => return Ok(Some(Vec::new())),
            Some(manipulator) if manipulator.starts_with("lsEPF") => {
                let subject = if manipulator == "lsEPFRSoS_E" { args.pointer(0)? } else { base };
                self.run(args.pointer(1)?, &[(subject.into(), Type::PTR)], Type::PTR)?;
                return Ok(Some(Vec::new()));
            }
            Some(member) => match member.strip_prefix("lsE").or(member.strip_prefix("9_M_insertI"))
            {
                Some(ty) if args.0.len() == 2 => self.number_text(base, ty, &args.0[1])?,
                _ => return Ok(None),
            },
            None if name.starts_with(ENDL) => return Ok(Some(vec![b'\n'])),
            None if name.starts_with(FLUSH) => return Ok(Some(Vec::new())),
            None if name.starts_with(INSERT) => counted(self)?,
            None if is_operator("_PKc") => self.string(args.pointer(1)?)?,
            None if is_operator("_c") || is_operator("_h") => vec![args.number(1)? as u8],
            None if is_operator("12basic_stringIS4_S5_T1_EE") => {
                self.characters(args.pointer(1)?)?
            }
            None if is_operator("_Setw") => return set(self, WIDTH, Type::I64),
            None if is_operator("_Setprecision") => return set(self, PRECISION, Type::I64),
            None if is_operator("_SetfillIS3_E") => return set(self, FILL, Type::I8),
            None => return Ok(None),
        };
        self.padded(base, text).map(Some)
    }

    /// A number, whose mangled type `ty` starts with, in the stream's format.
    fn number_text(&mut self, base: Pointer, ty: &str, value: &Typed) -> Result<Vec<u8>> {
        let flags = self.number_at(base.offset(FLAGS), Type::I32)?;
        let has = |flag| flags & flag != 0;
        let mut conversion = match ty.as_bytes().first() {
            Some(b'b') if has(BOOLALPHA) => {
                return Ok((value.0.defined("a printed value")? != 0).to_string().into());
            }
            Some(b'f' | b'd' | b'e') if has(FIXED) => b'f',
            Some(b'f' | b'd' | b'e') if has(SCIENTIFIC) => b'e',
            Some(b'f' | b'd' | b'e') => b'g',
            Some(b'P') => b'p',
            _ if has(HEX) => b'x',
            _ if has(OCT) => b'o',
            Some(b's' | b'i' | b'l' | b'x') => b'd',
            _ => b'u',
        };
        let mut format = vec![b'%'];
        format.extend((has(SHOWBASE) && matches!(conversion, b'x' | b'o')).then_some(b'#'));
        format.extend(has(SHOWPOS).then_some(b'+'));
        if matches!(conversion, b'e'..=b'g') {
            format
                .extend(format!(".{}", self.number_at(base.offset(PRECISION), Type::I32)?).bytes());
        }
        if has(UPPERCASE) {
            conversion.make_ascii_uppercase();
        }
        format.extend([b'l', conversion]);
        self.format_text(&format, Values::Given(std::slice::from_ref(value)))
    }

    /// Fills the text up to the stream's width, which holds for one insertion.
    fn padded(&mut self, base: Pointer, text: Vec<u8>) -> Result<Vec<u8>> {
        let width = self.number_at(base.offset(WIDTH), Type::I32)? as i32;
        let missing = (width.max(0) as usize).saturating_sub(text.len());
        self.memory.check_room(missing as u64)?;
        self.set_number(base.offset(WIDTH), Type::I64, 0)?;
        let padding = vec![self.number_at(base.offset(FILL), Type::I8)? as u8; missing];
        let is_left = self.number_at(base.offset(FLAGS), Type::I32)? & LEFT != 0;
        Ok(if is_left { [text, padding] } else { [padding, text] }.concat())
    }
}
