package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// process is a running command.
type process struct{ *exec.Cmd }

func start(command *exec.Cmd) process {
	check(command.Start())
	return process{command}
}

func (p process) stop() {
	_ = p.Process.Signal(os.Interrupt)
	_ = p.Wait()
}

// peakMiB is 0 once the process has ended. The figure that wait returns would
// include this process's own memory at the fork.
func (p process) peakMiB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	found := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)
	if found == nil {
		return 0
	}
	return must(strconv.ParseFloat(string(found[1]), 64)) / 1024
}

// finish waits for the process and returns the most memory that it held.
func (p process) finish() (peakMiB float64) {
	ended := make(chan error)
	go func() { ended <- p.Wait() }()
	for {
		select {
		case err := <-ended:
			check(err)
			return peakMiB
		case <-time.After(50 * time.Millisecond):
			peakMiB = max(peakMiB, p.peakMiB())
		}
	}
}

func (p process) cpuTime() time.Duration {
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid)))))
	const tick = 10 * time.Millisecond
	return time.Duration(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14]))) * tick
}
