//go:build unix

package console

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// forgiving is a test that notes its errors and does not fail of them.
type forgiving struct {
	testing.TB
	errors *rig.Buffer
}

func (f forgiving) Errorf(format string, args ...any) { fmt.Fprintf(f.errors, format, args...) }

func TestAScriptsErrorOrABreachOfThePolicyFailsATest(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	var noted rig.Buffer
	t.Cleanup(func() { rig.Says(t, noted.String(), "TypeError", "Unhandled", "Breach of style-src") })
	b := browse(forgiving{t, &noted}, startFleet(t, "").server.URL)
	b.sees("No agent is running")
	b.run(`import('./web/dom.js').then(({patch}) => {
		setTimeout(patch, 0, null, null);
		Promise.resolve(null).then(patch);
		document.body.setAttribute('style', 'color: red');
	})`)
	rig.Until(t, "the page reports all three", func() bool { return len(browser.reported(b.window)) == 3 })
}
