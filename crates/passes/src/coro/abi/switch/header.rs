//! The fields that the ABI itself keeps in the frame, and their reading and writing.

use corolit_ir::{Body, Cursor, Flags, Inst, Module, Release, Value};

use crate::coro::frame::field::{Contents, FrameField};
use crate::coro::handle;
use crate::coro::options::SplitOptions;
use crate::coro::rewrite::fields::{address_of_field, is_addressed_by_bytes};
use crate::coro::rewrite::frame::Frame;
use crate::coro::shape::Shape;
use crate::intrinsics::Subfn;

pub(super) fn fields(
    module: &Module,
    body: &Body,
    shape: &Shape,
    options: SplitOptions,
) -> Vec<FrameField> {
    let function = |contents, subfn| FrameField {
        fixed_offset: Some(handle::offset_of(module, subfn)),
        ..FrameField::new(module, contents, handle::function_pointer(module))
    };
    let mut fields = vec![
        function(Contents::ResumeFunction, Subfn::Resume),
        function(Contents::DestroyFunction, Subfn::Destroy),
    ];
    let indexed = shape.suspends.len() - usize::from(final_needs_no_index(module, body, shape));
    if indexed > 1 || !options.omits_needless_index {
        let bits = shape.suspends.len().next_power_of_two().ilog2().max(1);
        fields.push(FrameField::new(module, Contents::Index, module.int_type(bits)));
    }
    fields
}

/// Whether a null resume function is enough to tell the final suspend. It is not if an exception can
/// leave the coroutine, as that clears the resume function too.
pub(super) fn final_needs_no_index(module: &Module, body: &Body, shape: &Shape) -> bool {
    shape.has_final_suspend() && !shape.ends.iter().any(|end| end.is_unwind(module, body))
}

/// The fields of the frame at one address.
#[derive(Clone, Copy)]
pub(super) struct Header<'a> {
    pub frame: &'a Frame,
    pub pointer: Value,
}

impl Header<'_> {
    pub fn store(
        self,
        cursor: &mut Cursor<'_>,
        contents: Contents,
        value: Value,
        address_name: &str,
    ) {
        let field =
            self.frame.plan.find(contents).expect("a field that is written has been planned");
        let address = self.address(cursor, field, address_name);
        cursor.store(value, address, self.frame.plan.fields[field].align);
    }

    /// The value is named as its address, without `.addr`.
    pub fn load(self, cursor: &mut Cursor<'_>, contents: Contents, address_name: &str) -> Inst {
        let field = self.frame.plan.find(contents).expect("a field that is read has been planned");
        let address = self.address(cursor, field, address_name);
        let FrameField { ty, align, .. } = self.frame.plan.fields[field];
        cursor.load(ty, address, align, address_name.trim_end_matches(".addr"))
    }

    pub fn record_done(self, cursor: &mut Cursor<'_>) {
        let null = cursor.module.zero(handle::function_pointer(cursor.module));
        self.store(cursor, Contents::ResumeFunction, null.into(), "ResumeFn.addr");
    }

    /// Does nothing in a frame that needs no index.
    pub fn record_index(self, cursor: &mut Cursor<'_>, suspend: usize) {
        if let Some(field) = self.frame.plan.find(Contents::Index) {
            let index = cursor.module.int(self.frame.plan.fields[field].ty, suspend as i128);
            self.store(cursor, Contents::Index, index.into(), "index.addr");
        }
    }

    /// Records that the coroutine is done, as if at its final suspend.
    pub fn record_exception(self, cursor: &mut Cursor<'_>, shape: &Shape) {
        self.record_done(cursor);
        if shape.has_final_suspend() {
            self.record_index(cursor, shape.suspends.len() - 1);
        }
    }

    fn address(self, cursor: &mut Cursor<'_>, field: usize, name: &str) -> Value {
        let module = cursor.module;
        let name = self.frame.options.llvm_name(name);
        let address = address_of_field(cursor, &self.frame.plan, self.pointer, field, name);
        if module.release() >= Release::LLVM_19
            && !is_addressed_by_bytes(module)
            && let Value::Inst(gep) = address
        {
            cursor.body.set_flags(gep, Flags::INBOUNDS | Flags::NUW);
        }
        address
    }
}
