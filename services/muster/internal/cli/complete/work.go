package complete

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

var (
	unfinished = wire.ItemsRequest{States: []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting}}
	finished   = wire.ItemsRequest{States: []wire.ItemState{wire.ItemFailed, wire.ItemCancelled, wire.ItemDone}}

	unfinishedItems = items(unfinished, anyItem)
	unpausedItems   = items(unfinished, func(item wire.Item) bool { return !item.Paused })
	pausedItems     = items(unfinished, func(item wire.Item) bool { return item.Paused })
	finishedItems   = items(finished, anyItem)
	finishedRoots   = items(finished, func(item wire.Item) bool { return item.Parent == "" })
	skippableItems  = itemsIn(wire.ItemFailed, wire.ItemCancelled, wire.ItemReady, wire.ItemWaiting)

	itemsAtAGate            = items(wire.ItemsRequest{WaitingFor: wire.ForGate}, anyItem)
	restoredItems           = items(wire.ItemsRequest{Restored: true}, anyItem)
	itemsWithUnknownEffects = items(wire.ItemsRequest{Unknown: true}, anyItem)
)

func anyItem(wire.Item) bool { return true }

func itemsIn(states ...wire.ItemState) source {
	return items(wire.ItemsRequest{States: states}, anyItem)
}

// items offers each item under one name: its key, if that is plain and fits what was typed, or else its short id.
func items(filter wire.ItemsRequest, keep func(wire.Item) bool) source {
	return func(ctx context.Context, s search) {
		s.pages(func(page wire.Page) wire.Page {
			request := filter
			request.Page, request.Limit = page, new(wire.MaxListLimit)
			reply, _ := s.client.Items(ctx, request)
			for _, item := range reply.Items {
				name := item.ID.Short()
				if s.seen[name] || s.seen[item.Key] || !keep(item) {
					continue
				}
				if plain(item.Key) && strings.HasPrefix(item.Key, s.prefix) {
					name = item.Key
				}
				s.add(name, item.Title)
			}
			return reply.NextPage
		})
	}
}

// unknownEffects offers the keys of the item that the first argument names.
func unknownEffects(ctx context.Context, s search) {
	detail, _ := s.client.Item(ctx, wire.ItemRef(s.args[0]))
	for _, effect := range detail.Effects {
		if effect.State == wire.EffectUnknown {
			s.add(effect.Key, effect.Intent)
		}
	}
}

func queues(ctx context.Context, s search) {
	s.pages(func(page wire.Page) wire.Page {
		reply, _ := s.client.Queues(ctx, wire.QueuesRequest{Page: page})
		for _, queue := range reply.Queues {
			s.add(string(queue.Name), "")
		}
		return reply.NextPage
	})
}

var schedules = schedulesPaused(false, true)

func schedulesPaused(wanted ...bool) source {
	return func(ctx context.Context, s search) {
		s.pages(func(page wire.Page) wire.Page {
			reply, _ := s.client.Schedules(ctx, wire.SchedulesRequest{Page: page})
			for _, schedule := range reply.Schedules {
				if slices.Contains(wanted, schedule.Paused) {
					s.add(string(schedule.Name), schedule.Title)
				}
			}
			return reply.NextPage
		})
	}
}

func monitoredTargets(ctx context.Context, s search) {
	s.pages(func(page wire.Page) wire.Page {
		reply, _ := s.client.Monitors(ctx, wire.MonitorsRequest{Page: page})
		for _, monitor := range reply.Monitors {
			s.add(monitor.Target, "")
		}
		return reply.NextPage
	})
}
