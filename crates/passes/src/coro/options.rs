//! What the options of `coro-split<...>` mean, as one policy for each decision that they affect.

/// Which fields of a frame may have the same bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sharing {
    None,
    /// Allocas whose lifetime markers do not overlap, as with LLVM's `reuse-storage`.
    Allocas,
    /// Any that are never live together.
    Everything,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SplitOptions {
    pub sharing: Sharing,
    /// Leave the blocks, names and dead code that LLVM leaves, since tests match on them.
    pub mimics_llvm: bool,
    /// Put each local that is in scope at a suspend in the frame, even if nothing reads it again.
    pub keeps_locals_in_scope: bool,
    /// Give each variable one place for good, which a debugger can find in unoptimized code.
    pub pins_variables: bool,
    /// Recompute a value after a suspend only if its operands take less room than it does.
    pub weighs_rematerialization: bool,
    /// Keep the values that a part has loaded or computed in registers.
    pub minimizes_frame_accesses: bool,
    /// Give the dispatch of `.resume` branch weights, where one case is far likelier.
    pub weighs_dispatch: bool,
    /// Tell `coro-elide` what can be known of when frames die.
    pub writes_summary: bool,
    /// Leave out the index where there is only one suspend to name.
    pub omits_needless_index: bool,
    /// Round the size up to the alignment, even if the frame's type is packed.
    pub rounds_size_up: bool,
}

impl SplitOptions {
    /// Plain `coro-split`.
    pub const LIKE_LLVM: Self = Self {
        sharing: Sharing::None,
        mimics_llvm: true,
        keeps_locals_in_scope: true,
        pins_variables: true,
        weighs_rematerialization: false,
        minimizes_frame_accesses: false,
        weighs_dispatch: false,
        writes_summary: false,
        omits_needless_index: false,
        rounds_size_up: true,
    };

    /// `coro-split<lean>`: the same frame, and nothing but the code that runs.
    pub const LEAN: Self = Self { mimics_llvm: false, ..Self::LIKE_LLVM };

    /// `coro-split<pack>`: the smallest frame, and the fastest code.
    pub const PACK: Self = Self {
        sharing: Sharing::Everything,
        mimics_llvm: false,
        keeps_locals_in_scope: false,
        pins_variables: false,
        weighs_rematerialization: true,
        minimizes_frame_accesses: true,
        weighs_dispatch: true,
        writes_summary: true,
        omits_needless_index: true,
        rounds_size_up: false,
    };

    /// Adds `reuse-storage`.
    pub fn reusing_storage(self) -> Self {
        match self.sharing {
            Sharing::None => Self { sharing: Sharing::Allocas, ..self },
            _ => self,
        }
    }

    /// The name of a block or a value that needs one only to look like LLVM's.
    pub fn llvm_name(self, name: &str) -> &str {
        if self.mimics_llvm { name } else { "" }
    }
}
