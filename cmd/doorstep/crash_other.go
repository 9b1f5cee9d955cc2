//go:build !unix

package main

// abortOnCrash has nothing to do where no service manager reads the exit status.
func abortOnCrash() {}
