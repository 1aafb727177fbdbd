package rule_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate/rule"
	"assent/gate/shell"
)

const passes = "(passes)"

const kubeconfig = `current-context: kind-dev
clusters:
- {name: kind-dev, cluster: {server: "https://127.0.0.1:6443"}}
- {name: tunnel, cluster: {server: "https://127.0.0.1:8443"}}
- {name: kind-shared, cluster: {server: "https://ci.example.com"}}
- {name: minikube, cluster: {server: "https://192.168.49.2:8443"}}
- {name: k3d-dev, cluster: {server: "https://0.0.0.0:40001"}}
- {name: docker-desktop, cluster: {server: "https://kubernetes.docker.internal:6443"}}
contexts:
- {name: kind-dev, context: {cluster: kind-dev}}
- {name: prod, context: {cluster: tunnel, namespace: shop}}
- {name: kind-shared, context: {cluster: kind-shared}}
- {name: minikube, context: {cluster: minikube}}
- {name: k3d-dev, context: {cluster: k3d-dev}}
- {name: docker-desktop, context: {cluster: docker-desktop}}
`

var toolSettings = map[string]string{
	".kube/config": kubeconfig,
	"prod.yaml":    "current-context: prod\n",
	"broken.yaml":  "contexts: [",
	".aws/config": "[default]\nregion = eu-west-1\n[profile prod]\nregion=us-east-1\ns3 =\n  endpoint_url = http://localhost:9000\n" +
		"[profile local]\nendpoint_url = http://localhost:4566\n[profile mixed]\nendpoint_url = http://localhost:4566\nservices = real\n",
	".config/gcloud/active_config":              "work",
	".config/gcloud/configurations/config_work": "[core]\nproject = shop-prod\n",
	".azure/azureProfile.json":                  `{"subscriptions": [{"name": "Test", "isDefault": false}, {"name": "Live", "isDefault": true}]}`,
	"infra/.terraform/environment":              "staging",
}

// whereItActs returns the places that the packs name for a script's last command, or passes.
func whereItActs(t *testing.T, home, script string) string {
	t.Helper()
	getenv := func(string) string { return "" }
	commands := slices.DeleteFunc(shell.Read(script, shell.Env{Dir: home, Home: home, Getenv: getenv}), func(c shell.Command) bool { return len(c.Args)+len(c.Writes) == 0 })
	last := len(commands) - 1
	subject := rule.Subject{Command: commands[last], Earlier: commands[:last], Home: home, Getenv: getenv}
	matches := rule.InPacks(t.Context(), subject, func(pack string) bool { return pack == "clusters" || pack == "cloud" })
	if len(matches) == 0 {
		return passes
	}
	return strings.Join(slices.Sorted(maps.Values(matches[0].Places)), "; ")
}

func TestWhereACommandActs(t *testing.T) {
	t.Parallel()
	places := [][2]string{
		{"kubectl delete ns a", passes},
		{"kubectl --context minikube delete ns a", passes},
		{"kubectl --context k3d-dev delete ns a", passes},
		{"kubectl --context docker-desktop delete ns a", passes},
		{"kubectl get ns && docker build . > build.log && kubectl delete ns a", passes},
		{"kubectl --context prod delete pod a", "prod / shop"},
		{"kubectl --context prod -n till delete pod a", "prod / till"},
		{"kubectl --context prod delete pods --all -A", "prod / *"},
		{"kubectl --context kind-shared delete pod a", "kind-shared"},
		{"kubectl -s https://ci:secret@k8s.example.com delete pod a", "k8s.example.com"},
		{"helm --kube-context prod uninstall a", "prod / shop"},
		{"KUBECONFIG=prod.yaml:.kube/config kubectl delete pod a", "prod / shop"},
		{"KUBECONFIG=.kube/config:prod.yaml kubectl delete pod a", passes},
		{"KUBECONFIG=broken.yaml:.kube/config kubectl delete pod a", ""},
		{"KUBECONFIG=$OTHER kubectl delete pod a", ""},
		{"HOME=/elsewhere kubectl delete pod a", ""},
		{"kubectl --kubeconfig .kube delete pod a", ""},
		{"kubectl config use-context prod && kubectl delete pod a", ""},
		{"kubectx prod; kubectl delete pod a", ""},
		{"aws eks update-kubeconfig --name prod && kubectl delete pod a", ""},
		{"cp prod.yaml .kube/config && kubectl delete pod a", ""},
		{"source prod.env && kubectl delete pod a", ""},
		{"sudo kubectl delete pod a", ""},
		{"ssh ops kubectl delete pod a", ""},

		{"aws s3 rb s3://a", "AWS default / eu-west-1"},
		{"AWS_PROFILE=prod aws s3 rb s3://a", "AWS prod / us-east-1"},
		{"AWS_PROFILE=local aws --profile prod --region eu-north-1 s3 rb s3://a", "AWS prod / eu-north-1"},
		{"AWS_ACCESS_KEY_ID=a aws s3 rb s3://a", ""},
		{"aws-vault exec prod -- aws s3 rb s3://a", ""},
		{"aws --profile local s3 rb s3://a", passes},
		{"aws --profile mixed s3 rb s3://a", "AWS mixed"},
		{"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true aws --profile local s3 rb s3://a", "AWS local"},
		{"AWS_ENDPOINT_URL_S3=https://r2.example.com aws --profile local s3api delete-bucket", "r2.example.com"},
		{"aws --profile local --endpoint-url $URL s3 rb s3://a", "AWS local"},
		{"gcloud sql instances delete a", "Google Cloud shop-prod"},
		{"gcloud sql instances delete a --project=shop-test", "Google Cloud shop-test"},
		{"gcloud config set project other && gcloud sql instances delete a", ""},
		{"az group delete -n a", "Azure Live"},
		{"az account set -s Test && az group delete -n a", ""},
		{"terraform -chdir=infra destroy", "Terraform staging"},
		{"cd infra && TF_WORKSPACE=prod tofu apply", "Terraform prod"},
		{"cd infra && terraform workspace select prod && terraform apply", ""},
		{"docker -H ssh://ci@build.example.com volume rm a", "build.example.com"},
		{"docker volume rm a", ""},

		{"curl -X DELETE 'https://ci:secret@API.example.com:8443/a?key=secret'", "api.example.com"},
		{"curl -X DELETE $API/a", ""},
		{"curl -X DELETE localhost:3000/a --compressed example.com/a", ""},
		{"curl -X DELETE localhost/a a.example.com/a b.example.com/a", "a.example.com, b.example.com"},
		{"curl -X POST -u sk_live_secret: https://pay.example.com/v1/refunds", "pay.example.com"},
		{"http DELETE --json https://example.com/a token=se.cret", "example.com"},
		{"curl -X DELETE localhost/a -x proxy.example.com", ""},
		{"http DELETE example.com/a next=http://localhost", "example.com"},
	}
	savedAs := map[string]func(string) string{
		"plain":      func(text string) string { return text },
		"on Windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for name, save := range savedAs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			for path, text := range toolSettings {
				path = filepath.Join(home, path)
				if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(save(text)), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for _, place := range places {
				if got := whereItActs(t, home, place[0]); got != place[1] {
					t.Errorf("%s: got %q, want %q", place[0], got, place[1])
				}
			}
		})
	}
}
