package protocol

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// schemaFile is a path within schemaDir.
type schemaFile string

const (
	schemaDir = "../../schemas"

	factSchema    schemaFile = "fact.json"
	refusalSchema schemaFile = "refusal.json"
	bucketSchema  schemaFile = "bucket.json"
)

func requestSchema(e wire.Endpoint) schemaFile { return schemaFile("request/" + e + ".json") }
func replySchema(e wire.Endpoint) schemaFile   { return schemaFile("reply/" + e + ".json") }

type schemaSet map[schemaFile]*jsonschema.Schema

var schemas = sync.OnceValues(func() (schemaSet, error) { return compileSchemas(schemaDir) })

func compileSchemas(dir string) (schemaSet, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiled := schemaSet{}
	return compiled, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".json") {
			compiled[schemaFile(name)], err = compiler.Compile(filepath.Join(dir, name))
		}
		return err
	})
}

func validate(file schemaFile, message []byte) error {
	all, err := schemas()
	if err != nil {
		return err
	}
	return all.validate(file, message)
}

func (all schemaSet) validate(file schemaFile, message []byte) error {
	if all[file] == nil {
		return fmt.Errorf("there is no schemas/%s", file)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(message))
	if err != nil {
		return err
	}
	return all[file].Validate(value)
}

// tap checks a fleet's traffic against the schemas. It takes requests and replies
// from the test's own calls: a subscriber to them all would hide a missing
// service, since NATS would then never answer "no responders".
type tap struct {
	f *fleet
	// complain fails the test, except where the test is of the tap.
	complain func(error)
	// seen holds the last valid message of each kind.
	seen map[schemaFile][]byte
	// sentByTest holds refused bodies, so that a test's bad sweep is not taken for the sweeper's.
	sentByTest     map[string]bool
	events, sweeps *nats.Subscription
}

func newTap(f *fleet) *tap {
	t := f.T
	p := &tap{
		f: f, complain: func(err error) { t.Error(err) }, seen: map[schemaFile][]byte{}, sentByTest: map[string]bool{},
	}
	p.events = rig.Must(f.Conn.SubscribeSync("muster.default.event.>"))(t)
	p.sweeps = rig.Must(f.Conn.SubscribeSync(wire.Sweep.Subject(wire.DefaultFleet, "")))(t)
	t.Cleanup(func() {
		if !t.Failed() {
			p.inspectTheRest()
		}
	})
	return p
}

func (p *tap) inspect(file schemaFile, message []byte) {
	if err := validate(file, message); err != nil {
		p.complain(fmt.Errorf("%.1000s breaks %s: %w", message, file, err))
		return
	}
	if err := validateAsReleased(file, message); err != nil {
		p.complain(fmt.Errorf("%.1000s breaks the released %s: %w", message, file, err))
	}
	p.seen[file] = message
}

func (p *tap) accepted(endpoint wire.Endpoint, request, reply []byte) {
	if len(request) == 0 {
		request = []byte("{}")
	}
	p.inspect(requestSchema(endpoint), request)
	p.inspect(replySchema(endpoint), reply)
}

func (p *tap) refused(request, refusal []byte) {
	p.sentByTest[string(request)] = true
	p.inspect(refusalSchema, refusal)
}

// inspectTheRest checks what the mesh published and stored by itself.
func (p *tap) inspectTheRest() {
	for _, event := range p.received(p.events) {
		p.inspect(factSchema, event.Data)
	}
	for _, sweep := range p.received(p.sweeps) {
		if !p.sentByTest[string(sweep.Data)] {
			p.inspect(requestSchema(wire.Sweep), sweep.Data)
		}
	}
	lines := p.f.ledgerLines()
	if len(lines) == 0 {
		p.complain(errors.New("the ledger is empty"))
	}
	for _, line := range lines {
		p.inspect(factSchema, line)
	}
	for _, value := range p.f.bucketValues() {
		p.inspect(bucketSchema, value)
	}
}

// received takes what has reached a subscription so far.
func (p *tap) received(sub *nats.Subscription) []*nats.Msg {
	t := p.f.T
	rig.Check(t, p.f.Conn.FlushTimeout(rig.Patience))
	count, _, err := sub.Pending()
	rig.Check(t, err)
	messages := make([]*nats.Msg, count)
	for i := range messages {
		messages[i] = rig.Next(t, sub)
	}
	return messages
}

// within bounds a call to JetStream. Unlike the test's context, it also works during cleanup.
func (f *fleet) within() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), rig.Patience)
}

func (f *fleet) ledger() jetstream.Stream {
	f.T.Helper()
	ctx, cancel := f.within()
	defer cancel()
	return rig.Must(f.js.Stream(ctx, "MUSTER_default_LEDGER"))(f.T)
}

// frames returns the bodies of the ledger's messages.
func (f *fleet) frames() [][]byte {
	f.T.Helper()
	ctx, cancel := f.within()
	defer cancel()
	stream := f.ledger()
	var frames [][]byte
	for state, seq := stream.CachedInfo().State, uint64(0); seq < state.Msgs; seq++ {
		frames = append(frames, rig.Must(stream.GetMsg(ctx, state.FirstSeq+seq))(f.T).Data)
	}
	return frames
}

func (f *fleet) ledgerLines() [][]byte {
	f.T.Helper()
	var lines [][]byte
	for _, frame := range f.frames() {
		for line := range bytes.Lines(frame) {
			lines = append(lines, line)
		}
	}
	return lines
}

// bucketValues returns what the sessions bucket holds, or nil while there is no bucket.
func (f *fleet) bucketValues() map[wire.SessionID][]byte {
	f.T.Helper()
	ctx, cancel := f.within()
	defer cancel()
	bucket, err := f.js.KeyValue(ctx, bucketName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil
	}
	rig.Check(f.T, err)
	watcher, err := bucket.WatchAll(ctx)
	if errors.Is(err, nats.ErrStreamNotFound) {
		return nil
	}
	rig.Check(f.T, err)
	defer func() { _ = watcher.Stop() }() // It fails only if the bucket has just gone.
	values := map[wire.SessionID][]byte{}
	for entry := <-watcher.Updates(); entry != nil; entry = <-watcher.Updates() {
		if id := wire.SessionID(entry.Key()); entry.Operation() == jetstream.KeyValuePut {
			values[id] = entry.Value()
		} else {
			delete(values, id)
		}
	}
	return values
}
