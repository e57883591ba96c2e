//! Applying a command's redirections to its streams.

use std::fs::{File, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use corolit_tool::describe_io_error;
use rustix::fs::{OFlags, fcntl_setfl};

use crate::streams::{Sink, Source};
use crate::{Error, Redirect, RedirectKind, Shell};

/// The streams of one command.
pub(crate) struct Wiring {
    pub stdin: Source,
    pub stdout: Sink,
    pub stderr: Sink,
}

impl Shell {
    pub(crate) fn redirect(
        &mut self,
        redirect: &Redirect,
        wiring: &mut Wiring,
    ) -> Result<(), Error> {
        use RedirectKind::{Append, Duplicate, DuplicateInput, Read, Write, WriteBoth};

        let mut targets = Vec::new();
        self.expand(&redirect.target, &mut targets)?;
        let [target] = targets.as_slice() else {
            let word = &redirect.target;
            return Err(Error::Refused(format!("'{word}' must name one file to redirect to")));
        };
        let extended = self.is_extended();
        let output = |kind| match target.to_str() {
            Some("/dev/stdout") => Ok(wiring.stdout.clone()),
            Some("/dev/stderr") => Ok(wiring.stderr.clone()),
            _ => self.open(target.as_ref(), kind).map(Sink::File),
        };
        // lit knows no `0<` or `1>`, and takes `>&2` for a file called `2`.
        let descriptor = redirect
            .descriptor
            .filter(|&number| !extended || number != u32::from(redirect.kind != Read));
        match (descriptor, redirect.kind) {
            (None, Read) if target == "/dev/stdin" => {}
            (None, Read) => wiring.stdin = Source::File(self.open(target.as_ref(), Read)?),
            (None, kind @ (Write | Append)) => wiring.stdout = output(kind)?,
            (Some(2), kind @ (Write | Append)) => wiring.stderr = output(kind)?,
            (Some(2), Duplicate) if target == "1" => wiring.stderr = wiring.stdout.clone(),
            (None, Duplicate) if extended && target == "2" => wiring.stdout = wiring.stderr.clone(),
            (None, Duplicate | WriteBoth) => {
                wiring.stdout = output(Write)?;
                wiring.stderr = wiring.stdout.clone();
            }
            (_, DuplicateInput) => return Err(Error::Refused("this shell has no '<&'".into())),
            (Some(number), _) => {
                let cause = format!("this shell cannot redirect descriptor {number} that way");
                return Err(Error::Refused(cause));
            }
        }
        Ok(())
    }

    fn open(&self, path: &Path, kind: RedirectKind) -> Result<Arc<File>, Error> {
        let mut options = OpenOptions::new();
        match kind {
            RedirectKind::Read => options.read(true),
            RedirectKind::Append => options.append(true).create(true),
            _ => options.write(true).truncate(true).create(true),
        };
        // Opening a FIFO would otherwise wait for its other end, past any timeout.
        options.custom_flags(OFlags::NONBLOCK.bits().cast_signed());
        let opened = options.open(self.state.cwd.join(path)).and_then(|file| {
            if kind == RedirectKind::Read && file.metadata()?.is_dir() {
                return Err(ErrorKind::IsADirectory.into());
            }
            let is_append = kind == RedirectKind::Append;
            fcntl_setfl(&file, if is_append { OFlags::APPEND } else { OFlags::empty() })?;
            Ok(Arc::new(file))
        });
        opened.map_err(|error| {
            Error::Broken(format!("cannot open {}: {}", path.display(), describe_io_error(&error)))
        })
    }
}
