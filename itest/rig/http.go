package rig

import (
	"fmt"
	"io"
	"net/http"
	"testing"
)

// Response is an answer over HTTP, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends a request, and waits for its answer for as long as [Patience].
func Do(request *http.Request) (Response, error) {
	response, err := (&http.Client{Timeout: Patience}).Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	body, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(body)}, err
}

// Get is [Do] for a plain GET.
func Get(url string) (Response, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return Response{}, err
	}
	return Do(request)
}

// AwaitHTTP waits until a GET is answered with that status.
func AwaitHTTP(t testing.TB, url string, status int) {
	t.Helper()
	Eventually(t, fmt.Sprint(url, " gives ", status), func() error {
		response, err := Get(url)
		if err == nil && response.Status != status {
			err = fmt.Errorf("%d: %s", response.Status, response.Body)
		}
		return err
	})
}
