//! The library that `--prefork` preloads into a program. It holds the program just before `main`,
//! and forks it for each command. `src/prefork/` has the design, and the other side of the socket.
//!
//! `build.rs` compiles this file by itself, so it can use no crate, and declares the parts of glibc
//! that it needs. Standing between the C runtime and `main` cannot be done in safe Rust.

#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::io::{self, ErrorKind, IoSliceMut, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::OnceLock;
use std::{fs, mem, process, ptr};

type Strings = *mut *mut c_char;
type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Opaque = *mut c_void;
type StartMain =
    unsafe extern "C" fn(Main, c_int, Strings, Opaque, Opaque, Opaque, Opaque) -> c_int;

const RTLD_NEXT: Opaque = ptr::without_provenance_mut(usize::MAX);
const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: c_ulong = 9;
const WNOHANG: c_int = 1;

/// `struct msghdr`.
#[repr(C)]
struct MessageHeader<'a> {
    name: Opaque,
    name_length: u32,
    buffers: *mut IoSliceMut<'a>,
    buffer_count: usize,
    control: *mut Descriptors,
    control_length: usize,
    flags: c_int,
}

/// `struct cmsghdr`, with the three streams and the folder of a command.
#[repr(C)]
#[derive(Default)]
struct Descriptors {
    length: usize,
    level: c_int,
    kind: c_int,
    numbers: [c_int; 4],
}

unsafe extern "C" {
    static mut environ: Strings;
    fn dlsym(library: Opaque, name: *const c_char) -> Option<StartMain>;
    fn fork() -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn recvmsg(socket: c_int, message: &mut MessageHeader<'_>, flags: c_int) -> isize;
    safe fn _exit(status: c_int) -> !;
    safe fn dup2(from: c_int, to: c_int) -> c_int;
    safe fn fchdir(folder: c_int) -> c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    safe fn waitpid(process: c_int, status: &mut c_int, options: c_int) -> c_int;
}

static PROGRAM_MAIN: OnceLock<Main> = OnceLock::new();

/// Takes the place of glibc's function, and has that call `hold` in place of `main`.
///
/// # Safety
///
/// Only a program's entry point may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    init: Opaque,
    fini: Opaque,
    loader_fini: Opaque,
    stack_end: Opaque,
) -> c_int {
    PROGRAM_MAIN.get_or_init(|| main);
    // SAFETY: the next definition is glibc's, which has this signature.
    unsafe {
        match dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()) {
            Some(start) => start(hold, argc, argv, init, fini, loader_fini, stack_end),
            None => _exit(1),
        }
    }
}

/// Runs after all constructors. Only the fork for a command returns, with the status of `main`.
unsafe extern "C" fn hold(argc: c_int, argv: Strings, _: Strings) -> c_int {
    // `_exit` runs no destructor of the program and flushes none of its buffers.
    let (Ok(command), Some(main)) = (accept().and_then(serve), PROGRAM_MAIN.get()) else {
        _exit(0)
    };
    // SAFETY: `argv` is the vector that the kernel made. The process has one thread, and the new
    // vectors are never freed.
    unsafe {
        let vector = command.vector(argv.add(argc as usize + 1));
        command.show_in(argv, argc as usize);
        environ = vector.add(command.argument_count + 1);
        main(command.argument_count as c_int, vector, environ)
    }
}

/// The holder's loop. It returns in a server, with that server's connection.
fn accept() -> io::Result<UnixStream> {
    // A fork would lack the other threads, and keep the locks that they hold.
    if fs::read_dir("/proc/self/task")?.count() != 1 {
        return Err(ErrorKind::Unsupported.into());
    }
    // SAFETY: the runner passes a listening socket as standard input, and keeps no copy. The
    // `prctl` takes one number, and ends the holder with the worker that started it.
    let listener = unsafe {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        mem::ManuallyDrop::new(UnixListener::from_raw_fd(0))
    };
    loop {
        let (connection, _) = listener.accept()?;
        while waitpid(-1, &mut 0, WNOHANG) > 0 {}
        // SAFETY: the process has one thread.
        if unsafe { fork() } == 0 {
            // The socket must close when the holder dies, and descriptor 0 must stay taken.
            dup2(1, 0);
            return Ok(connection);
        }
    }
}

