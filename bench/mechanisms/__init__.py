"""The mechanisms of preemption, side by side under one scheduler."""
