//go:build linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	binary     = flag.String("muster", "muster", "the muster `binary` to measure")
	release    = flag.String("release", "", "a second muster `binary`, measured in turns with the first")
	only       = flag.String("run", "", "measure only the workloads whose names match this `pattern`")
	systems    = flag.String("systems", "muster,etcd,river,nats", "which systems to measure; -release adds its own")
	rounds     = flag.Int("rounds", 5, "how often to measure each workload but restart and million")
	length     = flag.Duration("time", 3*time.Second, "how long each rate is measured for")
	members    = flag.Int("members", 1, "servers in each system: 1 or 3, which leaves out River and bare NATS")
	scale      = flag.Float64("scale", 1, "multiplies every number of sessions, items, facts, clients and watchers")
	profile    = flag.String("pprof", "", "`HOST:PORT` for the console and profiles of muster up (default: a free one)")
	cpuProfile = flag.String("cpuprofile", "", "write a profile of the clients to this `file`")
	keep       = flag.Bool("keep", false, "leave each system's data in the temporary directory")
)

func main() {
	flag.Parse()
	err := serveIfChild()
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (failed error) {
	chosen, err := chooseWorkloads(*only)
	if err != nil {
		return err
	}
	wanted, err := chooseSystems(*systems)
	if err != nil {
		return err
	}
	if *cpuProfile != "" {
		file, err := os.Create(*cpuProfile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	t := table{out: os.Stdout, withRelease: *release != ""}
	t.printHead()
	for _, w := range chosen {
		measured, err := compare(ctx, w, wanted)
		t.printRows(w, measured)
		failed = errors.Join(failed, err)
	}
	return errors.Join(failed, ctx.Err())
}

func chooseWorkloads(pattern string) ([]workload, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	var chosen []workload
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
		if matcher.MatchString(w.name) {
			chosen = append(chosen, w)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-run %q matches none of: %s", pattern, strings.Join(names, ", "))
	}
	return chosen, nil
}

func chooseSystems(list string) ([]systemName, error) {
	var wanted []systemName
	if *release != "" {
		wanted = append(wanted, releaseName)
	}
	for word := range strings.SplitSeq(list, ",") {
		name := systemName(word)
		if !slices.Contains([]systemName{musterName, etcdName, riverName, natsName}, name) {
			return nil, fmt.Errorf("there is no system %q; choose from muster, etcd, river and nats", word)
		}
		// These two have one server, which would be no fair match for a cluster.
		if *members == 1 || (name != riverName && name != natsName) {
			wanted = append(wanted, name)
		}
	}
	return wanted, nil
}
