//go:build unix

package deploy

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

const root = "../.."

func TestMain(m *testing.M) { rig.Main(m) }

// read returns a file of the repository.
func read(t *testing.T, path string) string {
	t.Helper()
	return rig.ReadFile(t, filepath.Join(root, path))
}

// matches returns the first group of every match, of which there must be one.
func matches(t *testing.T, pattern, text string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	return found
}

func get(url string) (code int, body string, err error) {
	response, err := rig.Get(url)
	return response.Status, response.Body, err
}

// samples has each series of a scrape by its name and labels, without the fleet's label or any quotes.
type samples map[string]float64

var bare = strings.NewReplacer(`{fleet="default"}`, "", `fleet="default",`, "", `"`, "")

func scrape(addr string) (samples, error) {
	code, body, err := get("http://" + addr + "/metrics")
	if err != nil || code != http.StatusOK {
		return nil, fmt.Errorf("scrape: %d %s: %w", code, body, err)
	}
	found := samples{}
	for line := range strings.Lines(body) {
		if cut := strings.LastIndex(line, " "); line[0] != '#' {
			found[bare.Replace(line[:cut])], err = strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
			if err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// awaitMetrics returns the first scrape that has all that is wanted.
func awaitMetrics(t *testing.T, addr string, want samples) (got samples) {
	t.Helper()
	rig.Eventually(t, "the metrics are as expected", func() (err error) {
		got, err = scrape(addr)
		for series, value := range want {
			if have, ok := got[series]; err == nil && (!ok || have != value) {
				err = fmt.Errorf("%s is %v (present: %v), want %v", series, have, ok, value)
			}
		}
		return err
	})
	return got
}
