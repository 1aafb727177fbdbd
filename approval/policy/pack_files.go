package policy

import _ "embed"

// Each pack is a string of its own, since reading from an [embed.FS] would copy it at every hook call.
var (
	//go:embed packs/files.yaml
	filesPack string
	//go:embed packs/git.yaml
	gitPack string
	//go:embed packs/databases.yaml
	databasesPack string
	//go:embed packs/clusters.yaml
	clustersPack string
	//go:embed packs/cloud.yaml
	cloudPack string
	//go:embed packs/releases.yaml
	releasesPack string
	//go:embed packs/system.yaml
	systemPack string
	//go:embed packs/tools.yaml
	toolsPack string
	//go:embed packs/general.yaml
	generalPack string
)

var packFiles = [...]struct {
	name string
	text *string
}{
	{"files", &filesPack}, {"git", &gitPack}, {"databases", &databasesPack}, {"clusters", &clustersPack}, {"cloud", &cloudPack},
	{"releases", &releasesPack}, {"system", &systemPack}, {"tools", &toolsPack}, {"general", &generalPack},
}

// PackNames lists the packs, without parsing any.
func PackNames() []string {
	names := make([]string, len(packFiles))
	for i, file := range packFiles {
		names[i] = file.name
	}
	return names
}

// packText returns a pack's YAML, or "" if there is no such pack.
func packText(name string) string {
	for _, file := range packFiles {
		if file.name == name {
			return *file.text
		}
	}
	return ""
}
