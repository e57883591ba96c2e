//! `--show-suites`, `--show-tests` and `--show-used-features`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use crate::flags::OutputFlags;
use crate::{Condition, Test, script};

/// The lists that `flags` ask for, if they ask for any. `tests` is in order of name.
pub(crate) fn render(tests: &[Test], flags: &OutputFlags) -> Option<String> {
    let mut text = String::new();
    if flags.show_suites {
        text += "-- Test Suites --\n";
        let mut by_suite: Vec<&Test> = tests.iter().collect();
        by_suite.sort_by_key(|test| (&test.suite.name, &test.suite.exec_root));
        for members in by_suite.chunk_by(|a, b| Arc::ptr_eq(&a.suite, &b.suite)) {
            let suite = &members[0].suite;
            let features: Vec<&str> = suite.config.features.iter().map(String::as_str).collect();
            let substitutions = suite.config.substitutions.iter();
            let mut substitutions: Vec<_> = substitutions
                .map(|each| format!("{} => {}", each.pattern.source(), each.template))
                .collect();
            substitutions.sort();
            let _ = writeln!(text, "  {} - {} tests", suite.name, members.len());
            let _ = writeln!(text, "    Source Root: {}", suite.source_root.display());
            let _ = writeln!(text, "    Exec Root  : {}", suite.exec_root.display());
            let _ = writeln!(text, "    Available Features: {}", features.join(" "));
            let _ = writeln!(
                text,
                "    Available Substitutions: {}",
                substitutions.join(&format!("\n{:29}", ""))
            );
        }
    }
    if flags.show_tests {
        text += "-- Available Tests --\n";
        text.extend(tests.iter().map(|test| format!("  {}\n", test.name())));
    }
    if flags.show_used_features {
        let mut names = BTreeSet::new();
        for directives in tests.iter().filter_map(|test| script::scan(&test.read().ok()?).ok()) {
            names.extend(
                directives.conditions().flat_map(Condition::feature_names).map(String::from),
            );
        }
        let _ = writeln!(text, "{}", Vec::from_iter(names).join(" "));
    }
    (!text.is_empty()).then_some(text)
}
