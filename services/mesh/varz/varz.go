// Package varz reads a NATS server's monitoring port, which shows what the
// protocol keeps for the system account. It serves the mesh alone, and its API may change.
package varz

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Server is what one server says of itself.
type Server struct {
	Name      string    `json:"server_name"`
	Version   string    `json:"version"`
	Now       time.Time `json:"now"`
	JetStream struct {
		Config struct {
			SyncAlways bool  `json:"sync_always"`
			MaxStore   int64 `json:"max_storage"`
		} `json:"config"`
		Stats struct {
			Store int64 `json:"storage"`
		} `json:"stats"`
	} `json:"jetstream"`
}

// Read asks the monitoring port at a URL.
func Read(ctx context.Context, monitor string) (Server, error) {
	var server Server
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(monitor, "/")+"/varz", nil)
	if err != nil || request.URL.Host == "" { // The parser's own error would repeat any password.
		return server, wire.Errorf(wire.CodeInvalid, "a monitoring port must be a URL such as http://host:8222")
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return server, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil || response.StatusCode != http.StatusOK || wire.Unmarshal(body, &server) != nil ||
		server.Version == "" {
		return server, fmt.Errorf("%s is not a NATS monitoring port", request.URL.Redacted())
	}
	return server, nil
}
