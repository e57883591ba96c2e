//! The functions, variables and declarations that generated code names.

use std::collections::HashSet;
use std::sync::LazyLock;

const DEBUG_INFO: &str = r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "generated.cpp", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"#;

/// The text of each entity of `support.ll`, last first. An entity names only those before it.
static ENTITIES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut entities: Vec<String> = Vec::new();
    for line in include_str!("support.ll").split_inclusive('\n').filter(|it| !it.starts_with(';')) {
        let is_first = ["@", "define", "declare"].iter().any(|start| line.starts_with(start));
        match entities.last_mut() {
            Some(last) if !is_first => *last += line,
            _ => entities.push(line.to_owned()),
        }
    }
    entities.reverse();
    entities
});

/// Adds each entity that the text names, directly or not.
pub fn complete(text: String, has_debug_info: bool) -> String {
    let (mut wanted, mut added) = (globals(&text).collect::<HashSet<_>>(), String::new());
    for entity in &*ENTITIES {
        if globals(entity).next().is_some_and(|name| wanted.contains(name)) {
            wanted.extend(globals(entity));
            added += entity;
        }
    }
    text + &added + if has_debug_info { DEBUG_INFO } else { "" }
}

fn globals(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).filter_map(|rest| rest.split(['(', ')', ' ', ',', '\n']).next())
}
