"""The experiments of the xUI paper, on `nudge sim`."""
