//! Run with `nudge cargo test --release`: the optimizer is what makes a same-thread handler unsound.

mod interrupts;
mod sources;
mod tasks;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

const PERIOD: Duration = Duration::from_micros(5);

/// An allocator that would hang if it were entered twice on one kernel thread.
struct SpinLocked(AtomicBool);

#[global_allocator]
static ALLOCATOR: SpinLocked = SpinLocked(AtomicBool::new(false));

impl SpinLocked {
    fn locked<T>(&self, section: impl FnOnce() -> T) -> T {
        while self.0.swap(true, Acquire) {
            std::thread::yield_now();
        }
        let result = section();
        self.0.store(false, Release);
        result
    }
}

// SAFETY: It passes each call on to the system's allocator.
unsafe impl GlobalAlloc for SpinLocked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller's promises are passed on.
        self.locked(|| unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: The caller's promises are passed on.
        self.locked(|| unsafe { System.dealloc(memory, layout) })
    }
}

#[derive(Clone, Default)]
struct Counter(Arc<AtomicU64>);

impl Counter {
    /// The same counter twice.
    fn pair() -> (Self, Self) {
        let counter = Self::default();
        (counter.clone(), counter)
    }

    fn add(&self) -> u64 {
        self.0.fetch_add(1, Release) + 1
    }

    fn get(&self) -> u64 {
        self.0.load(Acquire)
    }

    /// Makes no call, so only a probe lets anything else run.
    fn spin_until(&self, count: u64) {
        while self.get() < count {}
    }

    fn is_only_owner(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

/// Returns after many periods' worth of probes.
fn let_handlers_run() {
    let (ticks, ticking) = Counter::pair();
    let _ticker = nudge::interrupt::every(PERIOD, move || {
        ticking.0.fetch_add(1, Relaxed);
    })
    .unwrap();
    ticks.spin_until(20);
}

fn kernel_thread() -> i32 {
    unsafe extern "C" {
        safe fn gettid() -> i32;
    }
    gettid()
}
