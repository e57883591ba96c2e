//! `std::exception`, the classes that derive from it, and the functions that throw them.
//!
//! An object is its vtable pointer and, if its class has no fixed text, a pointer to its message.

use super::WORD;
use crate::machine::{Args, Machine};
use crate::runtime::format::Values;
use crate::stop::Result;
use crate::value::{Pointer, Val};

pub struct Class {
    /// Mangled, as is `base`.
    name: &'static str,
    pub base: Option<&'static str>,
    fixed_text: Option<&'static str>,
}

const EXCEPTION: &str = "St9exception";
const BAD_ALLOC: &str = "St9bad_alloc";
const LOGIC_ERROR: &str = "St11logic_error";
const RUNTIME_ERROR: &str = "St13runtime_error";

static CLASSES: [Class; 16] = [
    Class { name: EXCEPTION, base: None, fixed_text: Some("std::exception") },
    fixed(BAD_ALLOC, EXCEPTION, "std::bad_alloc"),
    fixed("St20bad_array_new_length", BAD_ALLOC, "std::bad_array_new_length"),
    fixed("St8bad_cast", EXCEPTION, "std::bad_cast"),
    fixed("St10bad_typeid", EXCEPTION, "std::bad_typeid"),
    fixed("St17bad_function_call", EXCEPTION, "bad_function_call"),
    fixed("St12bad_weak_ptr", EXCEPTION, "bad_weak_ptr"),
    with_message(LOGIC_ERROR, EXCEPTION),
    with_message("St12domain_error", LOGIC_ERROR),
    with_message("St16invalid_argument", LOGIC_ERROR),
    with_message("St12length_error", LOGIC_ERROR),
    with_message("St12out_of_range", LOGIC_ERROR),
    with_message(RUNTIME_ERROR, EXCEPTION),
    with_message("St11range_error", RUNTIME_ERROR),
    with_message("St14overflow_error", RUNTIME_ERROR),
    with_message("St15underflow_error", RUNTIME_ERROR),
];

const fn fixed(name: &'static str, base: &'static str, text: &'static str) -> Class {
    Class { name, base: Some(base), fixed_text: Some(text) }
}

const fn with_message(name: &'static str, base: &'static str) -> Class {
    Class { name, base: Some(base), fixed_text: None }
}

pub fn class_named(name: &str) -> Option<&'static Class> {
    CLASSES.iter().find(|class| class.name == name)
}

/// The field of an object that points to its message.
const MESSAGE: u64 = 1;

impl Class {
    fn plain_name(&self) -> &'static str {
        self.name["St".len()..].trim_start_matches(|c: char| c.is_ascii_digit())
    }

    fn destructor(&self, variant: u8) -> String {
        format!("_ZN{}D{variant}Ev", self.name)
    }
}

impl Machine<'_> {
    /// What an object of the class starts with: the address of its first virtual function.
    pub(super) fn vtable(&mut self, class: &Class) -> Result<Pointer> {
        let table = self.variable(format!("_ZTV{}", class.name), 5 * WORD, |this, at| {
            let type_info = this.type_info(class.name)?;
            this.set_field(at, 1, type_info)?;
            let what = format!("_ZNK{}4whatEv", class.name);
            for (name, slot) in
                [class.destructor(1), class.destructor(0), what].into_iter().zip(2..)
            {
                let function = this.address_of_builtin(name)?;
                this.set_field(at, slot, function)?;
            }
            Ok(())
        });
        Ok(table?.offset(2 * WORD))
    }

    pub(super) fn errors(&mut self, name: &str, args: Args) -> Result<Option<Val>> {
        if let Some(member) = name.strip_prefix("_ZNK").or_else(|| name.strip_prefix("_ZN")) {
            let of = |class: &'static Class| Some((class, member.strip_prefix(class.name)?));
            let Some((class, member)) = CLASSES.iter().find_map(of) else { return Ok(None) };
            return self.member(class, member, args);
        }
        // Such as `std::__throw_length_error`, `__cxa_bad_cast` or `__cxa_throw_bad_array_new_length`.
        let thrower = name.split_once("__throw_").filter(|_| name.starts_with("_ZSt"));
        let thrown = thrower.map(|it| it.1).or_else(|| name.strip_prefix("__cxa_"));
        let thrown = thrown.map(|it| it.trim_start_matches("throw_")).unwrap_or_default();
        let of = |class: &'static Class| Some((class, thrown.strip_prefix(class.plain_name())?));
        let (class, message) = match CLASSES.iter().find_map(of) {
            Some((class, "" | "v")) => (class, Vec::new()),
            Some((class, "PKc")) => (class, self.string(args.pointer(0)?)?),
            Some((class, "_fmtPKcz")) => {
                (class, self.format(args.pointer(0)?, Values::Given(args.from(1)))?)
            }
            _ => return Ok(None),
        };
        let object = self.allocate_zeroed(2 * WORD)?;
        self.construct(class, object, &message)?;
        let type_info = self.type_info(class.name)?;
        let destructor = self.address_of_builtin(class.destructor(1))?;
        self.register_exception(object, type_info, destructor);
        self.throw(object)
    }

    /// Calls a member function, given the end of its mangled name.
    fn member(&mut self, class: &Class, member: &str, args: Args) -> Result<Option<Val>> {
        let this = args.pointer(0)?;
        let Some((function, params)) = member.split_once('E') else { return Ok(None) };
        match (function, params, class.fixed_text) {
            ("4what", _, None) => return Ok(Some(self.field(this, MESSAGE)?.into())),
            ("4what", _, Some(text)) => {
                let fill = |this: &mut Self, at| this.memory.write_text(at, text.as_bytes());
                return Ok(Some(
                    self.variable(format!("*{text}"), text.len() as u64 + 1, fill)?.into(),
                ));
            }
            ("C1" | "C2", _, None) => {
                let message = self.message_in(args.pointer(1)?, params)?;
                self.construct(class, this, &message)?;
            }
            ("aS", _, None) => {
                let message = self.message_in(args.pointer(1)?, params)?;
                self.drop_message(this)?;
                self.set_message(this, &message)?;
            }
            ("D0" | "D1" | "D2", _, text) => {
                text.map_or_else(|| self.drop_message(this), |_| Ok(()))?;
                if function == "D0" {
                    self.operator("_ZdlPv", args)?;
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(this.into()))
    }

    /// The text of a C string, a `std::string` or another exception, by the mangled type.
    fn message_in(&mut self, source: Pointer, ty: &str) -> Result<Vec<u8>> {
        match ty {
            "PKc" => self.string(source),
            "RKS_" | "OS_" => self.field(source, MESSAGE).and_then(|at| self.string(at)),
            _ => self.characters(source),
        }
    }

    fn construct(&mut self, class: &Class, object: Pointer, message: &[u8]) -> Result {
        let vtable = self.vtable(class)?;
        self.set_field(object, 0, vtable)?;
        class.fixed_text.map_or_else(|| self.set_message(object, message), |_| Ok(()))
    }

    fn set_message(&mut self, object: Pointer, message: &[u8]) -> Result {
        let copy = self.allocate_text(message)?;
        self.set_field(object, MESSAGE, copy)
    }

    fn drop_message(&mut self, object: Pointer) -> Result {
        let message = self.field(object, MESSAGE)?;
        self.release_runtime_object(message);
        Ok(())
    }
}
