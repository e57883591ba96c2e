//! JUnit XML, in the shape that lit writes.

use std::fmt::Write;
use std::time::Duration;

use super::Row;
use crate::outcome::Code;
use crate::script::Unsupported;

pub(super) fn render(rows: &[Row<'_>], elapsed: Duration) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let _ = writeln!(xml, "<testsuites time=\"{:.2}\">", elapsed.as_secs_f64());
    for rows in rows.chunk_by(|(a, _), (b, _)| a.suite.name == b.suite.name) {
        let suite = attribute(&rows[0].0.suite.name.replace('.', "-"));
        let count = |wanted: fn(&Code) -> bool| {
            rows.iter().filter(|(_, outcome)| wanted(&outcome.code)).count()
        };
        let _ = writeln!(
            xml,
            "<testsuite name=\"{suite}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\" time=\"{:.2}\">",
            rows.len(),
            count(|code| code.is_failure),
            count(Code::is_skip),
            rows.iter().map(|(_, outcome)| outcome.seconds()).sum::<f64>(),
        );
        rows.iter().for_each(|row| write_case(&mut xml, &suite, row));
        xml.push_str("</testsuite>\n");
    }
    xml + "</testsuites>\n"
}

fn write_case(xml: &mut String, suite: &str, (test, outcome): &Row<'_>) {
    let path = test.path_in_suite();
    let (class, name) = match path.rsplit_once('/') {
        Some((folder, name)) => (attribute(&folder.replace('.', "_")), name),
        None => (suite.to_owned(), &*path),
    };
    let _ = write!(
        xml,
        "<testcase classname=\"{suite}.{class}\" name=\"{}\" time=\"{:.2}\"",
        attribute(name),
        outcome.seconds()
    );
    let _ = if outcome.code.is_failure {
        let output = legal(&outcome.output).replace("]]>", "]]]]><![CDATA[>");
        writeln!(xml, ">\n  <failure><![CDATA[{output}]]></failure>\n</testcase>")
    } else if outcome.code.is_skip() {
        let reason = match &outcome.unsupported {
            Some(Unsupported::Missing(features)) => {
                format!("Missing required feature(s): {}", features.join(", "))
            }
            _ if outcome.code == Code::EXCLUDED => {
                "Test not selected (--filter, --max-tests)".into()
            }
            _ if outcome.code == Code::SKIPPED => "User interrupt".into(),
            _ => "Unsupported configuration".into(),
        };
        writeln!(xml, ">\n  <skipped message=\"{}\"/>\n</testcase>", attribute(&reason))
    } else {
        writeln!(xml, "/>")
    };
}

/// `text` without the characters that XML 1.0 has no way to spell.
fn legal(text: &str) -> String {
    let is_illegal =
        |c: char| c < ' ' && !"\t\n\r".contains(c) || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, "")
}

fn attribute(text: &str) -> String {
    legal(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
