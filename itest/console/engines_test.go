//go:build unix

package console

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// engine is all that differs from one browser to another. Each is started so that it can look up no
// name but localhost and those beneath it, and so reaches nothing but the test's servers.
type engine struct {
	// programs are the names that it goes by, with the usual one first.
	programs []string
	// prepare returns the arguments that make it speak BiDi on a port, and what to ask of its session.
	prepare   func(t testing.TB, home, port string) (args []string, capabilities params)
	setScheme func(c *bidi, window, scheme string) error
	// oneFocus is set if only the window in front has the focus, without which Enter presses no button.
	oneFocus bool
}

var engines = map[string]engine{
	"chromium": {programs: []string{"chromedriver"}, prepare: prepareChromium, setScheme: setChromiumScheme},
	"firefox": {
		programs: []string{"firefox-esr", "firefox"}, prepare: prepareFirefox, setScheme: setFirefoxScheme,
		oneFocus: true,
	},
}

func prepareChromium(_ testing.TB, home, port string) ([]string, params) {
	flags := []string{
		"--headless", "--disable-gpu", "--hide-scrollbars", "--disable-dev-shm-usage",
		"--user-data-dir=" + filepath.Join(home, "profile"),
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--disable-breakpad", "--disable-extensions", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // Chromium refuses to start as root otherwise.
	}
	return []string{"--port=" + port}, params{"goog:chromeOptions": params{"args": flags}}
}

func setChromiumScheme(c *bidi, window, scheme string) error {
	return c.call("emulation.setMediaFeaturesOverride",
		params{"contexts": []string{window}, "features": params{"prefers-color-scheme": scheme}}, nil)
}

// firefoxPreferences add to those by which Firefox, when it is driven, turns off its updates, telemetry and probes.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.unified", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.startup.page", 0);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

func prepareFirefox(t testing.TB, home, port string) ([]string, params) {
	profile := filepath.Join(home, "profile")
	rig.WriteFile(t, filepath.Join(profile, "user.js"), firefoxPreferences)
	return []string{
		"--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", port,
		"--remote-allow-system-access", // For setFirefoxScheme.
	}, params{}
}

// setFirefoxScheme does what Firefox's developer tools do, since it lacks BiDi's command.
func setFirefoxScheme(c *bidi, window, scheme string) error {
	var own struct {
		Contexts []bidiWindow `json:"contexts"`
	}
	if err := c.call("browsingContext.getTree", params{"moz:scope": "chrome", "maxDepth": 0}, &own); err != nil {
		return err
	}
	// The first window is the one that Firefox started with, which no test closes.
	_, err := c.evaluate(own.Contexts[0].ID, fmt.Sprintf(`
		ChromeUtils.importESModule('chrome://remote/content/shared/NavigableManager.sys.mjs')
			.NavigableManager.getBrowsingContextById(%q).prefersColorSchemeOverride = %q`, window, scheme))
	return err
}
