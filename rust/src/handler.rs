//! What lies between the runtime's callbacks and a closure.
//!
//! The compiler assumes that nothing else runs on a thread between two of its instructions. It may,
//! for one, never store the borrow flag of a thread-local `RefCell`. So a safe closure runs in an
//! aside, which is another thread to all that Rust can see. On the interrupted thread, the code
//! here touches only atomics.

use crate::sys;
use std::cell::{Cell, UnsafeCell};
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::{fmt, io, ptr};

/// What a handler may return: `()` to go on, or a [`ControlFlow`], whose `Break` ends it.
pub trait Outcome {
    /// Whether the handler ends.
    fn ends(self) -> bool;
}

impl Outcome for () {
    fn ends(self) -> bool {
        false
    }
}

impl Outcome for ControlFlow<()> {
    fn ends(self) -> bool {
        self.is_break()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It will be due again, so a call is dropped while the last one is still running.
    Recurring,
    /// No event may be lost.
    Queued,
    Once,
    /// On the interrupted thread itself, with no aside.
    InPlace,
}

pub(crate) struct Handler {
    kind: Kind,
    /// Takes the datum, and returns whether the handler ends.
    closure: UnsafeCell<Box<dyn FnMut(u64) -> bool>>,
    datum: AtomicU64,
    aside: AtomicPtr<c_void>,
    /// Zero once the runtime has no such handler.
    id: AtomicI32,
    ended: AtomicBool,
    /// A call has gone to another kernel thread, and `take_return` has not seen it end.
    moved: AtomicBool,
    /// The last callback left a call running elsewhere.
    left_running: AtomicBool,
}

// SAFETY: The runtime makes one call of the closure at a time, and orders them. The closure is
// `Send`, unless it is in place, and then it never leaves the thread of its `Interrupt`.
unsafe impl Send for Handler {}
// SAFETY: As above.
unsafe impl Sync for Handler {}

thread_local! {
    static IS_ASIDE: Cell<bool> = const { Cell::new(false) };
}

/// What a handler registered would belong to its aside, and fire only while that runs.
pub(crate) fn refuse_in_handler() -> io::Result<()> {
    if IS_ASIDE.get() {
        let why = "a handler cannot have handlers or sources of its own";
        return Err(io::Error::new(io::ErrorKind::Unsupported, why));
    }
    Ok(())
}

impl Handler {
    /// # Safety
    /// No other call may be in progress.
    unsafe fn call(&self) {
        if self.ended.load(Relaxed) {
            return;
        }
        // SAFETY: This is the only call.
        let closure = unsafe { &mut *self.closure.get() };
        let call = AssertUnwindSafe(|| closure(self.datum.load(Relaxed)));
        if panic::catch_unwind(call).unwrap_or(true) {
            self.ended.store(true, Relaxed);
        }
    }

    fn cancel(&self) {
        sys::nudge_cancel(self.id.swap(0, Relaxed));
    }

    pub(crate) fn has_moved(&self) -> bool {
        self.moved.load(Relaxed)
    }

    /// Whether a call may have been running since the last callback. For the next callback.
    pub(crate) fn was_left_running(&self) -> bool {
        self.left_running.load(Relaxed)
    }

