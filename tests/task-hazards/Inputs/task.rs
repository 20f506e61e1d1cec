//! Has no probes. It is preempted inside the function that it is given.
use std::cell::RefCell;
use std::sync::{Condvar, Mutex};

type Meanwhile = extern "C" fn(i32);

thread_local!(static OWN: RefCell<u64> = RefCell::new(0));
static ARRIVED: Mutex<u64> = Mutex::new(0);
static ALL_ARRIVED: Condvar = Condvar::new();

struct Unwound(Meanwhile);

impl Drop for Unwound {
    fn drop(&mut self) {
        self.0(2);
        assert!(std::thread::panicking());
    }
}

#[no_mangle]
pub extern "C" fn keep_in_rust(id: u64, tasks: u64, meanwhile: Meanwhile) {
    OWN.with(|cell| {
        let mut own = cell.borrow_mut();
        *own = id;
        meanwhile(1);
        assert_eq!(*own, id);
    });

    let caught = std::panic::catch_unwind(|| {
        assert!(!std::thread::panicking());
        let _unwound = Unwound(meanwhile);
        std::panic::resume_unwind(Box::new(id));
    });
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&id));

    // These waits are futex calls.
    let mut arrived = ARRIVED.lock().unwrap();
    *arrived += 1;
    ALL_ARRIVED.notify_all();
    drop(ALL_ARRIVED.wait_while(arrived, |count| *count % tasks != 0));
}
