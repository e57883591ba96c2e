//! Writes CHECK lines, and finds those that check nothing.
//!
//! Three tools live here. [`script`] stands in for LLVM's `update_test_checks.py`. [`update`]
//! writes the same format, but runs tests as their suite does and proves its work before it
//! saves. [`lint`] reports mistakes that leave a test green.

mod check_line;
mod commands;
mod generate;
pub mod lint;
pub mod script;
mod settings;
mod suite;
mod text;
pub mod update;
