//! Large inputs: deep nesting is refused, long chains need no deep stack, and threads are unseen.

use corolit_ir::{Error, Module, ReadOptions};
use corolit_passes::{Context, Pipeline};

const LONG: usize = 100_000;

fn read(text: &str) -> Result<Module, Error> {
    Module::read(text.as_bytes(), &ReadOptions::default())
}

fn output(text: &str, passes: &str, parallel: bool) -> String {
    let mut options = ReadOptions::default();
    options.parallel = parallel;
    let mut module = Module::read(text.as_bytes(), &options).unwrap();
    Pipeline::parse(passes).unwrap().run(&mut module, &mut Context::default()).unwrap();
    module.verify().unwrap();
    module.to_string()
}

fn lines(line: impl Fn(usize, usize) -> String) -> String {
    (0..LONG).map(|index| line(index, index + 1) + "\n").collect()
}

#[test]
fn deep_nesting_is_refused() {
    let nest = |open: &str, core: &str, close: &str| open.repeat(LONG) + core + &close.repeat(LONG);
    let texts = [
        format!("@g = external global {}", nest("[1 x ", "i8", "]")),
        format!("@g = external global i8{}", "*".repeat(LONG)),
        format!("@g = global i8 {}", nest("add (i8 1, i8 ", "1", ")")),
        format!("!0 = {}", nest("!{", "", "}")),
        lines(|this, next| format!("%t{this} = type {{ %t{next} }}"))
            + &format!("%t{LONG} = type {{}}"),
    ];
    let check = move || {
        for text in texts {
            let error = read(&text).err().expect("it is refused");
            assert!(error.message().contains("deeper than the limit of 256"), "{error}");
        }
    };
    let thread = std::thread::Builder::new().stack_size(corolit_tool::STACK_SIZE).spawn(check);
    thread.unwrap().join().unwrap();
    let error = Pipeline::parse(&nest("module(", "dce", ")")).err().expect("it is refused");
    assert!(error.message().contains("nests deeper"));
}

#[test]
fn long_chains_need_no_stack() {
    let blocks = lines(|i, next| format!("b{i}: %v{next} = add i32 %v{i}, 0 br label %b{next}"));
    let nodes = lines(|this, next| format!("!{this} = !{{!{next}}}"));
    let text = format!(
        "define i32 @f(i32 %v0) {{ {blocks} b{LONG}: ret i32 %v{LONG} }}
         !list = !{{!0}} {nodes} !{LONG} = !{{}}"
    );
    let mut module = read(&text).unwrap();
    module.verify().unwrap();
    let pipeline = Pipeline::parse("early-cse,simplifycfg").unwrap();
    pipeline.run(&mut module, &mut Context::default()).unwrap();
    let printed = module.to_string();
    assert!(printed.contains("b0:\n  ret i32 %v0\n}"));
    assert!(printed.ends_with(&format!("!{LONG} = !{{}}\n")));
}

#[test]
fn other_encodings_are_named() {
    let message = |bytes| Module::read(bytes, &ReadOptions::default()).err().unwrap().to_string();
    assert!(message(b"BC\xC0\xDE").contains("llvm-dis"));
    let saved_on_windows = read("\u{FEFF}; comment\r\ndeclare void @f() \r\n").unwrap();
    assert_eq!(saved_on_windows.to_string(), read("declare void @f()").unwrap().to_string());
}

#[test]
fn threads_do_not_change_the_output() {
    let function = |i| {
        format!(
            "define i32 @f{i}(ptr %p) {{ store %t{i} zeroinitializer, ptr %p, !note !{{i32 {i}}}
           %sum = add i32 {i}, 1  ret i32 %sum }}  %t{i} = type {{ [{i} x i8] }}\n"
        )
    };
    let text: String = (0..2000).map(function).collect();
    let [alone, together] = [false, true].map(|parallel| output(&text, "early-cse", parallel));
    assert!(alone.contains("ret i32 2000") && alone == together);
}

#[test]
fn threads_do_not_change_a_split() {
    // Each copy into the frame needs a declaration that the module lacks, and each part's name is
    // taken.
    let coroutine = |i| {
        format!(
            "define ptr @f{i}(ptr addrspace({space}) byval([{i} x i64]) %copy) presplitcoroutine {{
               %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
               %handle = call ptr @llvm.coro.begin(token %id, ptr null)
               %result = call i8 @llvm.coro.suspend(token none, i1 false)
               switch i8 %result, label %out [ i8 0, label %woken ]
             woken:
               call void @f{i}.resume(ptr addrspace({space}) %copy)
               br label %out
             out:
               call void @llvm.coro.end(ptr %handle, i1 false, token none)
               ret ptr %handle
             }}
             declare void @f{i}.resume(ptr addrspace({space}))\n",
            space = i % 7
        )
    };
    let text: String = (1..300).map(coroutine).collect();
    let [alone, together] = [false, true].map(|parallel| output(&text, "coro-split", parallel));
    assert!(alone.contains("@f299.resume.299(") && alone.contains("@llvm.memcpy.p6.p6.i64("));
    assert!(alone == together);
}

/// A chain of `alwaysinline` functions, each of which calls the next `fan_out` times.
fn inline_chain(length: usize, fan_out: usize) -> String {
    let link = |index: usize| {
        let calls = format!("call void @f{}()\n", index + 1).repeat(fan_out);
        format!(
            "define internal void @f{index}() alwaysinline {{ call void @work() {calls} ret void }}\n"
        )
    };
    let links: String = (0..length).map(link).collect();
    format!(
        "{links} declare void @f{length}() declare void @work() define void @top() {{ call void @f0() ret void }}"
    )
}

#[test]
fn a_long_chain_is_inlined_once() {
    let printed = output(&inline_chain(20_000, 1), "always-inline", false);
    assert_eq!(printed.matches("call void @work").count(), 20_000);
}

#[test]
fn a_doubling_chain_is_refused_before_it_is_inlined() {
    for passes in ["default<O0>", "default<O2>"] {
        let mut module = read(&inline_chain(100, 2)).unwrap();
        let before = module.to_string();
        let error = Pipeline::parse(passes).unwrap().run(&mut module, &mut Context::default());
        assert_eq!(error.unwrap_err().kind(), corolit_ir::ErrorKind::Unsupported);
        assert_eq!(module.to_string(), before);
    }
}

#[test]
fn too_many_copies_of_early_escapes_are_refused() {
    let split = |count: usize| {
        let repeat = |line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
        let locals = repeat(&|index| format!("%x{index} = alloca i32\n"));
        let handouts = repeat(&|index| format!("call void @keep(ptr %x{index})\n"));
        let calls = repeat(&|_| "call void @keep(ptr null)\n".to_owned());
        let text = format!(
            "declare void @keep(ptr)
            define void @f(ptr %memory) presplitcoroutine {{
              {locals}{handouts}
              %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
              %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
              {calls}
              %how = call i8 @llvm.coro.suspend(token none, i1 false)
              switch i8 %how, label %out [ i8 0, label %woken ]
            woken:
              {handouts}
              br label %out
            out:
              call void @llvm.coro.end(ptr %handle, i1 false, token none)
              ret void
            }}"
        );
        let passes = Pipeline::parse("coro-early,coro-split").unwrap();
        passes.run(&mut read(&text).unwrap(), &mut Context::default())
    };
    assert!(split(16).is_ok());
    let refusal = split(257).unwrap_err().to_string();
    assert!(refusal.contains("need more than 65536 copies"), "{refusal}");
}
