//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const mebibyte = 1 << 20

// usage is what a system's processes have used, summed over them. It leaves out their children.
type usage struct {
	cpu time.Duration
	// residentMiB is the memory held now, and peakMiB the most that was ever held.
	residentMiB, peakMiB float64
	// writtenMiB is what was sent to the disk, in whole pages, whether or not it is still kept.
	writtenMiB float64
}

func (p *processes) usage() (usage, error) {
	var total usage
	for _, cmd := range p.running {
		pid := cmd.Process.Pid
		cpu, cpuErr := processorTime(pid)
		residentKiB, residentErr := procNumber(pid, "status", "VmRSS")
		peakKiB, peakErr := procNumber(pid, "status", "VmHWM")
		written, writtenErr := procNumber(pid, "io", "write_bytes")
		if err := errors.Join(cpuErr, residentErr, peakErr, writtenErr); err != nil {
			return usage{}, err
		}
		total.cpu += cpu
		total.residentMiB += residentKiB / 1024
		total.peakMiB += peakKiB / 1024
		total.writtenMiB += written / mebibyte
	}
	return total, nil
}

// processorTime reads a process's own clock, which counts nanoseconds. The ticks
// in /proc/PID/stat are of 10 ms, too coarse for a process that is all but idle.
func processorTime(pid int) (time.Duration, error) {
	const scheduledTime = 2
	clock := int32(^pid<<3 | scheduledTime) // This is how clock_getcpuclockid(3) names it.
	var used unix.Timespec
	err := unix.ClockGettime(clock, &used)
	return time.Duration(used.Nano()), err
}

// procNumber reads the number on a "key: number" line of one of a process's files.
func procNumber(pid int, file, key string) (float64, error) {
	path := fmt.Sprintf("/proc/%d/%s", pid, file)
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == key+":" {
			return strconv.ParseFloat(fields[1], 64)
		}
	}
	return 0, fmt.Errorf("%s has no %s, so the process has died; set BENCH_LOG=1 to see why", path, key)
}

// storedMiB returns the size of the system's files.
func (p *processes) storedMiB() (float64, error) {
	var size int64
	err := filepath.Walk(p.dir, func(_ string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) { // The system deleted it meanwhile.
			return nil
		}
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return float64(size) / mebibyte, err
}

// footprint returns the memory and the disk that a system has used since it started.
func footprint(p *processes) ([]figure, error) {
	used, usageErr := p.usage()
	stored, storedErr := p.storedMiB()
	return []figure{
		{"peak MiB", used.peakMiB}, {"MiB written", used.writtenMiB}, {"MiB on disk at the end", stored},
	}, errors.Join(usageErr, storedErr)
}
