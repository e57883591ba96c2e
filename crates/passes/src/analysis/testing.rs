//! The one helper through which analyses are tested.

use corolit_ir::{Block, Body, Global, Inst, Module, ReadOptions, Value};

/// The function `@f` of a test's module. Intrinsics need no declarations.
pub(crate) struct Fixture<'a> {
    pub module: &'a Module,
    pub function: Global,
    pub body: &'a Body,
}

/// Reads `text`, and compares what `describe` says of its `@f` with `expected`.
#[track_caller]
pub(crate) fn check(text: &str, expected: &str, describe: impl FnOnce(&Fixture<'_>) -> String) {
    let module = Module::read(text.as_bytes(), &ReadOptions::default()).unwrap();
    module.verify().unwrap();
    let function = module.find_global("f").unwrap();
    let body = module.body(function).unwrap();
    assert_eq!(describe(&Fixture { module: &module, function, body }), expected);
}

impl Fixture<'_> {
    pub fn inst(&self, name: &str) -> Inst {
        self.body.all_insts().find(|&inst| self.body.name(inst) == name.as_bytes()).unwrap()
    }

    pub fn block(&self, name: &str) -> Block {
        self.body.blocks().find(|&block| self.body.name(block) == name.as_bytes()).unwrap()
    }

    /// The names of those that have one.
    pub fn names(&self, values: impl IntoIterator<Item = impl Into<Value>>) -> String {
        let names = values.into_iter().map(|value| String::from_utf8_lossy(self.body.name(value)));
        names.filter(|name| !name.is_empty()).collect::<Vec<_>>().join(" ")
    }
}
