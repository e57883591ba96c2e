//! Code that runs only when the coroutine is resumed at one suspend, and not when it passes there.
//!
//! Nothing leads to such a block, and it ends in `unreachable`, until the ABI connects it.

use corolit_ir::{Block, Body, Op, Place, Type};

/// By the number of the suspend.
#[derive(Default)]
pub(in crate::coro) struct ResumeBlocks(Vec<Option<Block>>);

impl ResumeBlocks {
    /// Where to add code for a suspend.
    pub fn place(&mut self, body: &mut Body, suspend: usize) -> Place {
        if self.0.len() <= suspend {
            self.0.resize(suspend + 1, None);
        }
        let block = *self.0[suspend].get_or_insert_with(|| {
            let block = new_block(body, suspend);
            let end = body.create(Op::Unreachable, Type::VOID, &[]);
            body.place(end, Place::End(block));
            block
        });
        Place::Before(body.terminator(block))
    }

    pub fn has_code(&self, suspend: usize) -> bool {
        self.0.get(suspend).is_some_and(Option::is_some)
    }

    /// A suspend's block without a terminator, which is new and empty if it has no code.
    pub fn take(&mut self, body: &mut Body, suspend: usize) -> Block {
        match self.0.get_mut(suspend).and_then(Option::take) {
            Some(block) => {
                body.erase(body.terminator(block));
                block
            }
            None => new_block(body, suspend),
        }
    }
}

fn new_block(body: &mut Body, suspend: usize) -> Block {
    body.add_block(format!("resume.{suspend}"), None)
}
