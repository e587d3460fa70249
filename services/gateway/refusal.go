package gateway

import (
	"errors"
	"net/http"

	"github.com/muster/muster/pkg/wire"
)

// statusError is a refusal for which HTTP has a more exact status than its code's.
type statusError struct {
	refusal *wire.Error
	status  int
	// header, if it is not empty, is the name and the value of one that the status calls for.
	header [2]string
}

func (e statusError) Error() string { return e.refusal.Error() }
func (e statusError) Unwrap() error { return e.refusal }

func unauthorized(message string) error {
	return statusError{wire.Deniedf("%s", message), http.StatusUnauthorized, [2]string{"WWW-Authenticate", "Bearer"}}
}

func forbidden(format string, args ...any) error {
	return statusError{refusal: wire.Deniedf(format, args...), status: http.StatusForbidden}
}

// refuse writes an error as the mesh would. One that is no refusal leaves the outcome unknown.
func refuse(w http.ResponseWriter, err error) {
	status := asRefusal(err).Code.Status()
	if exact, ok := errors.AsType[statusError](err); ok {
		status = exact.status
		if name, value := exact.header[0], exact.header[1]; name != "" {
			w.Header().Set(name, value)
		}
	}
	reply(w, status, encodeRefusal(err))
}

func encodeRefusal(err error) []byte {
	body, _ := wire.Marshal(wire.Refusal{Error: asRefusal(err)}) // It holds only what was decoded from JSON, and text.
	return body
}

func asRefusal(err error) *wire.Error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal
	}
	return wire.Errorf(wire.CodeUnavailable, "%v", err)
}
