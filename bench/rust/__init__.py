"""The cost of interrupts in Rust programs."""
