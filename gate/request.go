package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/shell"
	"assent/internal/secret"
)

// MaskRequest hides the secrets in a script's own request, since its values reach the chat and the
// log. If there are any, in it or in the command that it is for, a request with no binding gets a
// hash made with key: that still tells one password from another, but lets nobody test a guess.
func MaskRequest(r *client.Request, command []string, key string) {
	given := maps.Clone(r.SlotValues)
	for name, value := range given {
		r.SlotValues[name] = shell.MaskField(name, value)
	}
	hasSecret := func(text string) bool { return len(secret.Find(text)) > 0 }
	switch {
	case hasSecret(r.Binding):
		r.Binding = secret.Digest(key, r.Binding)
	case r.Binding != "":
	case !maps.Equal(given, r.SlotValues), hasSecret(strings.Join(command, " ")), slices.ContainsFunc(command, hasSecret):
		r.Binding = secret.Digest(key, fmt.Sprintf("%q %q", given, command))
	}
}
