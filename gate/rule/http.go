package rule

import "context"

func urlTarget(context.Context, *invocation) target { return target{} }
