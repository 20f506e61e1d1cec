"""The suite `go`."""