/// A server's loop. It returns in a fork that has the command's streams, folder and process group.
fn serve(mut connection: UnixStream) -> io::Result<Command> {
    connection.write_all(&process::id().to_ne_bytes())?;
    loop {
        let (command, [stdin, stdout, stderr, folder]) = receive(&mut connection)?;
        // SAFETY: the process has one thread.
        let pid = unsafe { fork() };
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        // Both sides do this, so that the group exists whichever runs first.
        setpgid(pid, pid);
        if pid == 0 {
            for (number, stream) in (0..).zip([stdin, stdout, stderr]) {
                dup2(stream.as_raw_fd(), number);
            }
            if fchdir(folder.as_raw_fd()) != 0 {
                _exit(127);
            }
            return Ok(command);
        }
        drop((stdin, stdout, stderr, folder));
        connection.write_all(&pid.to_ne_bytes())?;
        connection.write_all(&wait_for(pid)?.to_ne_bytes())?;
    }
}

fn wait_for(pid: c_int) -> io::Result<c_int> {
    let mut status = 0;
    while waitpid(pid, &mut status, 0) < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(status)
}

fn receive(connection: &mut UnixStream) -> io::Result<(Command, [OwnedFd; 4])> {
    let (mut header, mut descriptors) = ([[0; 4]; 2], Descriptors::default());
    let mut buffer = IoSliceMut::new(header.as_flattened_mut());
    let mut message = MessageHeader {
        name: ptr::null_mut(),
        name_length: 0,
        buffers: &raw mut buffer,
        buffer_count: 1,
        control: &raw mut descriptors,
        control_length: size_of::<Descriptors>(),
        flags: 0,
    };
    // SAFETY: each pointer of the message is to a live buffer of the length beside it.
    let received = unsafe { recvmsg(connection.as_raw_fd(), &mut message, 0) };
    if received != 8 || descriptors.length != size_of::<Descriptors>() {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    // SAFETY: the kernel has just opened these four for this process.
    let descriptors = descriptors.numbers.map(|number| unsafe { OwnedFd::from_raw_fd(number) });
    let [argument_count, length] = header.map(|bytes| u32::from_ne_bytes(bytes) as usize);
    let mut strings = vec![0; length];
    connection.read_exact(&mut strings)?;
    Ok((Command { argument_count, strings }, descriptors))
}

struct Command {
    argument_count: usize,
    /// The arguments and then the variables, each ended by a zero byte.
    strings: Vec<u8>,
}

impl Command {
    /// The arguments, the variables and the auxiliary vector in one row, as the kernel lays them
    /// out: some runtimes walk from one to the next. `old_variables` is the kernel's own `envp`.
    unsafe fn vector(&self, mut old_variables: Strings) -> Strings {
        let strings = self.strings.clone().leak().split_inclusive_mut(|&byte| byte == 0);
        let mut vector: Vec<*mut c_char> = strings.map(|it| it.as_mut_ptr().cast()).collect();
        vector.insert(self.argument_count, ptr::null_mut());
        vector.push(ptr::null_mut());
        // SAFETY: a null ends the variables, and then come pairs, of which the last starts with 0.
        unsafe {
            while !old_variables.read().is_null() {
                old_variables = old_variables.add(1);
            }
            let mut pair = old_variables.add(1).cast::<[*mut c_char; 2]>();
            while !pair.read()[0].is_null() {
                vector.extend(pair.read());
                pair = pair.add(1);
            }
        }
        vector.extend([ptr::null_mut(); 2]);
        vector.leak().as_mut_ptr()
    }

    /// Puts the arguments in place of the holder's blank ones, for constructors that have kept
    /// `argv`, and as far as there is room for `ps`. The first, the program's name, is the same.
    unsafe fn show_in(&self, argv: Strings, argc: usize) {
        let arguments = self.strings.split_inclusive(|&byte| byte == 0).take(self.argument_count);
        let mut arguments = arguments.skip(1);
        // SAFETY: `argv` has `argc` strings, which are writable and lie one after another.
        unsafe {
            let (first, last) = (argv.add(1).read(), argv.add(argc - 1).read());
            let length = last.offset_from_unsigned(first) + CStr::from_ptr(last).count_bytes();
            let mut room = std::slice::from_raw_parts_mut(first.cast::<u8>(), length);
            room.fill(0);
            for index in 1..argc {
                let place =
                    arguments.next().map(|argument| match room.split_off_mut(..argument.len()) {
                        Some(place) => {
                            place.copy_from_slice(argument);
                            place.as_mut_ptr()
                        }
                        None => argument.to_vec().leak().as_mut_ptr(),
                    });
                argv.add(index).write(place.unwrap_or_default().cast());
            }
        }
    }
}
