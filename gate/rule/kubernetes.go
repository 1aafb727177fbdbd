package rule

import (
	"cmp"
	"context"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"assent/approval/client"
	"assent/approval/policy/pattern"
	"assent/gate/shell"
)

// localClusters has the names that tools for throw-away clusters give them in a kubeconfig. An address
// on this machine is not enough, since a tunnel to production has one too.
const localClusters = pattern.Choice("kind-*|k3d-*|minikube|docker-desktop|docker-for-desktop|rancher-desktop|orbstack|colima|colima-*")

// clusterSwitches has the commands that choose a context, or fetch a cluster's credentials and then choose it.
var clusterSwitches = []string{
	"use-context", "set-context", "set-cluster", "rename-context", "config use", "config set", "kubectl ctx", "oc login", "oc project",
	"kubectx", "kubens", "kubie", "kubecm", "kubeswitch", "switcher", "kctx", "ktx", "tsh kube", "vcluster connect",
	"get-credentials", "update-kubeconfig", "write-kubeconfig", "kubeconfig", "cluster create", "clusters create",
}

// A kubeconfig is the part of those files that says where a context leads.
type kubeconfig struct {
	Current  string      `yaml:"current-context"`
	Contexts []kubeEntry `yaml:"contexts"`
	Clusters []kubeEntry `yaml:"clusters"`
}

type kubeEntry struct {
	Name    string
	Context struct{ Cluster, Namespace string }
	Cluster struct{ Server string }
}

// kubernetesTarget names the context and the namespace, as "prod-eu / shop".
func kubernetesTarget(_ context.Context, c *invocation) target {
	r := &configReader{invocation: c}
	given := r.kubeFlags()
	config := r.kubeconfig()
	if r.unsureAfter(clusterSwitches...); r.unsure {
		return target{places: clusterPlace(cmp.Or(serverHost(given.server), given.cluster, given.context), given.namespace)}
	}
	name := cmp.Or(given.context, config.Current)
	chosen := kubeEntryNamed(config.Contexts, name).Context
	cluster := kubeEntryNamed(config.Clusters, cmp.Or(given.cluster, chosen.Cluster))
	namespace := cmp.Or(given.namespace, chosen.Namespace)
	if c.has("-A", "--all-namespaces") {
		namespace = "*"
	}
	return target{
		places:    clusterPlace(cmp.Or(serverHost(given.server), given.cluster, name), namespace),
		throwaway: given.server == "" && cluster.isLocal(),
	}
}

// kubeChoice is what a command's flags and variables say, which comes before its kubeconfig.
type kubeChoice struct{ context, cluster, server, namespace string }

func (r *configReader) kubeFlags() (given kubeChoice) {
	switch r.program() {
	case "helm":
		given.context = r.setting("--kube-context", "HELM_KUBECONTEXT")
		given.server = r.setting("--kube-apiserver", "HELM_KUBEAPISERVER")
		given.namespace, _ = r.variable("HELM_NAMESPACE")
	case "istioctl", "tkn": // their short flags for a kubeconfig and a context clash
		r.unsure = r.has("-c", "-k")
		fallthrough
	default:
		given.context, given.cluster = r.setting("--context", "--kubecontext"), r.setting("--cluster")
		if given.server = r.setting("--server"); given.server == "" && r.program() != "flux" { // its -s is --silent
			given.server = r.setting("-s")
		}
	}
	if w, found := r.value("-n", "--namespace"); found {
		given.namespace = w.Text
	}
	return given
}

// kubeconfig merges the files as kubectl does: the first to name something wins.
func (r *configReader) kubeconfig() (merged kubeconfig) {
	for _, path := range filepath.SplitList(cmp.Or(r.setting("--kubeconfig", "KUBECONFIG"), r.inHome(".kube/config"))) {
		var one kubeconfig
		if path != "" && yaml.Unmarshal(r.file(path), &one) != nil {
			r.unsure = true
		}
		merged = kubeconfig{cmp.Or(merged.Current, one.Current), append(merged.Contexts, one.Contexts...), append(merged.Clusters, one.Clusters...)}
	}
	return merged
}

func kubeEntryNamed(entries []kubeEntry, name string) kubeEntry {
	if i := slices.IndexFunc(entries, func(e kubeEntry) bool { return e.Name == name }); i >= 0 {
		return entries[i]
	}
	return kubeEntry{}
}

func (e kubeEntry) isLocal() bool {
	host := serverHost(e.Cluster.Server)
	ip, _ := netip.ParseAddr(host)
	inMinikubeVM := e.Name == "minikube" && ip.IsPrivate()
	return localClusters.Matches(e.Name) && (isThisMachine(host) || host == "kubernetes.docker.internal" || inMinikubeVM)
}

func serverHost(address string) string {
	return hostOf(shell.Word{Text: address, Literal: !strings.Contains(address, "$")})
}

func clusterPlace(name, namespace string) client.Slots {
	if namespace != "" {
		name = cmp.Or(name, "?") + " / " + namespace
	}
	return placeSlot(client.SlotCluster, name)
}
