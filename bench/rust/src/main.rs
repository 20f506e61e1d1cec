//! Runs one workload whenever it is told to, as `bench/interrupts/runner/runner.c` does.
//!
//! It is run by the name `WORKLOAD.VARIANT`. Its argument is the period in ns, or 0 for no handler.

mod crates;
mod input;
mod programs;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Does the timed work, and returns a checksum.
type Workload = Box<dyn FnMut() -> u64>;

const MOST_STAMPS: usize = 1 << 17;
static TICKS: AtomicUsize = AtomicUsize::new(0);
static STAMPS: [AtomicU64; MOST_STAMPS] = [const { AtomicU64::new(0) }; MOST_STAMPS];

fn prepare(name: &str) -> Workload {
    match name {
        "bigint" => crates::bigint(),
        "blake2" => crates::blake2(),
        "csv" => crates::csv(),
        "deflate" => crates::deflate(),
        "json" => crates::json(),
        "lz4" => crates::lz4(),
        "markdown" => crates::markdown(),
        "regex" => crates::regex(),
        "xml" => crates::xml(),
        "btree" => programs::btree(),
        "distance" => programs::distance(),
        "matmul" => programs::matmul(),
        "paths" => programs::paths(),
        "rays" => programs::rays(),
        "sort" => programs::sort(),
        "words" => programs::words(),
        _ => panic!("there is no workload called {name}"),
    }
}

#[cfg(nudge)]
fn interrupt(period: Duration, in_place: bool, tick: impl FnMut() + Send + 'static) -> impl Sized {
    if in_place {
        // SAFETY: It touches only atomics and the clock.
        unsafe { nudge::interrupt::every_in_place(period, tick) }.unwrap()
    } else {
        nudge::interrupt::every(period, tick).unwrap()
    }
}

#[cfg(not(nudge))]
fn interrupt(_: Duration, _: bool, _: impl FnMut()) -> impl Sized {
    panic!("a period needs a build by nudge cargo")
}

unsafe extern "C" {
    safe fn mallopt(parameter: i32, value: i32) -> i32;
    safe fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
}

fn cpu_ns() -> i64 {
    const CLOCK_THREAD_CPUTIME_ID: i32 = 3;
    let mut time = [0; 2];
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time);
    time[0] * 1_000_000_000 + time[1]
}

/// The median, the p99 and the longest. The gaps at both ends count.
fn intervals(end_ns: u64) -> [u64; 3] {
    let stamps = STAMPS.iter().take(TICKS.load(Relaxed));
    let mut last = 0;
    let mut gaps: Vec<u64> = (stamps.map(|stamp| stamp.load(Relaxed)).chain([end_ns]))
        .map(|stamp| stamp - std::mem::replace(&mut last, stamp))
        .collect();
    gaps.sort_unstable();
    [gaps.len() / 2, gaps.len() * 99 / 100, gaps.len() - 1].map(|rank| gaps[rank])
}

fn run_once(workload: &mut Workload, period: Duration, in_place: bool, record: bool) {
    TICKS.store(0, Relaxed);
    if record {
        STAMPS.iter().for_each(|stamp| stamp.store(0, Relaxed)); // Takes the page faults now.
    }
    let (cpu_start, start) = (cpu_ns(), Instant::now());
    let tick = move || {
        let count = TICKS.load(Relaxed);
        if record && count < MOST_STAMPS {
            STAMPS[count].store(start.elapsed().as_nanos() as u64, Relaxed);
        }
        TICKS.store(count + 1, Relaxed);
    };
    let ticker = (!period.is_zero()).then(|| interrupt(period, in_place, tick));
    let checksum = workload();
    drop(ticker);
    let (wall_ns, cpu_ns) = (start.elapsed().as_nanos() as u64, cpu_ns() - cpu_start);

    let [p50, p99, max] = if record { intervals(wall_ns) } else { [0; 3] };
    let report = serde_json::json!({
        "checksum": format!("{checksum:016x}"), "wall_ns": wall_ns, "cpu_ns": cpu_ns,
        "interrupts": TICKS.load(Relaxed), "p50_ns": p50, "p99_ns": p99, "max_ns": max,
    });
    println!("{report}");
}

fn main() {
    let mut arguments = std::env::args_os();
    let path = PathBuf::from(arguments.next().unwrap());
    let period = arguments.next().and_then(|ns| ns.to_str()?.parse().ok());
    let period = Duration::from_nanos(period.expect("usage: echo time | WORKLOAD PERIOD_NS"));

    // Freed memory stays mapped. Page faults in the timed runs would hide the cost of probes.
    const M_TRIM_THRESHOLD: i32 = -1;
    const M_MMAP_MAX: i32 = -4;
    mallopt(M_TRIM_THRESHOLD, i32::MAX);
    mallopt(M_MMAP_MAX, 0);

    let mut workload = prepare(&path.file_stem().unwrap().to_string_lossy());
    let is_variant = |name| path.extension().is_some_and(|word| word == name);
    let in_place = is_variant("in-place");
    if is_variant("threaded") {
        std::thread::spawn(|| ()).join().unwrap();
    }
    println!("ready");
    for line in std::io::stdin().lines() {
        run_once(&mut workload, period, in_place, line.unwrap() == "record");
    }
}
