package chain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
)

// ErrNoLeader means that a stream was described by a server that cannot speak for the majority of its replicas.
var ErrNoLeader = errors.New("the server that answered is not a leader with a quorum")

// InTouch reports whether a stream's leader hears from a replica, as it should every second.
// JetStream's own flags do not say: a busy replica is often not current, and one that
// was killed is called offline only much later.
func InTouch(peer *jetstream.PeerInfo) bool {
	return !peer.Offline && (peer.Current || peer.Active > 0) && peer.Active < 5*time.Second
}

// LeaderInfo is [Stream.Info] on the word of a leader that is in touch with a majority.
// Any other server may be far behind, so its answer proves no loss.
func (s Stream) LeaderInfo(ctx context.Context) (*jetstream.StreamInfo, error) {
	info, err := s.Info(ctx)
	if err != nil || info.Cluster == nil {
		return info, err
	}
	inTouch := 1
	for _, peer := range info.Cluster.Replicas {
		if InTouch(peer) {
			inTouch++
		}
	}
	if info.Cluster.Leader == "" || inTouch <= info.Config.Replicas/2 {
		return nil, fmt.Errorf("stream %s: %w", s.Name, ErrNoLeader)
	}
	return info, nil
}

// Fetch is [Stream.Read] for a message that was stored. If the replica that answers lacks
// it, the leader is asked, so a result that does not start at seq is no mere lag.
func (s Stream) Fetch(ctx context.Context, seq uint64, count int) ([]Message, error) {
	found, err := s.Read(ctx, seq, count)
	if err != nil || len(found) > 0 && found[0].Seq == seq {
		return found, err
	}
	msg, err := s.fromLeader(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return found, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s from its leader: %w", s.Name, err)
	}
	return []Message{msg}, nil
}

// fromLeader speaks the API itself, since the client library reads a stream directly whenever that is allowed.
func (s Stream) fromLeader(ctx context.Context, seq uint64) (Message, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := s.Conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+s.Name, fmt.Appendf(nil, `{"seq":%d}`, seq))
	if err != nil {
		return Message{}, err
	}
	var got struct {
		Message struct {
			Header []byte `json:"hdrs"`
			Data   []byte `json:"data"`
		} `json:"message"`
		Error *jetstream.APIError `json:"error"`
	}
	if err := wire.Unmarshal(reply.Data, &got); err != nil {
		return Message{}, err
	}
	if got.Error != nil {
		return Message{}, got.Error
	}
	msg := Message{Seq: seq, Data: got.Message.Data}
	if len(got.Message.Header) > 0 {
		msg.Header, err = nats.DecodeHeadersMsg(got.Message.Header)
	}
	return msg, err
}
