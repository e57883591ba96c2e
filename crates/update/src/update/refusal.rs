//! Why a test is not updated.

use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub struct Refusal {
    pub line: Option<usize>,
    pub cause: String,
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self { line: None, cause }
    }
}

/// Makes a refusal that points at `line`.
pub fn at(line: usize) -> impl Fn(String) -> Refusal {
    move |cause| Refusal { line: Some(line), cause }
}
