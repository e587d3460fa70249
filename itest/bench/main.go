//go:build linux

// Bench measures Muster and etcd side by side: in one run, in turns, each as its
// own processes on loopback, both syncing every write. Run it with `task bench`.
// It reads memory and processor time from /proc, so it needs Linux.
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
	"time"

	"github.com/muster/muster/pkg/muster/load"
)

var (
	binary     = flag.String("muster", "muster", "the muster `binary` to measure")
	only       = flag.String("run", "", "measure only the workloads whose names match this `pattern`")
	systems    = flag.String("systems", "muster,etcd", "which systems to measure")
	rounds     = flag.Int("rounds", 3, "how often to measure each of the quick workloads")
	length     = flag.Duration("time", 3*time.Second, "how long each rate is measured for")
	members    = flag.Int("members", 1, "servers in each system: 1 or 3")
	scale      = flag.Float64("scale", 1, "multiplies every number of sessions, facts, clients and watchers")
	profile    = flag.String("pprof", "off", "`HOST:PORT` at which muster up serves profiles")
	cpuProfile = flag.String("cpuprofile", "", "write a profile of the clients to this `file`")
	keep       = flag.Bool("keep", false, "leave each system's data in the temporary directory")
)

// figure is one thing that a workload measured.
type figure struct {
	name  string
	value float64
}

type workload struct {
	name string
	// long ones are measured once.
	long bool
	run  func(context.Context, system) ([]figure, error)
}

// errNoSuchThing is how a workload says that a system has nothing to measure.
var errNoSuchThing = errors.New("it has no such thing")

func main() {
	flag.Parse()
	err := serveIfChild()
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		err = run(ctx)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (failed error) {
	pattern, err := regexp.Compile(*only)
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
	names := strings.Split(*systems, ",")
	fmt.Printf("| Workload | Figure | %s | Ratio |\n|---|---|---|%s\n", strings.Join(names, " | "),
		strings.Repeat("---|", len(names)))
	for _, w := range workloads {
		if pattern.MatchString(w.name) && ctx.Err() == nil {
			failed = errors.Join(failed, compare(ctx, w, names))
		}
	}
	return failed
}

// compare prints a row for each figure: every system's median and range, and the same of their ratio.
func compare(ctx context.Context, w workload, names []string) (failed error) {
	var order []string
	values := map[string]map[string][]float64{}
	for round := 0; round < *rounds && (round == 0 || !w.long); round++ {
		for _, name := range names {
			figures, err := measure(ctx, w, name)
			if err != nil && !errors.Is(err, errNoSuchThing) {
				failed = errors.Join(failed, fmt.Errorf("%s on %s: %w", w.name, name, err))
			}
			for _, f := range figures {
				if values[f.name] == nil {
					order, values[f.name] = append(order, f.name), map[string][]float64{}
				}
				values[f.name][name] = append(values[f.name][name], f.value)
			}
		}
	}
	for _, figure := range order {
		fmt.Printf("| %s | %s |", w.name, figure)
		for _, name := range names {
			fmt.Printf(" %s |", summary(values[figure][name]))
		}
		fmt.Printf(" %s |\n",
			summary(ratios(values[figure][names[0]], values[figure][names[len(names)-1]], len(names) > 1)))
	}
	return failed
}

func measure(ctx context.Context, w workload, name string) ([]figure, error) {
	start, ok := map[string]func(context.Context, *processes) (system, error){
		"muster": startMuster, "etcd": startEtcd,
	}[name]
	if !ok {
		return nil, fmt.Errorf("there is no system %q", name)
	}
	dir, err := os.MkdirTemp("", "muster-bench")
	if err != nil {
		return nil, err
	}
	if !*keep {
		defer os.RemoveAll(dir) //nolint:errcheck // The system clears its temporary files.
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	running := &processes{dir: dir}
	defer running.kill()
	s, err := start(ctx, running)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return w.run(ctx, s)
}

// ratios compares round with round, since a shared machine's speed drifts.
func ratios(first, last []float64, rivals bool) (each []float64) {
	for i := 0; rivals && len(first) == len(last) && i < len(first); i++ {
		each = append(each, first[i]/last[i])
	}
	return each
}

func summary(values []float64) string {
	number := func(v float64) string {
		if v >= 100 {
			return fmt.Sprintf("%.0f", v)
		}
		return fmt.Sprintf("%.3g", v)
	}
	values = slices.Clone(values)
	switch len(values) {
	case 0:
		return "-"
	case 1:
		return number(values[0])
	}
	return fmt.Sprintf("%s (%s to %s)", number(load.Quantile(values, 0.5)), number(load.Quantile(values, 0)),
		number(load.Quantile(values, 1)))
}
