//! `--prefork`: running a program without paying for its start.
//!
//! A tool that is linked against a large shared library spends most of a small test in the kernel,
//! the loader and static constructors. So the program is started once, with a preloaded library
//! (`preload/hold.rs`) that stops it just before `main` and listens on a socket. That process is
//! the *holder*. For each connection it forks a *server*, which forks once more for each command.
//!
//! ```text
//! holder --fork--> server of worker 1 --fork--> main(argc, argv)
//!        --fork--> server of worker 2 --fork--> main(argc, argv)
//! ```
//!
//! All workers of a run share the holders, through sockets in one private folder. Whenever anything
//! here is in doubt or goes wrong, the command is spawned as usual.

mod fitness;
mod server;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use corolit_tool::{Cancellation, Environment, LIMIT_FILE_VARIABLE};
use rustix::process::{Pid, Signal, kill_process_group};

use self::fitness::ChangeTime;
use self::server::Server;
pub(crate) use self::server::{Fork, Held};
use crate::process::Launch;

/// The preloaded library. It is empty where there is no glibc.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hold.so"));
const LIBRARY_NAME: &str = "hold.so";

/// The runner sets these for each test or command. No constructor has a reason to read them.
const PER_COMMAND_VARIABLES: [&str; 2] = ["LIT_CURRENT_TESTCASE", LIMIT_FILE_VARIABLE];

/// How many arguments a fork may have. The holder is started with this many blank ones, since some
/// runtimes, such as Rust's, keep the address of the first `argv`.
const MAX_ARGUMENTS: usize = 256;
const ROOM_PER_ARGUMENT: usize = 32;

/// Each holder costs memory and a descriptor, so a worker keeps no more than these.
const MAX_PROGRAMS: usize = 128;

/// The held programs of one run. A process that is forked before the first use has its own
/// connections to the same holders.
#[derive(Debug)]
pub struct Prefork {
    folder: PathBuf,
    /// The same folder, for short paths: a socket's may have only 108 bytes.
    open_folder: File,
    /// A file that changes after this may be in the middle of a build.
    start: ChangeTime,
    /// By [`key`]. A program that cannot be held has `None`.
    programs: Mutex<HashMap<u64, Option<Arc<Program>>>>,
    /// The holders that this process has started.
    holders: Mutex<Vec<Child>>,
}

/// A program that is held.
#[derive(Debug)]
struct Program {
    /// The executable and its libraries.
    files: Vec<PathBuf>,
    idle: Mutex<Vec<Server>>,
}

impl Prefork {
    /// Keeps its files in `folder`, which it makes. The error says why nothing can be held.
    pub fn new(folder: PathBuf) -> io::Result<Self> {
        if LIBRARY.is_empty() {
            return Err(io::Error::other("it needs Linux with glibc"));
        }
        // Whoever can reach a socket can run commands as this user.
        DirBuilder::new().mode(0o700).create(&folder)?;
        fitness::check_folder(&folder)?;
        let mut library = File::create_new(folder.join(LIBRARY_NAME))?;
        library.write_all(LIBRARY)?;
        Ok(Self {
            open_folder: File::open(&folder)?,
            start: ChangeTime::of(&library.metadata()?),
            folder,
            programs: Mutex::default(),
            holders: Mutex::default(),
        })
    }

    /// A server that is ready to fork the program, if it may be held.
    pub(crate) fn hold(&self, launch: &Launch<'_>, cancellation: &Cancellation) -> Option<Held> {
        let file = fs::metadata(launch.program).ok()?;
        if launch.args.len() > MAX_ARGUMENTS || ChangeTime::of(&file) > self.start {
            return None;
        }
        let key = key(launch, (file.dev(), file.ino()));
        let program = self.program(key, launch, cancellation)?;
        if !program.files.iter().all(|file| self.start.is_after_changes_to(file)) {
            return None;
        }
        let idle = lock(&program.idle).pop();
        let server = idle.or_else(|| self.connect(key, launch, cancellation).ok())?;
        Some(Held { program, server })
    }

    fn program(
        &self,
        key: u64,
        launch: &Launch<'_>,
        cancellation: &Cancellation,
    ) -> Option<Arc<Program>> {
        let mut programs = lock(&self.programs);
        if programs.len() >= MAX_PROGRAMS && !programs.contains_key(&key) {
            return None;
        }
        let first_use = || {
            if !fitness::can_be_held(launch) {
                return None;
            }
            let server = self.connect(key, launch, cancellation).ok()?;
            // What a constructor prints would be missing from the output of every command.
            if fs::metadata(self.file(key, "output")).ok()?.len() > 0 {
                return None;
            }
            let mut files = fitness::mapped_files(server.pid).ok()?;
            files.retain(|file| !file.ends_with(LIBRARY_NAME));
            Some(Arc::new(Program { files, idle: Mutex::new(vec![server]) }))
        };
        programs.entry(key).or_insert_with(first_use).clone()
    }

