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

func packText(name string) string {
	switch name {
	case "files":
		return filesPack
	case "git":
		return gitPack
	case "databases":
		return databasesPack
	case "clusters":
		return clustersPack
	case "cloud":
		return cloudPack
	case "releases":
		return releasesPack
	case "system":
		return systemPack
	case "tools":
		return toolsPack
	case "general":
		return generalPack
	}
	return ""
}
