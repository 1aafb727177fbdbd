package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

const (
	settingsFile = SettingsDir + "/settings.json"
	// TLSCertFile is the service's copy of the certificate that it was installed with.
	TLSCertFile = SettingsDir + "/tls-cert.pem"
	// TLSKeyFile is its copy of that certificate's key.
	TLSKeyFile = SettingsDir + "/tls-key.pem"
)

// Settings are what [Install] keeps for the service, and for the next install.
type Settings struct {
	// Variables has the host's flags, by their variables' names, and its secrets.
	Variables map[string]string `json:"variables"`
	// Program is the file that the service runs.
	Program string `json:"program"`
	// InstalledBy is the user who ran sudo, after whom a starter policy names its person.
	InstalledBy string `json:"installed_by,omitempty"`
	// PolicyHash identifies the policy that was last given to an install.
	PolicyHash string `json:"policy_sha256,omitempty"`
}

// ReadSettings returns empty settings if no service has been installed.
func ReadSettings() (Settings, error) {
	s := Settings{Variables: map[string]string{}}
	text, err := os.ReadFile(settingsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, fmt.Errorf("read the service's settings: %w", err)
	}
	if json.Unmarshal(text, &s) != nil || s.Variables == nil { // the cause can quote a secret
		return s, fmt.Errorf("%s is damaged: remove it, and give assent service install every setting again", settingsFile)
	}
	return s, nil
}

// Export puts the variables in this process's environment, in place of any that it has.
func (s Settings) Export() (err error) {
	for name, value := range s.Variables {
		err = errors.Join(err, os.Setenv(name, value), os.Unsetenv(name+"_FILE"))
	}
	if s.InstalledBy != "" {
		err = errors.Join(err, os.Setenv("SUDO_USER", s.InstalledBy))
	}
	return err
}

func (s Settings) encode() []byte {
	text, _ := json.MarshalIndent(s, "", "  ") // strings always encode
	return append(text, '\n')
}
