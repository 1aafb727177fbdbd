package rule

import (
	"context"

	"assent/approval/client"
)

// A target is what a command acts on. The zero value says that nothing is known of it.
type target struct {
	// places names it for the card, under slots such as [client.SlotCluster], and never has a secret.
	places client.Slots
	// throwaway is set only on evidence that it is local and disposable.
	throwaway bool
}

// resolve applies a rule's `where`. It has a case for each of [policy.Places].
func resolve(ctx context.Context, c *invocation, where string) target {
	switch where {
	case "kubernetes":
		return kubernetesTarget(ctx, c)
	case "docker":
		return dockerTarget(ctx, c)
	case "terraform":
		return terraformTarget(ctx, c)
	case "aws":
		return awsTarget(ctx, c)
	case "gcloud":
		return gcloudTarget(ctx, c)
	case "azure":
		return azureTarget(ctx, c)
	case "url":
		return urlTarget(ctx, c)
	case "database":
		return databaseTarget(ctx, c)
	case "path":
		return pathTarget(ctx, c)
	case "machine":
		return machineTarget(c)
	case "remote":
		return target{throwaway: c.Command.Host == ""}
	}
	return target{} // a place from a newer host
}
