"""The suite `servers`."""
