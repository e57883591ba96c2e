//! The builtin `diff`, with the flags that lit's has. Its status is 1 for any difference or error.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use corolit_tool::{Invocation, Status, describe_io_error};
use similar::{Algorithm, DiffOp, DiffTag};

/// Compare two files or folders
#[derive(Parser)]
#[command(args_override_self = true)]
struct Flags {
    /// Ignore all white space
    #[arg(short = 'w')]
    ignore_space: bool,
    /// Ignore changes in the amount of white space
    #[arg(short = 'b')]
    ignore_space_change: bool,
    /// Ignore a carriage return at the end of a line
    #[arg(long)]
    strip_trailing_cr: bool,
    /// Ignore lines that start with a match of REGEX
    #[arg(short = 'I', long, value_name = "REGEX")]
    ignore_matching_lines: Option<regex::bytes::Regex>,
    /// Print a unified diff
    #[arg(short)]
    unified: bool,
    /// Print a unified diff with this many lines of context
    #[arg(short = 'U')]
    context: Option<u16>,
    /// Compare folders
    #[arg(short)]
    recursive: bool,
    old: PathBuf,
    new: PathBuf,
}

pub(crate) fn run(invocation: &mut Invocation<'_>) -> Status {
    let flags = match invocation.parse_flags::<Flags>(1) {
        Ok(flags) => flags,
        Err(status) => return status,
    };
    let mut report = Vec::new();
    let compared = compare(invocation, &flags, [&flags.old, &flags.new], &mut report);
    let status = invocation.finish(&report, Status::from(!report.is_empty()));
    compared.map_or_else(|cause| invocation.fail(1, cause), |()| status)
}

fn compare(
    invocation: &mut Invocation<'_>,
    flags: &Flags,
    paths: [&Path; 2],
    report: &mut Vec<u8>,
) -> Result<(), String> {
    let describe =
        |path: &Path, error| format!("{}: {}", path.display(), describe_io_error(&error));
    if !flags.recursive || !paths.iter().all(|path| invocation.resolve(path).is_dir()) {
        let mut read = |path| invocation.read_input(path).map_err(|error| describe(path, error));
        let old = read(paths[0])?;
        let new = if paths[0] == paths[1] { old.clone() } else { read(paths[1])? };
        compare_texts(flags, paths, [&old, &new], report);
        return Ok(());
    }
    let mut names = BTreeSet::new();
    for path in paths {
        let entries =
            fs::read_dir(invocation.resolve(path)).map_err(|error| describe(path, error))?;
        names.extend(entries.flatten().map(|entry| entry.file_name()));
    }
    for name in names {
        let [old, new] = paths.map(|folder| folder.join(&name));
        match [&old, &new].map(|path| invocation.resolve(path).symlink_metadata().is_ok()) {
            [true, true] => compare(invocation, flags, [&old, &new], report)?,
            [_, is_new] => {
                let folder = paths[usize::from(is_new)].display();
                let _ = writeln!(report, "Only in {folder}: {}", name.display());
            }
        }
    }
    Ok(())
}

fn compare_texts(flags: &Flags, paths: [&Path; 2], texts: [&[u8]; 2], report: &mut Vec<u8>) {
    if texts[0] == texts[1] {
        return;
    }
    let [old, new] = texts.map(|text| lines(flags, text));
    if old == new {
        return;
    }
    // Past the deadline the diff is still right, only longer.
    let deadline = Some(Instant::now() + Duration::from_secs(1));
    let edits = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let is_unified = flags.unified || flags.context.is_some();
    let marks = if is_unified { ["---", "+++"] } else { ["***", "---"] };
    for (mark, path) in marks.iter().zip(paths) {
        let _ = writeln!(report, "{mark} {}", path.display());
    }
    for hunk in similar::group_diff_ops(edits, flags.context.unwrap_or(3).into()) {
        match is_unified {
            true => write_unified(&hunk, [&old, &new], report),
            false => write_in_context(&hunk, [&old, &new], report),
        }
    }
}

type Line<'text> = Cow<'text, [u8]>;

/// The lines of `text`, without what the flags say to ignore.
fn lines<'text>(flags: &Flags, text: &'text [u8]) -> Vec<Line<'text>> {
    let is_ignored = |line: &[u8]| {
        let found = flags.ignore_matching_lines.as_ref().and_then(|regex| regex.find(line));
        found.is_some_and(|found| found.start() == 0)
    };
    let normalize = |line: &'text [u8]| {
        let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        match line.strip_suffix(b"\r\n").filter(|_| flags.strip_trailing_cr) {
            _ if flags.ignore_space => words().collect::<Vec<_>>().concat().into(),
            _ if flags.ignore_space_change => words().collect::<Vec<_>>().join(&b' ').into(),
            Some(stripped) => [stripped, b"\n"].concat().into(),
            None => line.into(),
        }
    };
    text.split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !is_ignored(line))
        .map(normalize)
        .collect()
}

fn ranges(hunk: &[DiffOp]) -> [Range<usize>; 2] {
    let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
    [first.old_range().start..last.old_range().end, first.new_range().start..last.new_range().end]
}

fn write_lines(mark: &str, lines: &[Line<'_>], report: &mut Vec<u8>) {
    for line in lines {
        report.extend([mark.as_bytes(), line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat());
    }
}

fn write_unified(hunk: &[DiffOp], [old, new]: [&[Line<'_>]; 2], report: &mut Vec<u8>) {
    let [from, to] = ranges(hunk).map(|range| match range.len() {
        0 => format!("{},0", range.start),
        1 => range.end.to_string(),
        count => format!("{},{count}", range.start + 1),
    });
    let _ = writeln!(report, "@@ -{from} +{to} @@");
    for edit in hunk {
        if edit.tag() == DiffTag::Equal {
            write_lines(" ", &old[edit.old_range()], report);
        } else {
            write_lines("-", &old[edit.old_range()], report);
            write_lines("+", &new[edit.new_range()], report);
        }
    }
}

fn write_in_context(hunk: &[DiffOp], sides: [&[Line<'_>]; 2], report: &mut Vec<u8>) {
    report.extend(b"***************\n");
    for (side, range) in ranges(hunk).into_iter().enumerate() {
        let span = match range.len() {
            0 | 1 => range.end.to_string(),
            _ => format!("{},{}", range.start + 1, range.end),
        };
        let rule = ["****", "----"][side];
        let _ = writeln!(report, "{} {span} {rule}", &rule[1..]);
        let range_of = |edit: &DiffOp| if side == 0 { edit.old_range() } else { edit.new_range() };
        if hunk.iter().all(|edit| edit.tag() == DiffTag::Equal || range_of(edit).is_empty()) {
            continue;
        }
        for edit in hunk {
            let mark = match edit.tag() {
                DiffTag::Equal => "  ",
                DiffTag::Delete => "- ",
                DiffTag::Insert => "+ ",
                DiffTag::Replace => "! ",
            };
            write_lines(mark, &sides[side][range_of(edit)], report);
        }
    }
}
