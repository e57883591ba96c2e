//! A pipeline that runs as a library gives what `opt` prints, and its reports as data.

use std::process::Command;

use corolit_ir::{Module, ReadOptions};
use corolit_passes::{Context, FrameReport, Pass, PassInfo, Pipeline, Remark, RemarkKind};

const INPUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/test/hook-comes-before-the-save.ll");
const PASSES: &str = "trace-suspends,default<O2>";

fn lower() -> (Module, Context) {
    let mut options = ReadOptions::default();
    options.opaque_pointers = true;
    let mut module = Module::read(&std::fs::read(INPUT).unwrap(), &options).unwrap();
    module.id = Some(INPUT.to_owned());
    module.verify().unwrap();

    let mut context = Context::default();
    context.keeps_reports = true;
    let pipeline = Pipeline::parse_with(PASSES, &corolit_example::registry()).unwrap();
    pipeline.run(&mut module, &mut context).unwrap();
    (module, context)
}

#[test]
fn the_module_and_the_remarks_are_those_of_opt() {
    let (module, mut context) = lower();
    let remarks = context.take_reports::<Remark>();
    let tool = Command::new(env!("CARGO_BIN_EXE_corolit-example"))
        .args(["opt", "-S", "-pass-remarks=.", "-pass-remarks-missed=.", "-passes", PASSES, INPUT])
        .output()
        .unwrap();

    assert_eq!(module.to_string(), String::from_utf8_lossy(&tool.stdout));
    let printed: String = remarks.iter().map(|remark| format!("{remark}\n")).collect();
    assert_eq!(printed, String::from_utf8_lossy(&tool.stderr));
    let split = remarks.iter().find(|remark| remark.pass == "coro-split").unwrap();
    assert_eq!((split.kind, split.function.as_deref()), (RemarkKind::Passed, Some("twice")));
}

#[test]
fn frames_come_as_data() {
    let frames = lower().1.take_reports::<FrameReport>();
    let [frame] = &frames[..] else { panic!("there is one coroutine") };
    assert_eq!((frame.function.as_str(), frame.size), ("twice", 32));
    assert!(frame.fields.iter().any(|field| (field.offset, field.size) == (16, 8)));
}

#[test]
fn a_name_is_registered_once() {
    for name in ["trace-suspends", "dce", "cgscc", "a,b"] {
        let pass = PassInfo::new(name, |_| Pass::module(|_, _| Ok(())));
        assert!(corolit_example::registry().register(pass).is_err(), "{name}");
    }
}
