package terminal

import (
	"fmt"
	"os"
	"sync/atomic"

	"golang.org/x/term"
)

// Out is standard output. It keeps its first error, so that no command succeeds whose result was lost.
var Out = &Output{}

// Output is the type of Out.
type Output struct{ failure atomic.Pointer[error] }

func (o *Output) Write(data []byte) (int, error) {
	written, err := os.Stdout.Write(data)
	if err != nil {
		o.failure.CompareAndSwap(nil, &err)
	}
	return written, err
}

// Err is the first error of any write.
func (o *Output) Err() error {
	failure := o.failure.Load()
	if failure == nil {
		return nil
	}
	return *failure
}

// Printf leaves any error with Out.
func Printf(format string, args ...any) { _, _ = fmt.Fprintf(Out, format, args...) }

// Println leaves any error with Out.
func Println(args ...any) { _, _ = fmt.Fprintln(Out, args...) }

// IsTerminal reports whether a person is looking at it.
func (*Output) IsTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) }
