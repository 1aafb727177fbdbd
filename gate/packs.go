package gate

import (
	"context"

	"assent/approval/policy"
)

// A PackStatus is a pack, with its setting in the host's policy.
type PackStatus struct {
	policy.Pack
	// Ask is the action that it asks for, or empty if it is off.
	Ask string
}

// Packs lists every pack, under the same rules as [Gate.Explain].
func (g *Gate) Packs() (packs []PackStatus) {
	host, _ := g.offlineRules(context.Background()) // it has no error to give
	for _, pack := range policy.Packs() {
		packs = append(packs, PackStatus{pack, host.Packs[pack.Name]})
	}
	return packs
}
