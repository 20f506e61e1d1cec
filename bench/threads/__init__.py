"""The suite `threads`."""
