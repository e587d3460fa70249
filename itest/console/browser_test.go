//go:build unix

package console

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// tab is a window of the browser, with storage of its own.
// A script's error or a breach of the page's policy fails the test.
type tab struct {
	t      testing.TB
	window string
}

type bidiWindow struct {
	ID  string `json:"context"`
	URL string `json:"url"`
}

// reportFaults runs before each page's own scripts.
const reportFaults = `report => {
	addEventListener('error', e => report(e.message + ' at ' + e.filename + ':' + e.lineno));
	addEventListener('unhandledrejection', e => report('Unhandled: ' + e.reason + '\n' + e.reason?.stack));
	addEventListener('securitypolicyviolation', e => report('Breach of ' + e.effectiveDirective + ': ' + e.blockedURI));
}`

func browse(t testing.TB, url string) *tab {
	t.Helper()
	needBrowser(t)
	var user struct {
		ID string `json:"userContext"`
	}
	rig.Check(t, browser.call("browser.createUserContext", params{}, &user))
	t.Cleanup(func() {
		defer holdFocus()()
		if err := browser.call("browser.removeUserContext", params{"userContext": user.ID}, nil); err != nil {
			t.Error(err)
		}
	})
	b := openWindow(t, user.ID)
	b.load(url)
	return b
}

// openWindow opens no tab in another's window, since one of them would be hidden, and a hidden page asks for nothing.
func openWindow(t testing.TB, user string) *tab {
	t.Helper()
	var window bidiWindow
	release := holdFocus()
	err := browser.call("browsingContext.create", params{"type": "window", "userContext": user}, &window)
	release()
	rig.Check(t, err)
	b := &tab{t, window.ID}
	rig.Check(t, browser.call("script.addPreloadScript", params{
		"functionDeclaration": reportFaults, "contexts": []string{b.window},
		"arguments": []params{{"type": "channel", "value": params{"channel": b.window}}},
	}, nil))
	t.Cleanup(b.failOnFaults)
	b.resize(1280, 800)
	return b
}

// holdFocus keeps other tests from moving the focus, as opening, closing or typing in a window does, until the release.
func holdFocus() (release func()) {
	if !browser.oneFocus {
		return func() {}
	}
	browser.focus.Lock()
	return browser.focus.Unlock
}

func (b *tab) failOnFaults() {
	// The page reports a fault in a task of its own, which may not have run yet.
	if _, err := browser.evaluate(b.window, "new Promise(done => setTimeout(done))"); err != nil {
		b.t.Errorf("the page does not answer: %v", err)
	}
	if faults := browser.reported(b.window); len(faults) > 0 {
		b.t.Errorf("the page reported:\n%s", strings.Join(faults[:min(len(faults), 3)], "\n"))
	}
}

// command sends one that is about this window.
func (b *tab) command(method string, with params, result any) {
	b.t.Helper()
	with["context"] = b.window
	rig.Check(b.t, browser.call(method, with, result))
}

func (b *tab) load(url string) {
	b.t.Helper()
	b.command("browsingContext.navigate", params{"url": url, "wait": "complete"}, nil)
}

func (b *tab) reload() {
	b.t.Helper()
	b.command("browsingContext.reload", params{"wait": "complete"}, nil)
}

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.command("browsingContext.setViewport", params{"viewport": params{"width": width, "height": height}}, nil)
	b.until(fmt.Sprintf("innerWidth === %d && innerHeight === %d", width, height))
}

// prefer sets the system's colour scheme, which is "light" or "dark".
func (b *tab) prefer(scheme string) {
	b.t.Helper()
	rig.Check(b.t, browser.setScheme(browser.bidi, b.window, scheme))
	b.until(fmt.Sprintf("matchMedia('(prefers-color-scheme: %s)').matches", scheme))
}

func (b *tab) run(script string) {
	b.t.Helper()
	rig.Must(browser.evaluate(b.window, script+"\n;undefined"))(b.t)
}

// valueOf returns the value of a script's expression, or what that promises.
func valueOf[T any](b *tab, expression string) T {
	b.t.Helper()
	script := "Promise.resolve(" + expression + ").then(JSON.stringify)"
	return rig.Decode[T](b.t, rig.Must(browser.evaluate(b.window, script))(b.t))
}

func (b *tab) goTo(page string) { b.t.Helper(); b.run(fmt.Sprintf("location.hash = %q", page)) }

// keyCodes are WebDriver's for Backspace, Tab, Enter and Escape. Its others, such as the arrows', pass as they are.
var keyCodes = strings.NewReplacer("\b", "\uE003", "\t", "\uE004", "\r", "\uE006", "\x1b", "\uE00C")

// press presses and releases each key in turn.
func (b *tab) press(keys string) {
	b.t.Helper()
	defer holdFocus()()
	if browser.oneFocus {
		b.command("browsingContext.activate", params{}, nil)
	}
	var strokes []params
	for _, key := range keyCodes.Replace(keys) {
		value := string(key)
		strokes = append(strokes, params{"type": "keyDown", "value": value}, params{"type": "keyUp", "value": value})
	}
	b.command("input.performActions",
		params{"actions": []params{{"type": "key", "id": "keyboard", "actions": strokes}}}, nil)
}

// picture saves a screenshot, if MUSTER_SCREENSHOTS names a directory for it.
func (b *tab) picture(name string) { b.t.Helper(); b.pictureOf("viewport", name) }

// pictureOf is picture of the "viewport" or of the whole "document".
func (b *tab) pictureOf(area, name string) {
	b.t.Helper()
	if dir := os.Getenv("MUSTER_SCREENSHOTS"); dir != "" {
		var shot struct {
			PNG []byte `json:"data"`
		}
		b.command("browsingContext.captureScreenshot", params{"origin": area}, &shot)
		rig.WriteFile(b.t, filepath.Join(dir, name+".png"), shot.PNG)
	}
}

// awaitInPage tries a condition for a second. It does so in the page, since each command costs a browser much more.
const awaitInPage = `(async holds => {
	for (const end = performance.now() + 1000; !holds(); await new Promise(wake => setTimeout(wake, 20))) {
		if (performance.now() > end) return 'says:\n' + document.body.innerText.slice(0, 3000).toWellFormed();
	}
})(() => (%s))`

// until waits for a script's expression to be true.
func (b *tab) until(condition string) {
	b.t.Helper()
	rig.Eventually(b.t, condition, func() error {
		text, err := browser.evaluate(b.window, fmt.Sprintf(awaitInPage, condition))
		if text != "" {
			return fmt.Errorf("the page %s", text)
		}
		return err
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

// leaveBy activates what leads to another site, and waits until that is shown. It asks the browser and not the page,
// since Firefox never answers a script that was running in a page as it went.
func (b *tab) leaveBy(text string) {
	b.t.Helper()
	from := b.address()
	b.activate(text)
	rig.Eventually(b.t, "the window leaves "+from, func() error {
		if b.address() == from {
			return errors.New("it is still there")
		}
		return nil
	})
}

func (b *tab) address() string {
	b.t.Helper()
	var tree struct {
		Windows []bidiWindow `json:"contexts"`
	}
	rig.Check(b.t, browser.call("browsingContext.getTree", params{"root": b.window, "maxDepth": 0}, &tree))
	return tree.Windows[0].URL
}

// confirm types a note into the dialog, submits it, and waits for it to close.
func (b *tab) confirm(note string) {
	b.t.Helper()
	b.until("document.activeElement.name === 'note'")
	b.press(note + "\r")
	b.until("!document.querySelector('dialog').open")
}
