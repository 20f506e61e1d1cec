"""The benchmark harness. README.md gives the method."""
