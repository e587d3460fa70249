package wire

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	canonical = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	strictly  = json.RejectUnknownMembers(true)
)

// Marshal encodes a message. Nil lists become [], and invalid UTF-8 becomes U+FFFD.
func Marshal[T any](message T) ([]byte, error) {
	return json.Marshal(message, canonical)
}

// Unmarshal decodes a reply or a fact, ignoring fields that it does not know.
func Unmarshal[T any](data []byte, message *T) error {
	return json.Unmarshal(data, message)
}

// Request is a message that can be sent to an [Endpoint].
type Request interface {
	// Check refuses a request that no fleet would accept, and puts its ids and
	// paths into their one spelling.
	Check() error
}

// ParseRequest decodes and checks the body of a request. Its error is an [*Error]
// that names the cause.
func ParseRequest(body []byte, request Request) error {
	if err := checkSize("the request", len(body), MaxBodyBytes); err != nil {
		return err
	}
	body = bytes.TrimSpace(body)
	if len(body) > 0 {
		if body[0] != '{' {
			return Errorf(CodeInvalid, "the request must be a JSON object, not %s", quote(string(body)))
		}
		if err := json.Unmarshal(body, request, strictly); err != nil {
			return explain(err)
		}
	}
	return request.Check()
}

// explain restates a decoding error in the protocol's terms rather than Go's.
func explain(err error) *Error {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if errors.Is(wrong.Err, json.ErrUnknownName) {
			return Errorf(CodeInvalid, "unknown field %s", fieldAt(wrong.JSONPointer))
		}
		return Errorf(CodeInvalid, "field %s must be %s", fieldAt(wrong.JSONPointer), describe(wrong.GoType))
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(broken.Err, jsontext.ErrDuplicateName) {
			return Errorf(CodeInvalid, "field %s appears twice", fieldAt(broken.JSONPointer))
		}
		err = fmt.Errorf("at byte %d, %w", broken.ByteOffset, broken.Err)
	}
	return Errorf(CodeInvalid, "the request is not valid JSON: %v", err)
}

func fieldAt(pointer jsontext.Pointer) string {
	return quote(strings.ReplaceAll(strings.TrimPrefix(string(pointer), "/"), "/", "."))
}

func describe(t reflect.Type) string {
	switch {
	case t == nil:
		return "of another type"
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "an RFC 3339 time"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Uint64:
		return "a whole number that is not negative"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
