package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ArchiveMagic begins every file that [Dump] writes.
const ArchiveMagic = "PGDMP"

// Dump writes a snapshot of the database at address to an archive in pg_dump's custom format.
func Dump(ctx context.Context, address string, archive *os.File) error {
	cmd, err := clientCommand(ctx, "pg_dump", address, "--format=custom")
	if err != nil {
		return err
	}
	cmd.Stdout = archive
	return runClient(cmd)
}

// Load restores an archive into the database at address, in one transaction. The connecting role owns the result.
func Load(ctx context.Context, address string, archive *os.File) error {
	cmd, err := clientCommand(ctx, "pg_restore", address, "--single-transaction", "--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces")
	if err != nil {
		return err
	}
	cmd.Stdin = archive
	return runClient(cmd)
}

func runClient(cmd *exec.Cmd) error {
	var said bytes.Buffer
	cmd.Stderr = &said
	err := cmd.Run()
	if err == nil {
		return nil
	}
	// pg_dump and pg_restore print no error codes, so a missing privilege is found by its text.
	if denied := regexp.MustCompile(`(permission denied (for|to)|must be owner of) .*`).Find(said.Bytes()); denied != nil {
		return deniedError(denied)
	}
	return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(said.Bytes()))
}

// clientCommand passes the password in the environment, since any user can read a command line.
func clientCommand(ctx context.Context, name, address string, args ...string) (*exec.Cmd, error) {
	config, err := pgxpool.ParseConfig(address)
	if err != nil {
		return nil, errNotURL
	}
	public, err := withoutSecrets(address, config.ConnConfig.RuntimeParams)
	if err != nil {
		return nil, err
	}
	major, err := serverMajor(ctx, &config.ConnConfig.Config)
	if err != nil {
		return nil, err
	}
	program, err := findClient(ctx, installedDirs(name), name, major)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, append(args, "--no-password", "--dbname="+public)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+config.ConnConfig.Password, "PGOPTIONS="+asOptions(config.ConnConfig.RuntimeParams))
	return cmd, nil
}

var errNotURL = errors.New("this command needs DATABASE_URL in the form postgres://USER:PASSWORD@HOST:5432/DATABASE")

// withoutSecrets also leaves out the settings that libpq would refuse: pgx's own, and the server's.
func withoutSecrets(address string, settings map[string]string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return "", errNotURL // the cause can quote the password
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	query := u.Query()
	if query.Has("sslpassword") {
		return "", errors.New("sslpassword would show on a command line: give this command a DATABASE_URL whose sslkey needs none")
	}
	ours := []string{"password", "statement_cache_capacity", "description_cache_capacity", "default_query_exec_mode"}
	for name := range query {
		if _, isSetting := settings[name]; isSetting || slices.Contains(ours, name) || strings.HasPrefix(name, "pool_") {
			query.Del(name)
		}
	}
	u.RawQuery, u.Fragment = strings.ReplaceAll(query.Encode(), "+", "%20"), "" // libpq does not decode + as a space
	return u.String(), nil
}

// asOptions writes the server's settings, such as search_path or role, in the only form that libpq takes.
func asOptions(settings map[string]string) string {
	escape := strings.NewReplacer(`\`, `\\`, " ", `\ `).Replace
	options := []string{settings["options"]}
	for name, value := range settings {
		if name != "options" {
			options = append(options, "-c", escape(name+"="+value))
		}
	}
	return strings.Join(options, " ")
}

func serverMajor(ctx context.Context, config *pgconn.Config) (major int, err error) {
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return 0, fmt.Errorf("connect to Postgres: %w", err)
	}
	_, err = fmt.Sscanf(conn.ParameterStatus("server_version"), "%d", &major)
	return major, errors.Join(err, conn.Close(ctx))
}

// findClient returns the oldest program that is not older than the server. An older one refuses to
// work, and a newer one can write what the server's own version cannot load.
func findClient(ctx context.Context, dirs []string, name string, server int) (string, error) {
	best, bestMajor := "", 0
	for _, dir := range dirs {
		program := filepath.Join(dir, name)
		out, _ := exec.CommandContext(ctx, program, "--version").Output() // one that is missing gives no version
		if major := majorIn(out); major >= server && (best == "" || major < bestMajor) {
			best, bestMajor = program, major
		}
	}
	if best == "" {
		return "", fmt.Errorf("no %s for Postgres %d is installed: install postgresql-client-%[2]d (Debian) or postgresql@%[2]d (Homebrew), or put one on PATH", name, server)
	}
	return best, nil
}
