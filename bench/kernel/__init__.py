"""Linux with polled interrupts, against Linux as it is, by instruction counts in QEMU."""
