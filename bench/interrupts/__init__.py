"""The interrupts suite."""
