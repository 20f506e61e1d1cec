use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// Returns 2 once a handler has waited for a lock that this holds.
#[unsafe(no_mangle)]
pub extern "C" fn contend() -> u32 {
    static LOCK: Mutex<()> = Mutex::new(());
    static STEPS: AtomicU32 = AtomicU32::new(0);
    let guard = LOCK.lock();
    let _once = nudge::interrupt::after(Duration::from_millis(1), || {
        STEPS.store(1, Relaxed);
        drop(LOCK.lock());
        STEPS.store(2, Relaxed);
    });
    while STEPS.load(Relaxed) < 1 {}
    drop(guard);
    while STEPS.load(Relaxed) < 2 {}
    STEPS.load(Relaxed)
}
