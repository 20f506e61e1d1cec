package main

import (
	"runtime"
	"testing"
)

func TestNetwork(*testing.T) {
	runtime.GOMAXPROCS(1)
	scenarios["network"]()
}
