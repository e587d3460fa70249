//go:build linux

package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/muster/load"
)

// table prints results as Markdown. Every ratio is Muster's figure over the other's.
type table struct {
	out         io.Writer
	withRelease bool
}

func (t table) printHead() {
	head := []string{"Workload", "Figure", "Muster", "Peer", "Peer's figure", "Muster / peer"}
	if t.withRelease {
		head = append(head, "Release", "Muster / release")
	}
	t.printRow(head)
	fmt.Fprintf(t.out, "|%s\n", strings.Repeat("---|", len(head)))
}

// printRows prints a row for each figure and each peer that gave it, or else one with no peer.
func (t table) printRows(w workload, measured results) {
	for _, s := range measured {
		peers := slices.DeleteFunc(slices.Clone(w.peers), func(peer systemName) bool { return s.values[peer] == nil })
		if len(peers) == 0 {
			peers = []systemName{"-"}
		}
		for _, peer := range peers {
			row := []string{w.name, s.name, s.summary(musterName), peer.title(), s.summary(peer), s.ratio(peer)}
			if t.withRelease {
				row = append(row, s.summary(releaseName), s.ratio(releaseName))
			}
			t.printRow(row)
		}
	}
}

func (t table) printRow(cells []string) { fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | ")) }

func (s series) summary(name systemName) string {
	return summarize(slices.Collect(maps.Values(s.values[name])))
}

// ratio compares round with round, since a shared machine's speed drifts.
func (s series) ratio(other systemName) string {
	var ratios []float64
	for round, ours := range s.values[musterName] {
		if theirs := s.values[other][round]; theirs != 0 {
			ratios = append(ratios, ours/theirs)
		}
	}
	return summarize(ratios)
}

// summarize gives the median and the range.
func summarize(values []float64) string {
	quantile := func(share float64) string {
		value := load.Quantile(values, share)
		if value >= 100 {
			return fmt.Sprintf("%.0f", value)
		}
		return fmt.Sprintf("%.3g", value)
	}
	switch len(values) {
	case 0:
		return "-"
	case 1:
		return quantile(0)
	}
	return fmt.Sprintf("%s (%s to %s)", quantile(0.5), quantile(0), quantile(1))
}
