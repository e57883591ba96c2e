//! The `lit` package that is embedded in the program, and the message that hands it to Python.

use std::collections::BTreeMap;

use corolit_tool::{Environment, escape_os};
use serde_json::{Value, json};

use super::texts;
use crate::config::scrubbed_environment;
use crate::flags::ConfigFlags;

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../python/", $path)))),*] };
}

pub(super) const BOOTSTRAP: &str = include_str!("../../python/bootstrap.py");
const PACKAGE: &[(&str, &str)] = &embed![
    "lit/BooleanExpression.py",
    "lit/DiffUpdater.py",
    "lit/LitConfig.py",
    "lit/ShCommands.py",
    "lit/ShUtil.py",
    "lit/Test.py",
    "lit/TestRunner.py",
    "lit/TestingConfig.py",
    "lit/__init__.py",
    "lit/_bridge.py",
    "lit/_channel.py",
    "lit/_describe.py",
    "lit/_directives.py",
    "lit/_installed.py",
    "lit/_updaters.py",
    "lit/_worker.py",
    "lit/discovery.py",
    "lit/formats/__init__.py",
    "lit/formats/base.py",
    "lit/formats/googletest.py",
    "lit/formats/shtest.py",
    "lit/llvm/__init__.py",
    "lit/llvm/config.py",
    "lit/llvm/subst.py",
    "lit/main.py",
    "lit/util.py",
];

/// The first message: the `lit` package, and what configurations can see of the run.
pub(super) fn greeting(flags: &ConfigFlags, env: &Environment) -> Value {
    let environment = scrubbed_environment(env, &flags.path);
    let environment = environment.iter().map(|(name, value)| (escape_os(name), escape_os(value)));
    let params = flags.param.iter().map(|param| param.split_once('=').unwrap_or((param, "")));
    json!({
        "sources": BTreeMap::from_iter(PACKAGE.iter().copied()),
        "version": flags.lit_version.version(),
        "environment": BTreeMap::from_iter(environment),
        "params": BTreeMap::from_iter(params),
        "settings": {
            "path": texts(&flags.path),
            "diagnostic_level": flags.diagnostic_level.as_deref().unwrap_or("note"),
            "debug": flags.debug,
            "order": flags.order,
            "config_prefix": flags.config_prefix,
            "useValgrind": flags.vg,
            "valgrindLeakCheck": flags.vg_leak,
            "valgrindUserArgs": flags.vg_arg,
            "valgrindArgs": texts(&flags.valgrind_command()),
            "per_test_coverage": flags.per_test_coverage,
            "gtest_sharding": !flags.no_gtest_sharding,
            "noExecute": flags.execution.no_execute,
            "maxIndividualTestTime": flags.execution.timeout.unwrap_or(0),
            "maxRetriesPerTest": flags.execution.max_retries_per_test,
            "update_tests": flags.execution.update_tests,
        },
    })
}
