//! Writing files so that a reader, or a crash, never sees half of one.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

/// Replaces the file at `path` atomically, or creates it. See [`replace_file_with`].
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace_file_with(path, |file| file.write_all(contents))
}

/// Replaces the file at `path` with what `write` produces, or creates it. If `write` fails, the
/// file stays as it was.
///
/// The file keeps its permissions, its owner and all its names, and one that is read-only is
/// refused. The new contents take the place of the old atomically, unless that would lose a hard
/// link or the owner. A device or a pipe, such as `/dev/null`, is written in place.
pub fn replace_file_with(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    // Behind these may be a file that the shell holds open, and goes on writing to.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
    if is_descriptor {
        return write(&mut File::options().append(true).open(path)?);
    }
    let existing = match fs::metadata(path) {
        Ok(existing) if existing.is_file() => existing,
        Err(_) if !path.is_symlink() => return persist(draft_beside(path)?, path, write),
        _ => return write(&mut File::create(path)?),
    };
    let file = open_for_writing(path)?;
    let target = fs::canonicalize(path)?;
    match draft_beside(&target) {
        Ok(draft) if existing.nlink() == 1 && copy_identity(&existing, draft.as_file()).is_ok() => {
            persist(draft, &target, write)
        }
        _ => {
            let (mut draft, mut contents) = (tempfile::tempfile()?, Vec::new());
            write(&mut draft)?;
            draft.rewind()?;
            draft.read_to_end(&mut contents)?;
            overwrite(&file, existing.len(), &contents)
        }
    }
}

/// Opens a file that exists, and leaves its contents. Even root is refused one that is read-only.
pub fn open_for_writing(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "Permission denied: read-only"));
    }
    File::options().write(true).open(path)
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    // Made through `File`, so that a new file gets the usual permissions and not private ones.
    tempfile::Builder::new().prefix(".corolit-").make_in(folder, |at| File::create_new(at))
}

fn copy_identity(original: &Metadata, draft: &File) -> io::Result<()> {
    fchown(draft, Some(original.uid()), Some(original.gid()))?;
    draft.set_permissions(original.permissions())
}

fn persist(
    mut draft: NamedTempFile,
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    write(draft.as_file_mut())?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Writes the part that makes the file grow first, so that a full disk costs none of the old text.
fn overwrite(file: &File, old_length: u64, contents: &[u8]) -> io::Result<()> {
    let (head, growth) = contents.split_at(contents.len().min(old_length as usize));
    if let Err(error) = file.write_all_at(growth, old_length) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.write_all_at(head, 0)?;
    file.set_len(contents.len() as u64)
}

/// Forgives a write that failed only because its reader, such as `head`, has had enough.
pub fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// The cause of an I/O error as other command-line tools word it, without the error number.
pub fn describe_io_error(error: &io::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.find(" (os error ").unwrap_or(text.len()));
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn keeps_links_and_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o750)).unwrap();
        symlink(&file, &link).unwrap();

        replace_file(&link, b"new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o750);
    }

    #[test]
    fn writes_through_hard_links_and_refuses_a_read_only_file() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        fs::hard_link(&file, &link).unwrap();
        for contents in ["longer", "new"] {
            replace_file(&file, contents.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&link).unwrap(), contents);
        }

        fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
        assert!(replace_file(&file, b"lost").is_err());
        assert_eq!(fs::read(&file).unwrap(), b"new");
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        fs::write(&file, "old").unwrap();

        let result = replace_file_with(&file, |draft| {
            draft.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });

        assert!(result.is_err());
        assert_eq!(fs::read(&file).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
