package teams

import (
	"archive/zip"
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"assent/messenger"
)

// Teams takes a changed package only with a higher version in its manifest. A new command is such a change.
//
//go:embed app
var appFiles embed.FS

// serveApp serves the package that an admin uploads to Teams. Nothing in it is secret.
func (b *Bot) serveApp(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", `attachment; filename="assent-teams.zip"`)
	if err := b.writeApp(w); err != nil {
		b.Log.Debug("cannot send the Teams app's package", "error", err)
	}
}

func (b *Bot) writeApp(w io.Writer) error {
	archive := zip.NewWriter(w)
	for _, file := range []string{"manifest.json", "color.png", "outline.png"} {
		content, err := fs.ReadFile(appFiles, "app/"+file)
		if err != nil {
			return err
		}
		if file == "manifest.json" {
			content = b.fillIn(content)
		}
		entry, err := archive.Create(file)
		if err != nil {
			return err
		}
		if _, err := entry.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// fillIn puts this bot's id, address and commands in the manifest.
func (b *Bot) fillIn(manifest []byte) []byte {
	type command struct {
		Title       string `json:"title"`
		Description string `json:"description"`
	}
	var commands []command
	for _, c := range messenger.Menus()[""] {
		commands = append(commands, command{"/" + c.Name, c.Description})
	}
	encode := func(v any) string {
		encoded, _ := json.Marshal(v) // strings always encode
		return string(encoded)
	}
	values := strings.NewReplacer(`"APP_ID"`, encode(b.appID), `"PUBLIC_URL"`, encode(b.PublicURL), `"COMMANDS"`, encode(commands))
	return []byte(values.Replace(string(manifest)))
}
