//go:build unix

package postgres

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPasswordStaysOffTheCommandLine(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"postgres://u:hunter2@db.example.com:6432/d?sslmode=require": "postgres://u@db.example.com:6432/d?sslmode=require",
		"postgresql://u@/d?password=hunter2&host=%2Fa%20b":           "postgresql://u@/d?host=%2Fa%20b",
		"postgres://u@h/d?pass%77ord=hunter2&pool_max_conns=4":       "postgres://u@h/d",
		"postgres://u@h/d?sslpassword=hunter2":                       "",
		"postgres://u:hunter2%@h/d":                                  "",
		"host=h password=hunter2":                                    "",
	} {
		got, err := withoutSecrets(address, nil)
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %q, %v; want %q", address, got, err, want)
		}
	}
}

func TestAClientOlderThanTheServerIsNotUsed(t *testing.T) {
	t.Parallel()
	dirs := append([]string{t.TempDir()}, installedDirs("pg_dump")...)
	program, err := findClient(t.Context(), dirs, "pg_dump", oldestMajor)
	if _, statErr := os.Stat(program); err != nil || statErr != nil || filepath.Base(program) != "pg_dump" {
		t.Fatalf("found %q, %v", program, err)
	}
	if _, err := findClient(t.Context(), dirs, "pg_dump", 99); err == nil || !strings.Contains(err.Error(), "postgresql-client-99") {
		t.Fatalf("for a newer server: %v", err)
	}
}
