package chain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	batchBytes = 4 << 20
	// A cluster gives each read to any replica, and a frozen one stays among them
	// for minutes. So a read is sent up to clusterTries times within its patience.
	clusterTries = 5
)

// Read returns at most count messages from seq on, or none if the replica that
// answers has none. It passes over holes, so the caller must check each Seq.
func (s Stream) Read(ctx context.Context, seq uint64, count int) ([]Message, error) {
	// Room for every try's whole answer. A synchronous subscription would allocate half a megabyte.
	inbox, replies := s.Conn.NewInbox(), make(chan *nats.Msg, (count+1)*clusterTries)
	subscription, err := s.Conn.ChanSubscribe(inbox+".*", replies)
	if err != nil {
		return nil, err
	}
	defer subscription.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	// Without next_by_subj, an older server finds nothing if seq itself is gone.
	request := fmt.Appendf(nil, `{"seq":%d,"next_by_subj":">","batch":%d,"max_bytes":%d}`, seq, count, batchBytes)
	reply, err := s.firstReply(ctx, replies, inbox, request)
	var found []Message
	for first := reply; err == nil; reply, err = next(ctx, replies, patience) {
		if reply.Subject != first.Subject {
			continue // It answers another try.
		}
		if msg := Stored(reply); msg.Seq != 0 {
			found = append(found, msg)
			if len(found) < count {
				continue
			}
		} else if status := reply.Header.Get("Status"); status != "204" && status != "404" {
			return nil, fmt.Errorf("read %s: %s %s", s.Name, status, reply.Header.Get("Description"))
		}
		return found, nil
	}
	return nil, fmt.Errorf("read %s: %w", s.Name, err)
}

// firstReply sends a direct get until any of its tries is answered.
func (s Stream) firstReply(
	ctx context.Context, replies <-chan *nats.Msg, inbox string, request []byte,
) (*nats.Msg, error) {
	tries := 1
	if s.Conn.ConnectedClusterName() != "" {
		tries = clusterTries
	}
	for try := 1; ; try++ {
		if err := s.Conn.PublishRequest("$JS.API.DIRECT.GET."+s.Name, fmt.Sprint(inbox, ".", try),
			request); err != nil {
			return nil, err
		}
		reply, err := next(ctx, replies, patience/time.Duration(tries))
		if try == tries || ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return reply, err
		}
	}
}

func next(ctx context.Context, replies <-chan *nats.Msg, timeout time.Duration) (*nats.Msg, error) {
	select {
	case reply := <-replies:
		if reply.Header.Get("Status") == "503" {
			return nil, nats.ErrNoResponders
		}
		return reply, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(timeout):
		return nil, context.DeadlineExceeded
	}
}
