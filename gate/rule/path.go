package rule

import "context"

func pathTarget(context.Context, *invocation) target { return target{} }
