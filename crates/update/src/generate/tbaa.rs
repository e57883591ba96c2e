//! Names the variable of a TBAA access tag for the type that is accessed, as version 6 does.
//!
//! ```text
//! !0 = !{!1, !1, i64 0}                =>    !tbaa [[INTPTR_TBAA0:![0-9]+]]
//! !1 = !{!"p1 int", !2, i64 0}
//! ```

use rustc_hash::FxHashMap;

use super::values::is_number;

/// For the number of each access tag, what its variable starts with.
pub type AccessTypes<'a> = FxHashMap<&'a str, String>;

/// Reads the metadata definitions of a module.
pub fn access_types<'a>(definitions: impl Iterator<Item = &'a str>) -> AccessTypes<'a> {
    let nodes: FxHashMap<&str, &str> =
        definitions.filter_map(|line| line.strip_prefix('!')?.split_once(" = !{")).collect();
    let access_type = |fields: &str| {
        // A tag holds the base type, the access type and the offset.
        let node = fields.split(", ").nth(1)?.strip_prefix('!')?;
        let (name, _) = nodes.get(node)?.strip_prefix("!\"")?.split_once('"')?;
        Some(variable_stem(name))
    };
    nodes.iter().filter_map(|(&tag, fields)| Some((tag, access_type(fields)?))).collect()
}

fn variable_stem(type_name: &str) -> String {
    let is_depth = |word: &str| word.strip_prefix('p').is_some_and(is_number);
    let words: Vec<&str> = type_name.split(' ').filter(|word| *word != "omnipotent").collect();
    let name = match &words[..] {
        ["any", .., "pointer"] => "anyptr".to_owned(),
        [depth, pointee @ ..] if is_depth(depth) => pointee.join("_") + "ptr",
        _ => words.join("_"),
    };
    let stem = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
    if stem.starts_with(|c: char| c.is_ascii_digit()) { format!("_{stem}") } else { stem }
}

#[test]
fn a_tag_is_named_for_its_access_type() {
    for (type_name, stem) in [
        ("omnipotent char", "CHAR"),
        ("long long", "LONG_LONG"),
        ("p1 _ZTS4Node", "_ZTS4NODEPTR"),
        ("any p2 pointer", "ANYPTR"),
        ("std::byte", "STD__BYTE"),
    ] {
        let definition = format!("!1 = !{{!\"{type_name}\", !9, i64 0}}");
        let types = access_types(["!0 = !{!2, !1, i64 8}", &definition].into_iter());
        assert_eq!(types["0"], stem);
    }
}
