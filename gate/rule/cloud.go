package rule

import "context"

func dockerTarget(context.Context, *invocation) target { return target{} }

func terraformTarget(context.Context, *invocation) target { return target{} }

func awsTarget(context.Context, *invocation) target { return target{} }

func gcloudTarget(context.Context, *invocation) target { return target{} }

func azureTarget(context.Context, *invocation) target { return target{} }
