//! Writes CHECK lines, and finds those that check nothing.
//!
//! Three tools live here. [`script`] stands in for LLVM's `update_test_checks.py`. [`update`]
//! writes the same format, but runs tests as their suite does and proves its work before it
//! saves. [`lint`] reports mistakes that leave a test green.

mod check_line;
mod commands;
mod generate;
mod judge;
pub mod lint;
mod parts;
pub mod script;
mod settings;
mod test;
mod text;
pub mod update;

/// What `corolit lit --bless` and `--lint` call.
pub const EXTENSIONS: corolit_lit::Extensions = corolit_lit::Extensions {
    is_generated: update::is_generated,
    bless: update::bless,
    lint: lint::lint_session,
};
