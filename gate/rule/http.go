package rule

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
)

// urlTarget names the other machines that an HTTP client calls. It is throw-away if it calls only this one.
func urlTarget(_ context.Context, c *invocation) target {
	addresses := c.addresses()
	local := len(addresses) > 0 && c.Command.Host == "" && !c.rerouted()
	var hosts []string
	for _, address := range addresses {
		host := hostOf(address.Word)
		local = local && isThisMachine(host)
		mayBeSecret := address.mayBeValue && !strings.Contains(address.Text, "://") // as in -u KEY:
		if host != "" && !mayBeSecret && !isThisMachine(host) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return target{places: placeSlot(client.SlotServer, strings.Join(hosts, ", ")), throwaway: local}
}

// addresses returns the arguments that are, or may be, URLs.
func (c *invocation) addresses() (addresses []operand) {
	for _, w := range c.values("--url", "-Uri") {
		addresses = append(addresses, operand{Word: w})
	}
	httpie := slices.Contains([]string{"http", "https", "xh", "xhs", "curlie"}, c.program())
	for _, w := range c.words {
		switch {
		case isHTTPMethod(w.Text), w.mayBeValue && !resemblesAddress(w.Word):
		case httpie && strings.HasPrefix(w.Text, ":"):
			w.Text = "localhost" + w.Text
			return append(addresses, w)
		case httpie && !w.mayBeValue: // headers and fields follow its one URL
			return append(addresses, w)
		default:
			addresses = append(addresses, w)
		}
	}
	return addresses
}

func isHTTPMethod(word string) bool {
	return slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, strings.ToUpper(word))
}

// resemblesAddress tells a URL from a header, a body or a number, after a flag that may take a value.
func resemblesAddress(w shell.Word) bool {
	authority, _, _ := strings.Cut(w.Text, "/")
	switch {
	case strings.HasPrefix(w.Text, "$"):
		return true
	case strings.ContainsAny(authority, ` ="`):
		return false
	}
	return strings.ContainsAny(authority, ".:") || authority != "" && authority != w.Text || isThisMachine(authority)
}

// rerouted reports whether a request may go elsewhere than its URL says, or to URLs that a file lists.
func (c *invocation) rerouted() bool {
	return c.has("--resolve", "--connect-to", "--proxy", "--preproxy", "--socks*", "--unix-socket", "--abstract-unix-socket", "--config", "--input-file") ||
		c.program() == "curl" && c.has("-x", "-K") || c.program() == "wget" && c.has("-i", "-e")
}

// hostOf returns the host of a URL, with or without a scheme, or "" if that is not known in advance.
func hostOf(address shell.Word) string {
	text := address.Text
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, "/$?") {
		text = rest
	}
	if end := strings.IndexAny(text, "/?#"); end >= 0 {
		text = text[:end]
	}
	text = text[strings.LastIndex(text, "@")+1:]
	if !address.Literal {
		if text, _, _ = strings.Cut(text, ":$"); strings.ContainsAny(text, "$`*") { // only the port may be computed
			return ""
		}
	}
	u, err := url.Parse("//" + text)
	if err != nil || strings.ContainsAny(text, "=&,;") {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// isThisMachine goes by the name alone, and looks nothing up.
func isThisMachine(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// placeSlot names one place, if there is a name.
func placeSlot(slot, name string) client.Slots {
	if name == "" {
		return nil
	}
	return client.Slots{slot: name}
}
