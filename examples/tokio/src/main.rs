//! CPU-heavy closures beside Tokio's reactor. Run it with `nudge cargo run --release`.
//!
//! Four closures compute until they are told to stop, and all share one worker. Meanwhile the
//! reactor serves its timer, and short closures get through without waiting for a long one to end.

use nudge::task;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

static STOP: AtomicBool = AtomicBool::new(false);

fn is_prime(number: u64) -> bool {
    (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}

/// Never yields or awaits.
fn count_primes() -> usize {
    let numbers = (2..).take_while(|_| !STOP.load(Relaxed));
    numbers.filter(|&number| is_prime(number)).count()
}

async fn serve() {
    let long: Vec<_> = (0..4).map(|_| task::spawn(count_primes)).collect();

    let mut waits = Vec::new();
    for _ in 0..200 {
        tokio::time::sleep(Duration::from_millis(1)).await;
        let start = Instant::now();
        assert!(task::spawn(|| is_prime(104_729)).await.unwrap());
        waits.push(start.elapsed());
    }
    waits.sort();
    println!("200 short closures took {:?} at the median", waits[100]);

    STOP.store(true, Relaxed);
    for closure in long {
        println!("a long one found {} primes", closure.await.unwrap());
    }
}

fn main() -> std::io::Result<()> {
    // Leave a core to each of Tokio's threads.
    let _workers = task::Config::new().workers(1).start()?;
    let mut tokio = tokio::runtime::Builder::new_current_thread();
    tokio.enable_time().build()?.block_on(serve());
    Ok(())
}
