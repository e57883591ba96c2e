//! Which of the discovered tests to run, and in what order.
//!
//! Shards are cut from the tests in order of name, so machines with different timing files still
//! run each test exactly once between them.

use crate::flags::{Order, SelectionFlags};
use crate::pattern::Pattern;
use crate::{Error, Test, times};

/// The indices of the tests that the filters leave. `tests` is in order of name.
pub(crate) fn filter(
    tests: &[Test],
    flags: &SelectionFlags,
    names: &[String],
) -> Result<Vec<usize>, Error> {
    let compile = |regex: &Option<String>| {
        let pattern = regex.as_ref().map(|regex| Pattern::new(&format!("(?i){regex}")));
        pattern.as_ref().map(Pattern::regex).transpose().map_err(Error)?;
        Ok(pattern)
    };
    let (wanted, unwanted) = (compile(&flags.filter)?, compile(&flags.filter_out)?);
    let previous = flags.filter_failed.then(|| times::previous(tests));
    let is_selected = |&index: &usize| {
        let test = &tests[index];
        let matches = |pattern: &Pattern| pattern.is_found_in(&test.name()) == Ok(true);
        wanted.as_ref().is_none_or(matches)
            && !unwanted.as_ref().is_some_and(matches)
            && previous.as_ref().is_none_or(|times| times[index] < 0.0)
            && (names.is_empty() || names.iter().any(|name| is_named_by(test, name)))
    };
    Ok((0..tests.len()).filter(is_selected).collect())
}

/// Whether `name` is part of the test's path in its suite, or a longer path to it or its folder.
pub(crate) fn is_named_by(test: &Test, name: &str) -> bool {
    let name = name.trim_start_matches("./");
    test.path_in_suite().contains(name)
        || test
            .source_path()
            .ancestors()
            .take_while(|path| path.starts_with(&test.suite.source_root))
            .any(|path| path.ends_with(name))
}

/// Takes this machine's shard of `selected`, and puts it in order.
pub(crate) fn arrange(
    tests: &[Test],
    mut selected: Vec<usize>,
    flags: &SelectionFlags,
) -> Vec<usize> {
    if let (Some(count), Some(shard)) = (flags.num_shards, flags.run_shard) {
        selected = selected.into_iter().skip(shard.get() - 1).step_by(count.get()).collect();
    }
    match flags.order() {
        Order::Lexical => {}
        Order::Random => fastrand::shuffle(&mut selected),
        Order::Smart => {
            let times = times::previous(tests);
            let urgency = |index: usize| (times[index] < 0.0, times[index].abs().to_bits());
            selected.sort_by_key(|&index| std::cmp::Reverse(urgency(index)));
        }
    }
    selected.truncate(flags.max_tests.map_or(usize::MAX, |most| most.get()));
    selected
}
