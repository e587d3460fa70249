package access

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/internal/disk"
)

// Hosted returns the absolute path of the credential of an agent that runs beside the server. It is issued, and listed
// like any other, the first time and whenever the last has been revoked.
func (k *Keyring) Hosted(fleet wire.Fleet, agent wire.Agent) (string, error) {
	path, err := filepath.Abs(k.path(filepath.Join("hosted", string(fleet), string(agent)+".creds")))
	if err != nil {
		return "", err
	}
	all, err := k.List(fleet)
	if err != nil {
		return "", err
	}
	if claims, err := link.ReadCreds(path); err == nil && slices.ContainsFunc(all, func(issued Issued) bool {
		return issued.ID == claims.Subject && issued.RevokedAt.IsZero()
	}) {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	_, file, err := k.Issue(User{Fleet: fleet, Kind: Agent, Agent: agent}, 0)
	if err != nil {
		return "", err
	}
	return path, disk.Write(path, disk.Private, file)
}
