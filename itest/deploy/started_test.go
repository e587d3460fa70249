//go:build linux

package deploy

import (
	"testing"

	"github.com/muster/muster/itest/rig"
)

func TestEachDeploymentWorksAsTheManualSays(t *testing.T) {
	rig.Long(t, "it builds the image, and starts every deployment")
	t.Parallel()
	tools := makeTools(t)
	t.Run("one machine", func(t *testing.T) {
		t.Parallel()
		followOneMachine(newSite(t, tools))
	})
	t.Run("moving to a cluster", func(t *testing.T) {
		t.Parallel()
		followMoveToACluster(newSite(t, tools))
	})
	t.Run("planted faults", func(t *testing.T) {
		t.Parallel()
		checkPlantedFaults(t, tools)
	})
	for name, start := range map[string]func(*site, bool) cluster{
		"three machines": startThreeMachines, "kubernetes": startKubernetes, "compose": startCompose,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Run("plain", func(t *testing.T) {
				c := start(newSite(t, tools), false)
				c.awaitDoctor("warn +connection .* without TLS")
				c.checkHTTP()
				c.checkFirstAgent()
			})
			t.Run("tls", func(t *testing.T) {
				c := start(newSite(t, tools), true)
				c.awaitDoctor("ok +connection")
				c.checkFirstAgent()
				c.checkUntrustingClient()
				c.checkUpgradeThatAddsAnAgent()
				if c.reload != "" {
					c.checkReloadThatRevokesHer()
				}
			})
		})
	}
}
