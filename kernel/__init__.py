"""Builds Linux with polled interrupts, and runs it in QEMU."""
