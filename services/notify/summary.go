package notify

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// A sample has the first sampleSize and the first of each other kind, but no more than maxSample, which a parcel holds.
const sampleSize, maxSample = 10, 17

// sampled returns a sample with one more, if that has a place. A new kind takes the place of the last repeat.
func sampled[T wire.Alarm | wire.HeldBack](sample []T, next T, kindOf func(T) wire.AlarmKind) []T {
	among := func(others []T, one T) bool {
		return slices.ContainsFunc(others, func(other T) bool { return kindOf(other) == kindOf(one) })
	}
	if len(sample) >= sampleSize && among(sample, next) {
		return sample
	}
	for i := len(sample) - 1; i > 0 && len(sample) >= maxSample; i-- {
		if among(sample[:i], sample[i]) {
			sample = slices.Concat(sample[:i], sample[i+1:])
		}
	}
	if len(sample) >= maxSample { // A newer mesh may have more kinds.
		return sample
	}
	return append(sample, next)
}

func summaryOf(alarm wire.Alarm) wire.AlarmSummary {
	return wire.AlarmSummary{Count: 1, Kinds: map[wire.AlarmKind]int{alarm.Kind: 1}, Sample: []wire.Alarm{alarm}}
}

// merge adds one summary to another, whose Kinds and lists must be its own. Counts stay exact, and the size bounded.
func merge(into *wire.AlarmSummary, from wire.AlarmSummary) {
	if into.Kinds == nil {
		into.Kinds = map[wire.AlarmKind]int{}
	}
	for _, alarm := range from.Sample {
		into.Sample = sampled(into.Sample, alarm, func(a wire.Alarm) wire.AlarmKind { return a.Kind })
	}
	for _, held := range from.HeldBack {
		into.HeldBack = sampled(into.HeldBack, held, func(h wire.HeldBack) wire.AlarmKind { return h.Kind })
	}
	for kind, n := range from.Kinds {
		into.Kinds[kind] += n
	}
	into.Count += from.Count
	into.Repeats += from.Repeats
	into.Muted += from.Muted
	into.SetAside += from.SetAside
	into.Incomplete = into.Incomplete || from.Incomplete
}

// shorten takes one step to make a summary smaller, and reports whether one was left. First each window names only
// one alarm, and then no alarm has a detail. It keeps every count, and does not write to the summary's old lists.
func shorten(summary *wire.AlarmSummary) (shorter bool) {
	summary.Sample, summary.HeldBack = slices.Clone(summary.Sample), slices.Clone(summary.HeldBack)
	for i, held := range summary.HeldBack {
		if len(held.Sample) > 1 {
			summary.HeldBack[i].Sample, shorter = held.Sample[:1], true
		}
	}
	if shorter {
		return true
	}
	for i, held := range summary.HeldBack {
		if len(held.Sample) == 1 && held.Sample[0].Detail != "" {
			named := held.Sample[0]
			named.Detail = ""
			summary.HeldBack[i].Sample, shorter = []wire.HeldAlarm{named}, true
		}
	}
	for i, alarm := range summary.Sample {
		if alarm.Detail != "" {
			summary.Sample[i].Detail, shorter = "", true
		}
	}
	return shorter
}

// split undoes merge as far as it can: each part names one alarm, or one window. What was only counted goes with the
// last that is named, since a receiver may expect a sample of each kind that is counted.
func split(whole wire.AlarmSummary) []wire.AlarmSummary {
	if len(whole.Sample)+len(whole.HeldBack) < 2 {
		return []wire.AlarmSummary{whole}
	}
	var parts []wire.AlarmSummary
	named := map[wire.AlarmKind]int{}
	for i, alarm := range whole.Sample {
		count := 1
		if !slices.ContainsFunc(whole.Sample[i+1:], func(later wire.Alarm) bool { return later.Kind == alarm.Kind }) {
			count = whole.Kinds[alarm.Kind] - named[alarm.Kind]
		}
		named[alarm.Kind]++
		parts = append(parts, wire.AlarmSummary{
			Fleet: whole.Fleet, Count: count, Kinds: map[wire.AlarmKind]int{alarm.Kind: count},
			Sample: []wire.Alarm{alarm},
		})
	}
	unnamed := whole.Repeats
	for _, held := range whole.HeldBack {
		unnamed -= held.Count
		parts = append(parts, wire.AlarmSummary{
			Fleet: whole.Fleet, Repeats: held.Count, HeldBack: []wire.HeldBack{held},
		})
	}
	last := &parts[len(parts)-1]
	last.Repeats += unnamed
	last.Muted, last.SetAside, last.Incomplete = whole.Muted, whole.SetAside, whole.Incomplete
	return parts
}

// typeOf names a summary for the most pressing thing in it.
func typeOf(summary wire.AlarmSummary) wire.NotificationType {
	switch {
	case summary.Count > 0 || summary.Incomplete:
		return wire.NotificationRaised
	case summary.Repeats > 0:
		return wire.NotificationHeldBack
	case summary.Muted > 0:
		return wire.NotificationMuted
	}
	return wire.NotificationSetAside
}
