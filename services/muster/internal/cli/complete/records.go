package complete

import (
	"context"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

var (
	records = recordsNear(func(s search, record wire.Record) {
		s.add(string(record.Resource), "written by "+string(record.Agent))
	})
	// recordPaths offers one more part of a path than has been typed.
	recordPaths = recordsNear(func(s search, record wire.Record) {
		if rest, fits := strings.CutPrefix(string(record.Resource), s.prefix); fits {
			part, _, _ := strings.Cut(rest, "/")
			s.add(s.prefix+part, "")
		}
	})
)

// recordsNear reads only beneath the whole parts that have been typed, since each record comes with its value.
func recordsNear(add func(search, wire.Record)) source {
	return func(ctx context.Context, s search) {
		above := wire.Resource(s.prefix[:max(0, strings.LastIndex(s.prefix, "/"))])
		s.pages(func(page wire.Page) wire.Page {
			request := wire.RecordsRequest{Prefix: above, Page: page, Limit: new(wire.MaxListLimit)}
			reply, _ := s.client.Records(ctx, request)
			for _, record := range reply.Records {
				add(s, record)
			}
			return reply.NextPage
		})
	}
}
