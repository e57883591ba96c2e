//! Calling one program: as a process, or as a function on this thread.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use corolit_tool::{Cancellation, Invocation, ToolFn, describe_io_error};

use crate::negation::LIMIT_IS_NO_FAILURE;
use crate::process::{Children, Launch};
use crate::programs::Program;
use crate::redirect::Wiring;
use crate::stage::Stage;
use crate::streams::{DATA_LIMIT, Source, too_much_data};
use crate::{Error, Exit, Shell, prefork};

impl Shell {
    /// Starts a process, under the shell's limits and wrapper. Returns its index among the children.
    pub(crate) fn spawn(
        &mut self,
        program: &Program,
        stage: &Stage<'_>,
        wiring: Wiring,
    ) -> Result<usize, Error> {
        let mut args = self.options.wrapper.clone();
        if !self.state.process_setup.is_empty() {
            let script = format!("{}exec \"$0\" \"$@\"", self.state.process_setup);
            args.splice(..0, ["/bin/sh".into(), "-c".into(), script.into()]);
        }
        let (outermost, name) = match args.first() {
            Some(wrapper) => (self.find(wrapper, &stage.env)?, program.path.as_os_str()),
            None => (program.clone(), &*stage.args[0]),
        };
        args.push(name.to_owned());
        args.extend_from_slice(&stage.args[1..]);
        let cwd = &self.state.cwd;
        let launch = Launch { program: &outermost.path, args: &args, cwd, env: &stage.env };
        // A held process has the environment and the limits that the test started with.
        let is_plain = self.options.wrapper.is_empty()
            && self.state.process_setup.is_empty()
            && prefork::is_same_environment(&stage.env, &self.initial_env);
        let prefork = self.options.prefork.as_ref().filter(|_| is_plain);
        let held = prefork.and_then(|prefork| prefork.hold(&launch, &self.options.cancellation));
        self.has_forked |= held.is_some();
        let outputs = [wiring.stdout, wiring.stderr];
        let child = self.children.spawn(&launch, held, wiring.stdin, outputs).map_err(|error| {
            let (program, cause) = (program.path.display(), describe_io_error(&error));
            Error::Refused(format!("cannot run {program} in {}: {cause}", cwd.display()))
        })?;
        if let Some(supervisor) = &self.options.supervisor {
            supervisor.note_process_group(self.children.pid(child).as_raw_pid());
        }
        Ok(child)
    }

    /// Runs a tool to its end. A panic is that tool's crash.
    pub(crate) fn call(
        &mut self,
        tool: ToolFn,
        stage: &Stage<'_>,
        wiring: Wiring,
    ) -> Result<Exit, Error> {
        let name = Path::new(&stage.args[0]).file_name().unwrap_or_default().to_string_lossy();
        let cancellation = &self.options.cancellation;
        let mut piped_bytes = 0;
        let mut invocation = Invocation::new(&name, &stage.args[1..]);
        invocation.cwd.clone_from(&self.state.cwd);
        invocation.env = stage.env.clone();
        invocation.cancellation = cancellation.clone();
        invocation.toolbox = self.options.programs.toolbox.clone();
        invocation.stdout = Box::new(wiring.stdout);
        invocation.stderr = Box::new(wiring.stderr);
        match wiring.stdin {
            Source::Empty => {}
            Source::Bytes(bytes) => invocation.stdin = Box::new(Cursor::new(bytes)),
            Source::File(file) => {
                let (children, total) = (&mut self.children, &mut piped_bytes);
                invocation.stdin = Box::new(Input { file, children, cancellation, total });
            }
        }
        let exit = match catch_unwind(AssertUnwindSafe(|| tool(&mut invocation))) {
            Ok(status) => Exit::Code(status.into()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                let _ = writeln!(invocation.stderr, "{name} panicked: {cause}");
                Exit::PANIC
            }
        };
        if invocation.has_hit_limit && !stage.negations.is_empty() {
            return Err(Error::Broken(LIMIT_IS_NO_FAILURE.into()));
        }
        drop(invocation);
        if piped_bytes > DATA_LIMIT {
            return Err(Error::Broken(too_much_data().to_string()));
        }
        Ok(exit)
    }
}

/// A tool's standard input, when a process may be writing it.
struct Input<'shell> {
    file: Arc<File>,
    children: &'shell mut Children,
    cancellation: &'shell Cancellation,
    total: &'shell mut usize,
}

impl Read for Input<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if *self.total > DATA_LIMIT {
            return Err(too_much_data());
        }
        if !self.children.wait_readable(&self.file, self.cancellation) {
            return Err(io::Error::other(Error::Cancelled));
        }
        let count = self.file.read(bytes)?;
        *self.total += count;
        Ok(count)
    }

    fn read_to_end(&mut self, bytes: &mut Vec<u8>) -> io::Result<usize> {
        // A plain file never makes its reader wait, and has a size.
        let metadata = self.file.metadata()?;
        let size = metadata.len() as usize;
        if metadata.is_file() && (1..=DATA_LIMIT.saturating_sub(*self.total)).contains(&size) {
            bytes.try_reserve(size)?;
            let count = (&*self.file).take(size as u64).read_to_end(bytes)?;
            *self.total += count;
            return Ok(count);
        }
        self.take(u64::MAX).read_to_end(bytes)
    }
}
