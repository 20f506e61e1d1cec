//! The jobs of ../../../README.md on Tokio.
//!
//! Usage: tokio-peer JOB COUNT [local | blocking]
//!
//! `local` takes the current-thread runtime. `blocking` does too, and gives each request whose
//! amount is above COUNT to `spawn_blocking`, as Tokio's manual advises for long computations.

use std::future::{pending, Future};
use std::io::{stdin, Error, Result};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::runtime::Builder;
use tokio::sync::{Barrier, Notify};
use tokio::task::{spawn, spawn_blocking, yield_now};

fn spin(amount: u64) -> u64 {
    (0..amount).fold(1, |mut x, _| {
        x ^= x << 13;
        x ^= x >> 7;
        x ^ x << 17
    })
}

async fn together<F>(count: u64, body: impl Fn(u64) -> F) -> Result<()>
where
    F: Future<Output = ()> + Send + 'static,
{
    let tasks: Vec<_> = (0..count).map(|index| spawn(body(index))).collect();
    for task in tasks {
        task.await?;
    }
    Ok(())
}

async fn handoff(count: u64) -> Result<()> {
    let turns = Arc::new([Notify::new(), Notify::new()]);
    turns[0].notify_one();
    together(2, |me| {
        let turns = turns.clone();
        async move {
            for _ in 0..count / 2 {
                turns[me as usize].notified().await;
                turns[1 - me as usize].notify_one();
            }
        }
    })
    .await
}

async fn timed(job: &str, count: u64) -> Result<()> {
    match job {
        "yield" => {
            together(2, |_| async move {
                for _ in 0..count / 2 {
                    yield_now().await;
                }
            })
            .await
        }
        "spawn" => {
            for _ in 0..count {
                spawn(async {}).await?;
            }
            Ok(())
        }
        "handoff" => handoff(count).await,
        "compute" => together(64, |_| async move { assert_ne!(spin(count / 64), 0) }).await,
        _ => Err(Error::other(format!("there is no job {job:?}"))),
    }
}

async fn live(count: u64) -> Result<()> {
    let started = Arc::new(Barrier::new(count as usize));
    together(count, |_| {
        let started = started.clone();
        async move {
            if started.wait().await.is_leader() {
                println!("ready");
            }
            pending().await
        }
    })
    .await
}

fn inherited_socket() -> Result<OwnedFd> {
    stdin().as_fd().try_clone_to_owned()
}

async fn serve_requests(most_inline: u64) -> Result<()> {
    let socket = std::net::UdpSocket::from(inherited_socket()?);
    socket.set_nonblocking(true)?;
    let socket = Arc::new(UdpSocket::from_std(socket)?);
    println!("ready");
    loop {
        let mut request = [0; 24];
        let (_, client) = socket.recv_from(&mut request).await?;
        let socket = socket.clone();
        spawn(async move {
            let amount = u64::from_ne_bytes(std::array::from_fn(|i| request[8 + i]));
            let result = if amount > most_inline {
                spawn_blocking(move || spin(amount)).await?
            } else {
                spin(amount)
            };
            request[16..].copy_from_slice(&result.to_ne_bytes());
            socket.send_to(&request, client).await
        });
    }
}

async fn echo(mut connection: TcpStream) -> Result<()> {
    let mut buffer = [0; 4096];
    loop {
        match connection.read(&mut buffer).await? {
            0 => return Ok(()),
            size => connection.write_all(&buffer[..size]).await?,
        }
    }
}

async fn serve_echo() -> Result<()> {
    let listener = std::net::TcpListener::from(inherited_socket()?);
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    println!("ready");
    loop {
        spawn(echo(listener.accept().await?.0));
    }
}

async fn run(job: String, count: u64, blocking: bool) -> Result<()> {
    match job.as_str() {
        "live" => live(count).await,
        "requests" => serve_requests(if blocking { count } else { u64::MAX }).await,
        "echo" => serve_echo().await,
        _ => {
            timed(&job, count / 10).await?;
            let start = Instant::now();
            timed(&job, count).await?;
            println!("{}", start.elapsed().as_nanos() as f64 / count as f64);
            Ok(())
        }
    }
}

fn main() -> Result<()> {
    let mut words = std::env::args().skip(1);
    let (Some(job), Some(Ok(count))) = (words.next(), words.next().map(|word| word.parse())) else {
        return Err(Error::other(
            "usage: tokio-peer JOB COUNT [local | blocking]",
        ));
    };
    let flavor = words.next();
    let mut builder = match flavor {
        None => Builder::new_multi_thread(),
        Some(_) => Builder::new_current_thread(),
    };
    let runtime = builder.enable_io().build()?;
    let blocking = flavor.as_deref() == Some("blocking");
    // As a task: the future that `block_on` drives is not on a worker, and is slower to wake.
    runtime.block_on(runtime.spawn(run(job, count, blocking)))?
}
