package rule

import "context"

func kubernetesTarget(context.Context, *invocation) target { return target{} }
