//! Blocking-style I/O in which a task waits and its worker runs other tasks.
//!
//! The standard library's own reads and writes would block the worker. On a plain thread, the calls
//! here block that thread.

use crate::sys;
use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::BitOr;
use std::os::fd::{AsFd, AsRawFd, FromRawFd};
use std::ptr::null_mut;
use std::time::Duration;

/// What a file is, or should be, ready for. Combine them with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Events(pub(crate) c_int);

impl Events {
    /// A read would not block.
    pub const READ: Self = Self(0x1);
    /// A write would not block.
    pub const WRITE: Self = Self(0x4);
    /// The file has an error. It is reported without being asked for.
    pub const ERROR: Self = Self(0x8);
    /// The other end has closed. It is reported without being asked for.
    pub const HANG_UP: Self = Self(0x10);

    /// Whether all of `other` is among these.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Events {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The deadline of a call that may wait. A handler must not do that on the thread it interrupted.
fn begin_wait(timeout: Option<Duration>) -> u64 {
    sys::nudge_aside_move();
    sys::deadline(timeout)
}

fn check_size(result: isize) -> io::Result<usize> {
    usize::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result as c_int))
}

/// Waits until `file` is ready for any of `events`, or fails with `TimedOut`.
pub fn ready(file: impl AsFd, events: Events, timeout: Option<Duration>) -> io::Result<Events> {
    let fd = file.as_fd().as_raw_fd();
    // SAFETY: The descriptor is borrowed for the call.
    sys::check(unsafe { sys::nudge_ready(fd, events.0, begin_wait(timeout)) }).map(Events)
}

/// Waits for a connection, or fails with `TimedOut`. It leaves the listener non-blocking.
pub fn accept(listener: &TcpListener, timeout: Option<Duration>) -> io::Result<Stream<TcpStream>> {
    let (fd, deadline) = (listener.as_raw_fd(), begin_wait(timeout));
    // SAFETY: The listener is borrowed for the call, and the descriptor that it returns is new.
    unsafe {
        let socket = sys::check(sys::nudge_accept(fd, null_mut(), null_mut(), deadline))?;
        Ok(Stream::new(TcpStream::from_raw_fd(socket)))
    }
}

/// Gives a socket, a pipe or a file the [`Read`] and [`Write`] that suit a task.
#[derive(Debug)]
pub struct Stream<F> {
    file: F,
    timeout: Option<Duration>,
}

impl<F: AsFd> Stream<F> {
    /// The file may be blocking or not.
    pub fn new(file: F) -> Self {
        let timeout = None;
        Self { file, timeout }
    }

    /// Has each read or write fail with `TimedOut` after this long.
    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout;
    }

    /// The file inside.
    pub fn get_ref(&self) -> &F {
        &self.file
    }

    /// Gives the file back.
    pub fn into_inner(self) -> F {
        self.file
    }
}

impl<F: AsFd> Read for Stream<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (fd, deadline) = (self.file.as_fd().as_raw_fd(), begin_wait(self.timeout));
        // SAFETY: The descriptor and the buffer are borrowed for the call.
        check_size(unsafe { sys::nudge_read(fd, buffer.as_mut_ptr(), buffer.len(), deadline) })
    }
}

impl<F: AsFd> Write for Stream<F> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let (fd, deadline) = (self.file.as_fd().as_raw_fd(), begin_wait(self.timeout));
        // SAFETY: The descriptor and the buffer are borrowed for the call.
        check_size(unsafe { sys::nudge_write(fd, buffer.as_ptr(), buffer.len(), deadline) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
