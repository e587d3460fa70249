//go:build unix

package deploy

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
)

const root = "../.."

func TestMain(m *testing.M) {
	// These tests wait rather than compute. A -parallel on the command line still wins.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	rig.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	t.Cleanup(cancel)
	return ctx
}

// read returns a file of the repository.
func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	check(t, err)
	return string(data)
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

type result struct {
	out, notices string
	code         int
}

func run(t *testing.T, args ...string) result {
	t.Helper()
	var out, notices bytes.Buffer
	cmd := exec.CommandContext(patient(t), binary.Path(), args...)
	cmd.Stdout, cmd.Stderr = &out, &notices
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{out.String(), notices.String(), cmd.ProcessState.ExitCode()}
}

func succeed(t *testing.T, args ...string) string {
	t.Helper()
	r := run(t, args...)
	if r.code != 0 {
		t.Fatalf("muster %q exited with %d:\n%s%s", args, r.code, r.out, r.notices)
	}
	return r.out
}

func get(url string) (code int, body string, err error) {
	response, err := (&http.Client{Timeout: rig.Patience}).Get(url)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func awaitCode(t *testing.T, url string, want int) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint(url, " gives ", want), func() error {
		code, body, err := get(url)
		if err == nil && code != want {
			err = fmt.Errorf("%d: %s", code, body)
		}
		return err
	})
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
			if found[bare.Replace(line[:cut])], err = strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64); err != nil {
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