    /// Whether a call that moved has ended since this last said so. For the handler's own thread.
    pub(crate) fn take_return(&self) -> bool {
        let _no_new_call = crate::interrupt::disable();
        // SAFETY: `moved` is cleared before the aside is closed.
        let returned =
            self.has_moved() && !unsafe { sys::nudge_aside_is_away(self.aside.load(Relaxed)) };
        returned && self.moved.swap(false, Relaxed)
    }
}

/// The runtime's callback. `arg` is what [`Interrupt::start`] gave to its `register`.
pub(crate) unsafe extern "C" fn fire(arg: *mut c_void) {
    // SAFETY: The `Interrupt` keeps the handler and its aside until it has cancelled the callback.
    // Callbacks do not nest.
    unsafe {
        let handler = &*arg.cast::<Handler>();
        if handler.kind == Kind::InPlace {
            handler.call();
        } else {
            let queue = handler.kind == Kind::Queued;
            let has_ended = sys::nudge_aside_call(handler.aside.load(Relaxed), queue);
            handler.left_running.store(!has_ended, Relaxed);
            if !has_ended {
                handler.moved.store(true, Relaxed);
            }
        }
        if handler.kind == Kind::Once || handler.ended.load(Relaxed) {
            handler.cancel();
        }
    }
}

/// Like [`fire`], with a number for the closure.
pub(crate) unsafe fn fire_with(arg: *mut c_void, datum: u64) {
    // SAFETY: As in `fire`.
    unsafe {
        (*arg.cast::<Handler>()).datum.store(datum, Relaxed);
        fire(arg);
    }
}

unsafe extern "C" fn run_aside(arg: *mut c_void) {
    IS_ASIDE.set(true);
    // SAFETY: The aside owns a reference to the handler, and makes one call at a time.
    unsafe { (*arg.cast::<Handler>()).call() }
}

unsafe extern "C" fn release(arg: *mut c_void) {
    // SAFETY: This is the aside's reference, and it is released once.
    drop(unsafe { Arc::from_raw(arg.cast::<Handler>()) });
}

/// A registered handler, which is cancelled when this is dropped.
///
/// Dropping does not wait for a call that has moved to another thread. The closure is then dropped
/// there, when the call ends. With [`std::mem::forget`], the handler lasts as long as its thread or
/// task, and the closure is never dropped.
///
/// It belongs to the thread or task that made it:
///
/// ```compile_fail,E0277
/// let ticker = nudge::interrupt::every(std::time::Duration::from_secs(1), || ());
/// std::thread::spawn(move || drop(ticker));
/// ```
#[must_use = "dropping it cancels the handler"]
pub struct Interrupt {
    pub(crate) handler: Arc<Handler>,
    not_send: PhantomData<*const ()>,
}

impl Interrupt {
    /// # Safety
    /// `register` must hand its argument to the runtime, for [`fire`], and return the id or the
    /// error. `closure` must be `Send`, unless it is fit to run in place.
    pub(crate) unsafe fn start(
        kind: Kind,
        closure: impl FnMut(u64) -> bool + 'static,
        register: impl FnOnce(*mut c_void) -> c_int,
    ) -> io::Result<Self> {
        refuse_in_handler()?;
        let handler = Arc::new(Handler {
            kind,
            closure: UnsafeCell::new(Box::new(closure)),
            datum: AtomicU64::new(0),
            aside: AtomicPtr::new(ptr::null_mut()),
            id: AtomicI32::new(0),
            ended: AtomicBool::new(false),
            moved: AtomicBool::new(false),
            left_running: AtomicBool::new(false),
        });
        let arg = Arc::as_ptr(&handler).cast_mut().cast();
        if kind != Kind::InPlace {
            // SAFETY: No call is made before the aside has its reference.
            sys::check(unsafe { sys::nudge_aside_open(run_aside, arg, handler.aside.as_ptr()) })?;
            let _ = Arc::into_raw(Arc::clone(&handler));
        }
        let interrupt = Self {
            handler,
            not_send: PhantomData,
        };
        let until_id_is_stored = crate::interrupt::disable();
        let id = sys::check(register(arg))?;
        interrupt.handler.id.store(id, Relaxed);
        drop(until_id_is_stored);
        Ok(interrupt)
    }

    /// False once the handler has ended itself or panicked, or its only call has begun.
    pub fn is_active(&self) -> bool {
        self.handler.id.load(Relaxed) != 0 && !self.handler.ended.load(Relaxed)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.handler.cancel();
        self.handler.moved.store(false, Relaxed);
        if self.handler.kind != Kind::InPlace {
            // SAFETY: The aside is open, and nothing will call it again.
            unsafe { sys::nudge_aside_close(self.handler.aside.load(Relaxed), release) }
        }
    }
}

impl fmt::Debug for Interrupt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = f.debug_struct("Interrupt");
        text.field("active", &self.is_active()).finish()
    }
}
