//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// figure is one thing that a workload measured.
type figure struct {
	name  string
	value float64
}

// series is one figure of every system that gave it, by round. A round that failed is absent.
type series struct {
	name   string
	values map[systemName]map[int]float64
}

// results are a workload's series, in the order that it gave them.
type results []series

func (r *results) add(name systemName, round int, f figure) {
	i := slices.IndexFunc(*r, func(s series) bool { return s.name == f.name })
	if i < 0 {
		i = len(*r)
		*r = append(*r, series{name: f.name, values: map[systemName]map[int]float64{}})
	}
	values := (*r)[i].values
	if values[name] == nil {
		values[name] = map[int]float64{}
	}
	values[name][round] = f.value
}

// compare measures a workload on each of its systems that is wanted, in turns, and goes on past a failure.
func compare(ctx context.Context, w workload, wanted []systemName) (measured results, failed error) {
	count := *rounds
	if w.once {
		count = 1
	}
	for round := range count {
		for _, name := range append([]systemName{musterName, releaseName}, w.peers...) {
			if !slices.Contains(wanted, name) || ctx.Err() != nil {
				continue
			}
			figures, err := measure(ctx, w, name)
			if err != nil {
				failed = errors.Join(failed, fmt.Errorf("%s on %s, round %d: %w", w.name, name, round+1, err))
				continue
			}
			for _, f := range figures {
				measured.add(name, round, f)
			}
		}
	}
	return measured, failed
}

// measure runs a workload once, on a system of its own.
func measure(ctx context.Context, w workload, name systemName) ([]figure, error) {
	dir, err := os.MkdirTemp("", "muster-bench")
	if err != nil {
		return nil, err
	}
	if !*keep {
		defer os.RemoveAll(dir) //nolint:errcheck // The system clears its temporary files.
	}
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	running := &processes{dir: dir}
	defer running.kill()
	s, err := start(ctx, name, running)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return w.run(ctx, s)
}
