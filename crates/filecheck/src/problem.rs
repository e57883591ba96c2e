//! What is wrong at one place of a check file.

/// A mistake at some place in the text of the checks.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub offset: usize,
    pub message: String,
    /// LLVM leaves a blank line after errors in names and expressions.
    pub spaced: bool,
    /// Whether it is no mistake for LLVM, and only past one of our limits.
    pub is_limit: bool,
}

impl Problem {
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), spaced: false, is_limit: false }
    }

    pub fn past_limit(self) -> Self {
        Self { is_limit: true, ..self }
    }

    pub fn spaced(self) -> Self {
        Self { spaced: true, ..self }
    }
}
