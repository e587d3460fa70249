package link

import (
	"context"
	"io"
	"net"
	"os"
)

// WorkerVariable names the socket of the worker that sees what this process prints. The worker counts a connection
// as progress. It closes that once it has stored all that was printed before, or has found that it cannot.
const WorkerVariable = "MUSTER_WORKER_SOCKET"

// AskForFlush waits for that, if there is such a worker and this process can reach it.
func AskForFlush(ctx context.Context) {
	conn, err := dialWorker(ctx)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = io.Copy(io.Discard, conn)
}

// TellProgress is [AskForFlush] without the wait.
func TellProgress(ctx context.Context) {
	if conn, err := dialWorker(ctx); err == nil {
		_ = conn.Close()
	}
}

func dialWorker(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", os.Getenv(WorkerVariable))
}
