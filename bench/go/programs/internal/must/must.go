// Package must ends the program on an error.
package must

import "log"

func Succeed(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Have[T any](value T, err error) T {
	Succeed(err)
	return value
}
