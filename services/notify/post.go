package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	// Timeout bounds one attempt.
	Timeout       = 15 * time.Second
	maxRetryAfter = time.Hour
)

// client keeps no connection, since notifications are rare, and reads no response beyond its headers.
var client = &http.Client{
	Timeout: Timeout,
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// post makes one attempt. Its error is fit for anyone to read: it quotes neither the URL nor the receiver.
func (w Webhook) post(ctx context.Context, parcel *ledger.Parcel, now time.Time) (retryAfter time.Duration, err error) {
	body, err := w.body(parcel)
	if err != nil {
		return 0, err
	}
	return w.postBody(ctx, parcel.ID, body, now)
}

// postEvent is post for one of PagerDuty's events.
func (w Webhook) postEvent(ctx context.Context, event pagerEvent, now time.Time) (retryAfter time.Duration, err error) {
	body, err := w.eventBody(event)
	if err != nil {
		return 0, err
	}
	return w.postBody(ctx, "msg_"+nuid.Next(), body, now)
}

func (w Webhook) postBody(ctx context.Context, id string, body []byte, now time.Time) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return 0, discreet(err)
	}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "muster")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	if len(w.Secrets) > 0 {
		request.Header.Set("Webhook-Signature", w.sign(id, timestamp, body))
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, discreet(err)
	}
	_ = response.Body.Close() // The status is all that counts.
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	switch response.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		return 0, errors.New(status + "; redirects are not followed, so give the final URL")
	}
	retryAfter := parseRetryAfter(response.Header.Get("Retry-After"), now)
	if retryAfter == 0 && slices.Contains(bodyRefused, response.StatusCode) {
		return 0, refusal(status)
	}
	return retryAfter, errors.New(status)
}

// bodyRefused has the statuses that may be about one body. Any other is about the receiver, the URL or the moment.
var bodyRefused = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// refusal is the status with which a receiver refused a body.
type refusal string

func (r refusal) Error() string { return string(r) }

func (w Webhook) body(parcel *ledger.Parcel) ([]byte, error) {
	switch w.Format {
	case FormatSlack:
		return wire.Marshal(forSlack(parcel.Notification))
	case FormatTeams:
		return teamsBody(parcel.Notification)
	case FormatPagerDuty:
		return w.eventBody(notificationEvent(parcel))
	default:
		return wire.Marshal(parcel.Notification)
	}
}

func (w Webhook) eventBody(event pagerEvent) ([]byte, error) {
	event.RoutingKey = w.RoutingKey
	return wire.Marshal(event)
}

// sign returns a Standard Webhooks signature for each secret.
func (w Webhook) sign(id, timestamp string, body []byte) string {
	var signatures []string
	for _, secret := range w.Secrets {
		mac := hmac.New(sha256.New, signingKey(secret))
		mac.Write(append([]byte(id+"."+timestamp+"."), body...))
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}

// parseRetryAfter reads seconds or a date, and gives 0 for anything else.
func parseRetryAfter(value string, now time.Time) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return min(max(at.Sub(now), 0), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // Too large a number gives the largest.
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}

// discreet says what went wrong in words of our own. Those of net/http name the URL or its host.
func discreet(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host name cannot be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its TLS certificate is expired, for another name, or from an unknown authority")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if os.IsTimeout(err) {
		return fmt.Errorf("no answer within %s", units.Duration(Timeout))
	}
	return errors.New("the connection ended without a valid HTTP response; check the URL's scheme and port")
}
