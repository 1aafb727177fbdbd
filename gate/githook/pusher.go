package githook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Pusher says where a server puts the name of whoever pushes: "gitlab", "gitea", "ssh" or "env:NAME".
type Pusher string

const (
	gitLab Pusher = "gitlab"
	gitea  Pusher = "gitea"
)

var presets = map[Pusher]string{gitLab: "GL_USERNAME", gitea: "GITEA_PUSHER_NAME", "ssh": "USER"}

func (p Pusher) variable() (string, error) {
	if name, ok := presets[p]; ok {
		return name, nil
	}
	if name, ok := strings.CutPrefix(string(p), "env:"); ok && syntax.ValidName(name) {
		return name, nil
	}
	return "", errors.New("say how the server names the pusher: --pusher gitlab, gitea, ssh or env:NAME")
}

func (p Pusher) name() (string, error) {
	variable, err := p.variable()
	if err != nil {
		return "", err
	}
	// Gitea reports a deploy key as the repository's owner.
	if key := cmp.Or(os.Getenv("GITEA_DEPLOY_KEY_ID"), "0"); p == gitea && key != "0" {
		return "deploy-key-" + key, nil
	}
	if name := os.Getenv(variable); name != "" {
		return name, nil
	}
	return "", fmt.Errorf("the server did not say who is pushing, since %s is empty: its administrator has to set that, or install the hook with another --pusher", variable)
}

// repository returns the name that people know a repository by. A forge's path on disk may be a hash.
func (p Pusher) repository(dir string) string {
	switch owner := os.Getenv("GITEA_REPO_USER_NAME"); {
	case p == gitLab:
		return cmp.Or(os.Getenv("GL_PROJECT_PATH"), dir)
	case p == gitea && owner != "":
		return owner + "/" + os.Getenv("GITEA_REPO_NAME")
	}
	return dir
}
