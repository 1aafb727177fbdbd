package rule

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
)

// place returns a target with the given name, or an empty one if the name may be wrong.
func (r *configReader) place(slot, kind, name string) target {
	if r.unsure || name == "" {
		return target{}
	}
	return target{places: placeSlot(slot, strings.TrimSpace(kind+" "+name))}
}

// dockerTarget names the engine, if the command chooses one. Volumes on this machine are not throw-away.
func dockerTarget(_ context.Context, c *invocation) target {
	r := &configReader{invocation: c}
	name := cmp.Or(r.setting("--context", "--connection"), serverHost(r.setting("-H", "--host")))
	if name == "" {
		name = cmp.Or(r.setting("DOCKER_CONTEXT"), serverHost(r.setting("DOCKER_HOST", "CONTAINER_HOST")))
	}
	return r.place(client.SlotServer, "", name)
}

// terraformTarget names the workspace.
func terraformTarget(_ context.Context, c *invocation) target {
	r := &configReader{invocation: c}
	workspace := r.setting("TF_WORKSPACE")
	if workspace == "" {
		data := cmp.Or(r.setting("TF_DATA_DIR"), ".terraform")
		if !filepath.IsAbs(data) {
			data = filepath.Join(r.setting("-chdir"), data)
		}
		workspace = strings.TrimSpace(string(r.file(filepath.Join(data, "environment"))))
		r.unsureAfter("workspace select", "workspace new")
	}
	return r.place(client.SlotCloud, "Terraform", workspace)
}

// awsTarget names the profile and the region. An endpoint on this machine, such as LocalStack's, is throw-away.
func awsTarget(_ context.Context, c *invocation) target {
	if host := hostOf(c.awsEndpoint()); host != "" {
		local := isThisMachine(host) || host == "localhost.localstack.cloud" || strings.HasSuffix(host, ".localhost.localstack.cloud")
		return target{places: placeSlot(client.SlotServer, host), throwaway: local && c.Command.Host == ""}
	}
	r := &configReader{invocation: c}
	profile := r.awsProfile()
	if profile == "" || r.unsure {
		return target{}
	}
	region := r.setting("--region", "AWS_REGION", "AWS_DEFAULT_REGION")
	if region == "" {
		region = r.awsSettings(profile)["region"]
	}
	if region != "" && !r.unsure {
		profile += " / " + region
	}
	return target{places: placeSlot(client.SlotCloud, "AWS "+profile)}
}

// awsProfile is "" if keys in the environment take the place of one.
func (r *configReader) awsProfile() string {
	if !r.has("--profile") && r.setting("AWS_ACCESS_KEY_ID") != "" {
		return ""
	}
	return cmp.Or(r.setting("--profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE"), "default")
}

func (r *configReader) awsSettings(profile string) map[string]string {
	r.unsureAfter("aws configure")
	text := r.file(cmp.Or(r.setting("AWS_CONFIG_FILE"), r.inHome(".aws/config")))
	if keys := iniSection(text, "profile "+profile); len(keys) > 0 || profile != "default" {
		return keys
	}
	return iniSection(text, "default")
}

// awsEndpoint returns the address that is certain to replace AWS's own, if there is one.
func (c *invocation) awsEndpoint() shell.Word {
	if w, found := c.value("--endpoint-url", "--endpoint"); found {
		return w
	}
	r, service := &configReader{invocation: c}, ""
	if words := c.operands(); len(words) > 0 {
		service = strings.ToUpper(strings.ReplaceAll(strings.TrimSuffix(words[0].Text, "api"), "-", "_"))
	}
	keys := r.awsSettings(cmp.Or(r.setting("--profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE"), "default"))
	endpoint := r.setting("AWS_ENDPOINT_URL_"+service, "AWS_ENDPOINT_URL")
	if endpoint == "" && keys["services"] == "" { // that key gives each service an endpoint of its own
		endpoint = keys["endpoint_url"]
	}
	if ignored := cmp.Or(r.setting("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), keys["ignore_configured_endpoint_urls"]); r.unsure || strings.EqualFold(ignored, "true") {
		return shell.Word{}
	}
	return shell.Word{Text: endpoint, Literal: true}
}

// gcloudTarget names the project.
func gcloudTarget(_ context.Context, c *invocation) target {
	r := &configReader{invocation: c}
	project := r.setting("--project", "--project_id", "CLOUDSDK_CORE_PROJECT")
	if project == "" {
		dir := cmp.Or(r.setting("CLOUDSDK_CONFIG"), r.inHome(".config/gcloud"))
		active := r.setting("--configuration", "CLOUDSDK_ACTIVE_CONFIG_NAME")
		active = cmp.Or(active, strings.TrimSpace(string(r.file(filepath.Join(dir, "active_config")))), "default")
		project = iniSection(r.file(filepath.Join(dir, "configurations", "config_"+active)), "core")["project"]
		r.unsureAfter("gcloud config", "gcloud init")
	}
	return r.place(client.SlotCloud, "Google Cloud", project)
}

// azureTarget names the subscription.
func azureTarget(_ context.Context, c *invocation) target {
	r := &configReader{invocation: c}
	name := r.setting("--subscription")
	if name == "" {
		name = defaultSubscription(r.file(filepath.Join(cmp.Or(r.setting("AZURE_CONFIG_DIR"), r.inHome(".azure")), "azureProfile.json")))
		r.unsureAfter("az account set", "az login", "az cloud set")
	}
	return r.place(client.SlotCloud, "Azure", name)
}

// defaultSubscription is "" unless the profile has exactly one. It may have one for each of Azure's clouds.
func defaultSubscription(text []byte) string {
	type subscription struct {
		Name      string `json:"name"`
		IsDefault bool   `json:"isDefault"`
	}
	var profile struct {
		Subscriptions []subscription `json:"subscriptions"`
	}
	if json.Unmarshal(text, &profile) != nil {
		return ""
	}
	if defaults := slices.DeleteFunc(profile.Subscriptions, func(s subscription) bool { return !s.IsDefault }); len(defaults) == 1 {
		return defaults[0].Name
	}
	return ""
}
