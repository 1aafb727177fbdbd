package rule

import "context"

func databaseTarget(context.Context, *invocation) target { return target{} }
