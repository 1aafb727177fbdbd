// Package secret reads secrets from the environment, where no list of processes shows them, and finds
// them in text that is about to be shown or stored.
package secret

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"assent/internal/smallfile"
)

// Read returns the value of a variable, or the content of the file that name_FILE points to, without
// the space around it. It returns "" if neither is set. No error contains the value of either variable.
func Read(name string) (string, error) {
	value, path := strings.TrimSpace(os.Getenv(name)), os.Getenv(name+"_FILE")
	if path == "" {
		return value, nil
	}
	if value != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set: unset one", name)
	}
	content, err := smallfile.Read(path, 64<<10)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // the "path" may be the secret itself, set by mistake
	}
	if err != nil {
		return "", fmt.Errorf("read the file that %s_FILE names: %w", name, err)
	}
	value = Trim(string(content))
	if value == "" || strings.ContainsAny(value, "\x00\r\n") {
		return "", fmt.Errorf("the file that %s_FILE names must contain the value alone, on one line, saved as UTF-8", name)
	}
	return value, nil
}

// Trim removes what an editor or a paste leaves around a setting: a byte order mark, and space.
func Trim(value string) string { return strings.TrimSpace(strings.TrimPrefix(value, "\uFEFF")) }
