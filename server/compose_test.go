package server_test

import (
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"assent/internal/edge"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var variable = regexp.MustCompile(`\$\{\w+:-([^${}]*)\}`)

// compose decodes one part of the Compose file, with every variable at its default.
func compose[T any](t *testing.T, path string) (part T) {
	t.Helper()
	text := read(t, "docker-compose.yml")
	for variable.MatchString(text) {
		text = variable.ReplaceAllString(text, "$1")
	}
	at, err := yaml.PathString("$." + path)
	if err == nil {
		err = at.Read(strings.NewReader(text), &part)
	}
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return part
}

func TestTheImageHasTheClientsOfComposesServerAndTheServerOfItsOwnVolumes(t *testing.T) {
	t.Parallel()
	major, _, _ := strings.Cut(strings.TrimPrefix(compose[string](t, "services.postgres.image"), "postgres:"), "-")
	installs := regexp.MustCompile(`apt-get install .*`).FindAllString(read(t, "Dockerfile"), -1)
	packages := strings.Fields(strings.Join(installs, " "))
	for _, want := range []string{"postgresql-client-" + major, "postgresql-15"} {
		if !slices.Contains(packages, want) {
			t.Errorf("the Dockerfile does not install %s", want)
		}
	}
}

func TestTheHostTrustsCaddyAlone(t *testing.T) {
	t.Parallel()
	caddy := netip.MustParseAddr(compose[string](t, "services.caddy.networks.proxy.ipv4_address"))
	trusted, err := edge.ParseProxies(strings.Split(compose[string](t, "services.assent.environment.ASSENT_TRUSTED_PROXIES"), ","))
	if err != nil || !slices.Equal(trusted, edge.Proxies{netip.PrefixFrom(caddy, 32)}) {
		t.Errorf("the host trusts %v (%v), and Caddy is at %v", trusted, err, caddy)
	}
	subnet := netip.MustParsePrefix(compose[string](t, "networks.proxy.ipam.config[0].subnet"))
	handedOut := netip.MustParsePrefix(compose[string](t, "networks.proxy.ipam.config[0].ip_range"))
	if !subnet.Contains(caddy) || handedOut.Contains(caddy) {
		t.Errorf("Caddy's address %v must be in %v, and outside %v", caddy, subnet, handedOut)
	}
	// Over any other network that they shared, Caddy would come from another address.
	caddys := compose[map[string]yaml.RawMessage](t, "services.caddy.networks")
	shared := slices.DeleteFunc(compose[[]string](t, "services.assent.networks"), func(name string) bool { return caddys[name] == nil })
	if !slices.Equal(shared, []string{"proxy"}) {
		t.Errorf("the host and Caddy share the networks %q", shared)
	}
	if !strings.Contains(read(t, "docs/deploy/Caddyfile"), "reverse_proxy assent:8080") {
		t.Error("Caddy does not reach the host by its service's name")
	}
}
