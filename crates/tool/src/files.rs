//! Writing files so that a reader, or a crash, never sees half of one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Replaces the file at `path` atomically, or creates it. See [`replace_file_with`].
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    replace_file_with(path, |file| file.write_all(contents))
}

/// Replaces the file at `path` atomically with what `write` produces, or creates it.
///
/// The file keeps its permissions, and a symbolic link keeps pointing at it. A device or a pipe,
/// such as `/dev/null`, is written in place.
pub fn replace_file_with(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Behind these may be a file that the shell holds open, and goes on writing to.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|it| path.starts_with(it));
    if is_descriptor {
        return write(&mut File::options().append(true).open(path)?);
    }
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return write(&mut File::create(path)?);
    }
    let target = match existing {
        Some(_) => fs::canonicalize(path)?,
        None => path.to_path_buf(),
    };
    let folder = target.parent().map_or_else(PathBuf::new, Path::to_path_buf);
    // Made through `File`, so that a new file gets the usual permissions and not private ones.
    let mut draft =
        tempfile::Builder::new().prefix(".corolit-").make_in(folder, |at| File::create_new(at))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    write(draft.as_file_mut())?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

/// The cause of an I/O error as other command-line tools word it, without the error number.
pub fn describe_io_error(error: &io::Error) -> String {
    let mut text = error.to_string();
    text.truncate(text.find(" (os error ").unwrap_or(text.len()));
    text
}

#[cfg(all(test, unix))]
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
