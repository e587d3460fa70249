//go:build unix

package console

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/muster/muster/itest/rig"
)

// tab is a headless Chromium. A script's error or a breach of the page's policy fails the test.
type tab struct {
	t   testing.TB
	ctx context.Context
}

func findChromium(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if rig.InCI() {
		t.Fatal("this needs chromium on PATH, and must not be skipped in CI")
	}
	t.Skip("this needs chromium on PATH")
	return ""
}

func browse(t testing.TB, url string) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(rig.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", true))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, leave := chromedp.NewContext(ctx)
	var mu sync.Mutex
	var faults []string
	t.Cleanup(func() {
		leave()
		stop()
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 {
			t.Errorf("the page reported:\n%s", strings.Join(faults[:min(len(faults), 3)], "\n"))
		}
	})
	rig.Check(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source == "security" {
				faults = append(faults, e.Entry.Text)
			}
		}
	}))
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	rig.Check(b.t, chromedp.Do(ctx, steps...))
}

func (b *tab) run(script string) { b.t.Helper(); b.do(chromedp.Evaluate[chromedp.Void](script)) }

func (b *tab) goTo(page string) { b.t.Helper(); b.run(fmt.Sprintf("location.hash = %q", page)) }

// press sends each key's text with its going down, as a keyboard does. Sent
// apart, the text of a shortcut would be typed into the field that the shortcut opened.
func (b *tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text, down.UnmodifiedText = events[1].Text, events[1].UnmodifiedText
		rig.Must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *down))(b.t)
		rig.Must(chromedp.Call(b.ctx, input.DispatchKeyEvent, *up))(b.t)
	}
}

// picture saves a screenshot, if MUSTER_SCREENSHOTS names a directory for it.
func (b *tab) picture(name string) {
	if dir := os.Getenv("MUSTER_SCREENSHOTS"); dir != "" {
		rig.Check(b.t, os.WriteFile(filepath.Join(dir, name+".png"),
			rig.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))(b.t), 0o600))
	}
}

// until waits for a script's expression to be true.
func (b *tab) until(condition string) {
	b.t.Helper()
	rig.Eventually(b.t, condition, func() error {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		if err != nil || holds {
			return err
		}
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText.slice(0, 3000)"))
		return fmt.Errorf("the page says:\n%s", text)
	})
}

func (b *tab) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

func (b *tab) lacks(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("!document.body.innerText.includes(%q)", text))
}

// activate presses Enter on the link or button with that text, in the dialog if one is open.
func (b *tab) activate(text string) {
	b.t.Helper()
	b.until(
		fmt.Sprintf(
			`(e => (e?.focus(), e && e === document.activeElement))([...(document.querySelector('dialog[open]') ?? `+
				`document).querySelectorAll('a[href], button')].find(e => e.textContent === %q))`, text))
	b.press("\r")
}

// confirm types a note into the dialog, submits it, and waits for it to close.
func (b *tab) confirm(note string) {
	b.t.Helper()
	b.until("document.activeElement.name === 'note'")
	b.press(note + "\r")
	b.until("!document.querySelector('dialog').open")
}
