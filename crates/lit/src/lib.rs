//! A test runner that stands in for LLVM's lit.
//!
//! [`Suites`] finds [`Test`]s and their configuration, from `lit.toml` or from lit's Python files.
//! A test's [`Script`] is its RUN lines and conditions. A [`Session`] holds the tests that were
//! found, and works on them in parallel. [`run`] is the command-line tool, which runs a session's
//! tests and reports on them. Nothing here knows what the tests are about.
//!
//! No module uses one of a later group.

// Data.
mod config;
mod error;
mod flags;
mod lock;
mod outcome;
mod pattern;
mod script;

// One test.
mod execute;
mod host;
mod lifeline;
mod python;
mod site;
mod suite;

// Many tests.
mod discovery;
mod pool;
mod select;
mod session;
mod signals;
mod times;

// The tools.
mod batch;
pub mod init;
pub mod libtest;
mod listing;
mod report;
mod runner;
mod watch;

pub use batch::{Blessing, Extensions};
pub use discovery::Suites;
pub use error::Error;
pub use execute::{Executor, Expectation};
pub use flags::{Flags, SessionFlags};
pub use pool::Loss;
pub use report::quarantine;
pub use runner::{run, run_as_lit};
pub use script::{Condition, RunLine, Script};
pub use session::Session;
pub use suite::Test;
