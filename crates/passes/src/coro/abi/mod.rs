//! The ways in which a coroutine can be split, each a module behind one trait, as with LLVM's
//! `coro::BaseABI`. Nothing outside this module asks which one a coroutine has.

mod additions;
mod asynchronous;
mod continuation;
mod part;
mod ramp;
mod retcon;
mod switch;

use corolit_ir::{Body, Error, Intrinsic, Module};

pub(super) use additions::Additions;
pub(super) use ramp::lower_in_ramp;

use super::frame::field::FrameField;
use super::options::SplitOptions;
use super::prepare::Heap;
use super::rewrite::frame::Frame;
use super::shape::Shape;

/// The methods are in the order in which a split calls them.
pub(super) trait Abi {
    /// Lowers what the analyses should see as ordinary code.
    fn prepare(&mut self, module: &Module, body: &mut Body, shape: &mut Shape);

    /// Where the coroutine can get memory of run-time size.
    fn heap(&self) -> Option<Heap> {
        None
    }

    /// What the ABI itself keeps in the frame.
    fn own_fields(
        &self,
        _module: &Module,
        _body: &Body,
        _shape: &Shape,
        _options: SplitOptions,
    ) -> Vec<FrameField> {
        Vec::new()
    }

    /// Fixes offsets, and limits alignments to what the frame's memory will have.
    fn constrain(&self, module: &Module, body: &Body, shape: &Shape, fields: &mut [FrameField]);

    /// Makes the parts, and leaves `body` as the ramp.
    fn split(
        &self,
        module: &Module,
        body: &mut Body,
        shape: &Shape,
        frame: &mut Frame,
    ) -> Result<Additions, Error>;
}

/// The ABI that a coroutine's id asks for, once the coroutine has been checked against it.
pub(super) fn of(
    module: &Module,
    body: &Body,
    shape: &Shape,
    options: SplitOptions,
) -> Result<Box<dyn Abi>, Error> {
    Ok(match body.intrinsic(module, shape.id) {
        Some(Intrinsic::CoroId) => Box::new(switch::Switch::new(options)),
        Some(Intrinsic::CoroIdAsync) => Box::new(asynchronous::Async::new(module, body, shape)?),
        _ => Box::new(retcon::Retcon::new(module, body, shape)?),
    })
}