    /// A new server, from a holder that this starts if no worker has.
    fn connect(
        &self,
        key: u64,
        launch: &Launch<'_>,
        cancellation: &Cancellation,
    ) -> io::Result<Server> {
        let socket = format!("/proc/self/fd/{}/{key:x}.socket", self.open_folder.as_raw_fd());
        let mut claim = File::options().append(true).create(true).open(self.file(key, "pid"))?;
        claim.lock()?;
        let connection = match UnixStream::connect(&socket) {
            Ok(connection) => connection,
            Err(_) => {
                // A holder that has died has left its socket.
                let _ = fs::remove_file(&socket);
                let listener = UnixListener::bind(&socket)?;
                let connection = UnixStream::connect(&socket)?;
                let holder = self.start_holder(key, launch, listener)?;
                let pid = holder.id();
                lock(&self.holders).push(holder);
                claim.set_len(0)?;
                write!(claim, "{pid}")?;
                connection
            }
        };
        drop(claim);
        Server::greet(connection, cancellation)
    }

    fn start_holder(
        &self,
        key: u64,
        launch: &Launch<'_>,
        listener: UnixListener,
    ) -> io::Result<Child> {
        let mut args = vec![OsString::from(" ".repeat(ROOM_PER_ARGUMENT)); MAX_ARGUMENTS];
        args[0].clone_from(&launch.args[0]);
        let mut env: Environment = shared_variables(launch.env).collect();
        let mut preload = self.folder.join(LIBRARY_NAME).into_os_string();
        preload.extend([OsStr::new(":"), launch.env.get("LD_PRELOAD").unwrap_or_default()]);
        env.set("LD_PRELOAD", preload);
        let output = File::create(self.file(key, "output"))?;
        let streams = [OwnedFd::from(listener).into(), output.try_clone()?.into(), output.into()];
        Launch { args: &args, env: &env, ..*launch }.spawn(streams)
    }

    fn file(&self, key: u64, extension: &str) -> PathBuf {
        self.folder.join(format!("{key:x}.{extension}"))
    }

    /// Ends this process's servers and the holders that it has started, and waits for them.
    pub fn release(&self) {
        for program in lock(&self.programs).drain().filter_map(|(_, program)| program) {
            lock(&program.idle).drain(..).for_each(Server::close);
        }
        for mut holder in lock(&self.holders).drain(..) {
            let _ = holder.kill();
            let _ = holder.wait();
        }
    }

    /// Ends the holders and servers of every worker, since Linux lets nobody write to a program
    /// that is running. A command that another worker has forked then counts as killed.
    pub fn evict_all(&self) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for claim in entries.map(|entry| entry.path()).filter(|path| is_claim(path)) {
            let pid = fs::read_to_string(&claim).ok().and_then(|pid| pid.parse().ok());
            if let Some(holder) = pid.and_then(Pid::from_raw)
                && fitness::mapped_files(holder).is_ok_and(|files| self.is_preloaded_in(&files))
            {
                let _ = kill_process_group(holder, Signal::KILL);
            }
        }
        self.release();
    }

    /// Whether these are the files of a holder, and not of a process that has its number now.
    fn is_preloaded_in(&self, files: &[PathBuf]) -> bool {
        fs::canonicalize(self.folder.join(LIBRARY_NAME)).is_ok_and(|it| files.contains(&it))
    }
}

impl Drop for Prefork {
    fn drop(&mut self) {
        self.release();
    }
}

fn is_claim(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "pid")
}

/// A hash of all that a holder has seen by the time it is held.
fn key(launch: &Launch<'_>, file_identity: (u64, u64)) -> u64 {
    let mut hasher = DefaultHasher::new();
    (launch.program, file_identity, &launch.args[0]).hash(&mut hasher);
    shared_variables(launch.env).for_each(|variable| variable.hash(&mut hasher));
    hasher.finish()
}

fn shared_variables(env: &Environment) -> impl Iterator<Item = (&OsStr, &OsStr)> {
    env.iter().filter(|(name, _)| !PER_COMMAND_VARIABLES.iter().any(|own| name == own))
}

/// Whether a holder would start alike in the two.
pub(crate) fn is_same_environment(a: &Environment, b: &Environment) -> bool {
    shared_variables(a).eq(shared_variables(b))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
