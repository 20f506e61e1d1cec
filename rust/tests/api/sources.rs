use crate::Counter;
use nudge::io::Events;
use nudge::source::{self, Port};
use std::io::{ErrorKind, Read, Write, pipe};
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

#[test]
fn a_descriptor_is_read_to_its_end() {
    let (reader, mut writer) = pipe().unwrap();
    let (bytes, reading) = Counter::pair();
    let input = source::on_ready(reader, Events::READ, 0, move |mut reader, ready| {
        if reader.read(&mut [0]).unwrap() == 0 {
            assert!(ready.contains(Events::HANG_UP));
            reading.add();
            return Break(());
        }
        reading.add();
        Continue(())
    })
    .unwrap();
    writer.write_all(b"abc").unwrap();
    bytes.spin_until(3);
    drop(writer);
    while input.is_active() {
        source::wait(None).unwrap();
    }
    assert_eq!(bytes.get(), 4);
}

#[test]
fn a_changed_word_wakes_the_thread() {
    let (word, port) = (Arc::new(AtomicU32::new(0)), Port::open().unwrap());
    let is_done = |word: &AtomicU32| {
        if word.load(Relaxed) == 5 {
            Break(())
        } else {
            Continue(())
        }
    };
    let change = source::on_change(Arc::clone(&word), 0, is_done).unwrap();
    assert!(!source::wait(Some(Duration::from_millis(1))).unwrap());
    thread::spawn(move || {
        word.store(5, Relaxed);
        port.wake();
    });
    while change.is_active() {
        source::wait(None).unwrap();
    }
}

#[test]
fn a_post_is_not_lost_while_the_handler_is_away() {
    let port = Port::import(Port::export().unwrap()).unwrap();
    let (go, waiting) = mpsc::channel::<()>();
    let ((begun, beginning), (ended, ending)) = (Counter::pair(), Counter::pair());
    let _vector = source::on_vector(3, 0, move || {
        beginning.add();
        let _ = waiting.recv();
        thread::sleep(Duration::from_millis(2));
        ending.add();
    });
    port.post(3).unwrap();
    begun.spin_until(1);
    port.post(3).unwrap();
    while source::wait(Some(Duration::ZERO)).unwrap() {}
    drop(go);
    while ended.get() < 2 {
        source::wait(None).unwrap();
    }
    assert_eq!(begun.get(), 2);
}

#[test]
fn misuse_is_an_error() {
    let kind = |vector| source::on_vector(vector, 0, || ()).unwrap_err().kind();
    let _first = source::on_vector(1, 0, || ()).unwrap();
    assert_eq!(kind(1), ErrorKind::AlreadyExists);
    assert_eq!(kind(source::VECTORS), ErrorKind::InvalidInput);
    let not_a_port = Port::import(pipe().unwrap().0).unwrap_err();
    assert_eq!(not_a_port.kind(), ErrorKind::InvalidInput);
}
