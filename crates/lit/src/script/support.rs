//! What a test's conditions mean for it: whether it runs here, and whether it should fail.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Condition, evaluate};

/// Why a test does not run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) enum Unsupported {
    /// Its folder's configuration, or a flag, says so.
    Configured,
    /// These conditions of `REQUIRES:` do not hold.
    Missing(Vec<String>),
    /// These conditions of `UNSUPPORTED:` hold.
    Present(Vec<String>),
    /// It needs none of the features that the suite is limited to.
    OutsideLimit,
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Configured => f.write_str("Test is unsupported"),
            Self::Missing(missing) => {
                write!(
                    f,
                    "Test requires the following unavailable features: {}",
                    missing.join(", ")
                )
            }
            Self::Present(present) => write!(
                f,
                "Test does not support the following features and/or targets: {}",
                present.join(", ")
            ),
            Self::OutsideLimit => {
                f.write_str("Test requires none of the features in limit_to_features")
            }
        }
    }
}

/// Conditions were checked when they were read.
fn holds(condition: &Condition, features: &BTreeSet<String>) -> bool {
    evaluate(&condition.text, features) == Ok(true)
}

pub(crate) fn has_xfail(xfails: &[Condition], features: &BTreeSet<String>) -> bool {
    xfails.iter().any(|xfail| xfail.text == "*" || holds(xfail, features))
}

pub(crate) fn why_unsupported(
    requires: &[Condition],
    unsupported: &[Condition],
    features: &BTreeSet<String>,
    limit_to_features: &BTreeSet<String>,
) -> Option<Unsupported> {
    let text = |condition: &Condition| condition.text.clone();
    let missing: Vec<_> = requires.iter().filter(|it| !holds(it, features)).map(text).collect();
    if !missing.is_empty() {
        return Some(Unsupported::Missing(missing));
    }
    let present: Vec<_> = unsupported.iter().filter(|it| holds(it, features)).map(text).collect();
    if !present.is_empty() {
        return Some(Unsupported::Present(present));
    }
    if limit_to_features.is_empty() {
        return None;
    }
    let others = features - limit_to_features;
    requires.iter().all(|required| holds(required, &others)).then_some(Unsupported::OutsideLimit)
}
