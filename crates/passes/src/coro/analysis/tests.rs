//! Each test gives the code between `coro.begin` and the cleanup of one small coroutine.

use corolit_ir::{Block, Value};

use super::CfgAnalyses;
use super::allocas::AllocaClassifier;
use super::live_intervals::LiveIntervals;
use super::spills;
use crate::analysis::testing::{self, Fixture};
use crate::coro::options::{Sharing, SplitOptions};
use crate::coro::prepare::{self, SpillBlocks};
use crate::coro::shape::Shape;

struct Prepared<'a> {
    f: Fixture<'a>,
    shape: &'a Shape,
    blocks: &'a SpillBlocks,
    cfg: &'a CfgAnalyses,
}

/// In `code`, a line `suspend NAME` suspends, and goes on in a block of that name when resumed. What
/// follows a line `freed:` runs after `coro.free`, and what precedes a line `begin` before `coro.begin`.
#[track_caller]
fn check(code: &str, expected: &str, describe: impl FnOnce(&Prepared<'_>) -> String) {
    let (early, code) = code.split_once("begin\n").unwrap_or(("", code));
    let (code, late) = code.split_once("freed:\n").unwrap_or((code, ""));
    let expand = |line: &str| match line.trim().strip_prefix("suspend ") {
        Some(name) => format!(
            "%{name}.result = call i8 @llvm.coro.suspend(token none, i1 false)
             switch i8 %{name}.result, label %out [i8 0, label %{name} i8 1, label %drop]
             {name}:\n"
        ),
        None => format!("{line}\n"),
    };
    let code: String = code.lines().map(expand).collect();
    let text = format!(
        "declare i32 @get()  declare void @use(i32)  declare void @keep(ptr)
         define ptr @f(i1 %c, i32 %n) presplitcoroutine {{
         entry:
           %x = alloca i32
           %y = alloca i32
           {early}
           %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
           %h = call ptr @llvm.coro.begin(token %id, ptr null)
           {code}
           br label %drop
         drop:
           %memory = call ptr @llvm.coro.free(token %id, ptr %h)
           {late}
           br label %out
         out:
           call void @llvm.coro.end(ptr %h, i1 false, token none)
           ret ptr %h
         }}"
    );
    testing::check(&text, expected, |&Fixture { module, function, body }| {
        let mut body = body.clone();
        let shape = prepare::find_shape(module, function, &mut body).unwrap().unwrap();
        let blocks = prepare::run(module, &mut body, &shape, None, SplitOptions::PACK).unwrap();
        let cfg = CfgAnalyses::of(module, &body, &shape, &blocks);
        let f = Fixture { module, function, body: &body };
        describe(&Prepared { f, shape: &shape, blocks: &blocks, cfg: &cfg })
    });
}

/// Each spilled value with the suspends that it crosses, and `late` if a use needs it on the stack.
fn spilled(it: &Prepared<'_>) -> String {
    let found = spills::find(it.f.module, it.f.body, it.shape, it.blocks, it.cfg).unwrap();
    let describe = |spill: &spills::Spill| {
        let late = if spill.late_uses.is_empty() { "" } else { " late" };
        format!("{}{:?}{late}", it.f.names([spill.value]), spill.suspends(it.f.body, it.cfg))
    };
    found.iter().map(describe).collect::<Vec<_>>().join(" ")
}

fn locals_in_frame(it: &Prepared<'_>) -> String {
    let classifier =
        AllocaClassifier::new(it.f.module, it.f.body, it.shape, it.cfg, SplitOptions::PACK);
    let locals = classifier.classify().unwrap().in_frame.into_iter();
    let describe = |local: super::allocas::FrameLocal| {
        let early = if local.escapes_early { " early" } else { "" };
        format!("{}: {:?}{early}", it.f.names([local.value]), local.reason)
    };
    locals.map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn regions_follow_the_frame() {
    check("suspend go", "entry early, go running, drop running, out released", |it| {
        let is_named =
            |&block: &Block| ![&b""[..], b"AllocaSpillBB"].contains(&it.f.body.name(block));
        let describe = |block| format!("{} {}", it.f.names([block]), it.cfg.regions.name(block));
        it.f.body.blocks().filter(is_named).map(describe).collect::<Vec<_>>().join(", ")
    });
}

#[test]
fn a_value_crosses_only_the_suspends_between_its_definition_and_a_use() {
    let code = "%a = call i32 @get()
        suspend first
        %b = call i32 @get()
        call void @use(i32 %b)
        suspend second
        call void @use(i32 %a)
        suspend third";
    check(code, "a[0, 1]", spilled);
}

#[test]
fn a_suspend_on_one_path_is_enough() {
    let code = "suspend first
        %b = call i32 @get()
        br i1 %c, label %wait, label %join
        wait:
        suspend second
        br label %join
        join:
        call void @use(i32 %b)";
    check(code, "c[0] b[1]", spilled);
}

#[test]
fn a_value_that_each_turn_of_a_loop_defines_again_does_not_cross() {
    let code = "br label %loop
        loop:
        %a = call i32 @get()
        call void @use(i32 %a)
        suspend again
        br i1 %c, label %loop, label %done
        done:";
    check(code, "c[0]", spilled);
}

#[test]
fn a_use_after_the_free_cannot_reload() {
    check("suspend go\nfreed:\ncall void @use(i32 %n)", "n[0] late", spilled);
}

#[test]
fn a_local_moves_only_if_its_contents_cross() {
    let code = "store i32 1, ptr %x
        store i32 1, ptr %y
        suspend go
        store i32 2, ptr %y
        load i32, ptr %x
        load i32, ptr %y";
    check(code, "x: WrittenThenRead", locals_in_frame);
}

#[test]
fn an_escape_counts_until_the_end_of_the_locals_life() {
    let code = "call void @llvm.lifetime.start.p0(ptr %x)
        call void @keep(ptr %x)
        call void @llvm.lifetime.end.p0(ptr %x)
        call void @keep(ptr %y)
        suspend go";
    check(code, "y: Escapes", locals_in_frame);
}

#[test]
fn an_escape_before_begin_is_noted() {
    check("call void @keep(ptr %x)\nbegin\nsuspend go", "x: Escapes early", locals_in_frame);
}

#[test]
fn values_that_cross_different_suspends_are_never_live_together() {
    let code = "%a = call i32 @get()
        suspend first
        call void @use(i32 %a)
        %b = call i32 @get()
        %d = call i32 @get()
        suspend second
        call void @use(i32 %b)
        call void @use(i32 %d)";
    check(code, "b d", |it| {
        let Fixture { module, body, .. } = it.f;
        let spills = spills::find(module, body, it.shape, it.blocks, it.cfg).unwrap();
        let lives =
            LiveIntervals::of(module, body, it.shape, it.cfg, Sharing::Everything, 3).unwrap();
        let birth_of_d = lives.of_spill(&spills[2]).unwrap().births[0];
        let is_live = |spill: &&spills::Spill| {
            lives.of_spill(spill).unwrap().ranges.iter().any(|range| range.contains(&birth_of_d))
        };
        it.f.names(spills.iter().filter(is_live).map(|spill| spill.value).collect::<Vec<Value>>())
    });
}
