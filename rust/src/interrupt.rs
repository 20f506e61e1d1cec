//! Handlers that interrupt the calling thread or task, by the clock or by its work.
//!
//! A handler runs as if on a thread of its own. It is `Send + 'static`, and has its own stack and
//! thread-local variables. It may allocate, print, lock and panic.
//!
//! In fact it borrows the interrupted kernel thread, so that a call takes tens of nanoseconds and
//! the interrupted code stands still meanwhile. A call that has to wait for a lock or a channel, or
//! that computes for over about 100 µs, moves to a new kernel thread. The interrupted code then
//! goes on beside it, and the periods until it ends are skipped. Any other blocking call, such as
//! [`std::thread::sleep`] or a read, holds up the interrupted code.
//!
//! No handler runs while its thread is blocked, other than in [`source::wait`](crate::source::wait).
//! So a thread must not wait on a channel or a lock for its own handler.
//!
//! A panic ends the handler, as it would a thread. A handler cannot register another.
//!
//! What is not `Send` stays out of a handler's reach:
//!
//! ```compile_fail,E0277
//! let count = std::rc::Rc::new(std::cell::Cell::new(0));
//! nudge::interrupt::every(std::time::Duration::from_secs(1), move || count.set(1));
//! ```

use crate::handler::{self, Kind};
pub use crate::handler::{Interrupt, Outcome};
use crate::sys;
use std::ffi::c_void;
use std::io;
use std::marker::PhantomData;
use std::time::Duration;

/// Calls `handler` about every `period`. Missed periods are not made up for.
///
/// # Errors
/// `InvalidInput` for a period under 100 ns or over two years; or the system is out of memory or
/// threads.
pub fn every<R: Outcome>(
    period: Duration,
    handler: impl FnMut() -> R + Send + 'static,
) -> io::Result<Interrupt> {
    // SAFETY: The closure is `Send`.
    unsafe { start_periodic(Kind::Recurring, period, handler) }
}

/// Like [`every`], but the handler runs on the interrupted thread itself, as one in C does.
///
/// A call is cheaper, and sees the interrupted code's thread-local variables and its backtrace.
///
/// # Safety
/// The handler may run between any two instructions of Rust code, the standard library's too.
///
/// - Whatever it shares with the interrupted code must be atomic, or used by that code only under
///   [`disable`]. That includes thread-local variables, even in a `Cell` or a `RefCell`.
/// - So it must not panic, print, take a lock that the thread may hold, or call any other code that
///   uses thread-local variables. It may allocate if the global allocator is the system's.
/// - It must not drop its own [`Interrupt`].
pub unsafe fn every_in_place<R: Outcome>(
    period: Duration,
    handler: impl FnMut() -> R + 'static,
) -> io::Result<Interrupt> {
    // SAFETY: The caller vouches for the closure.
    unsafe { start_periodic(Kind::InPlace, period, handler) }
}

unsafe fn start_periodic<R: Outcome>(
    kind: Kind,
    period: Duration,
    mut handler: impl FnMut() -> R + 'static,
) -> io::Result<Interrupt> {
    let closure = move |_| handler().ends();
    // SAFETY: The caller vouches for the closure.
    unsafe {
        Interrupt::start(kind, closure, |arg| {
            sys::nudge_every(sys::nanoseconds(period), handler::fire, arg)
        })
    }
}

/// Calls `handler` once, no sooner than `delay` from now.
///
/// # Errors
/// As for [`every`], but the delay may be zero.
pub fn after(delay: Duration, handler: impl FnOnce() + Send + 'static) -> io::Result<Interrupt> {
    let mut handler = Some(handler);
    let closure = move |_| handler.take().map(|handler| handler()).is_some();
    // SAFETY: The closure is `Send`.
    unsafe {
        Interrupt::start(Kind::Once, closure, |arg| {
            sys::nudge_after(sys::nanoseconds(delay), handler::fire, arg)
        })
    }
}

/// Calls `handler` every `units` of [`work`], with that clock.
///
/// For one binary and one input, the calls come at the same places in every run, as long as none of
/// them moves to another thread.
///
/// # Errors
/// As for [`every`]. `units` must not be zero.
pub fn every_work<R: Outcome>(
    units: u64,
    mut handler: impl FnMut(u64) -> R + Send + 'static,
) -> io::Result<Interrupt> {
    unsafe extern "C" fn fire(arg: *mut c_void, work: u64) {
        // SAFETY: The runtime passes on the argument that it was given.
        unsafe { handler::fire_with(arg, work) }
    }
    let closure = move |work| handler(work).ends();
    // SAFETY: The closure is `Send`.
    unsafe {
        Interrupt::start(Kind::Recurring, closure, |arg| {
            sys::nudge_every_work(units, fire, arg)
        })
    }
}

/// The logical clock of the calling thread or task, at one to a few units an instruction.
pub fn work() -> u64 {
    sys::nudge_work()
}

/// Holds back every handler of the calling thread or task, and its preemption, until the guard is
/// dropped. Guards nest, and the last delivers what fell due meanwhile, once.
#[inline]
pub fn disable() -> DisableGuard {
    sys::nudge_disable(0);
    DisableGuard(PhantomData)
}

/// See [`disable`].
#[derive(Debug)]
#[must_use = "interrupts are enabled again when it is dropped"]
pub struct DisableGuard(PhantomData<*const ()>);

impl Drop for DisableGuard {
    #[inline]
    fn drop(&mut self) {
        sys::nudge_enable(0);
    }
}
