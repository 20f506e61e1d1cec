use std::ffi::{c_char, c_void};
use std::hint::black_box;

unsafe extern "C" {
    fn dlsym(library: *const c_void, name: *const c_char) -> Option<extern "C" fn() -> u64>;
}

/// Whether `code` moves the logical clock by a good deal. This builds without nudge too.
fn is_probed<T>(code: impl FnOnce() -> T) -> bool {
    unsafe { dlsym(std::ptr::null(), c"nudge_work".as_ptr()) }.is_some_and(|work| {
        let before = work();
        black_box(code());
        work() > before + 10_000
    })
}

fn main() {
    let text = "é".repeat(10_000);
    println!(
        "script={} macro={} config={} environment={} library={} std={}",
        env!("FROM_SCRIPT"),
        derive::from_macro!(),
        cfg!(from_config),
        cfg!(from_environment),
        is_probed(|| spin::sum(black_box(10_000))),
        is_probed(|| str::from_utf8(black_box(text.as_bytes()))),
    );
}
