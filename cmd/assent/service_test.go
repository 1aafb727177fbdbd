//go:build service

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"assent/internal/self"
	"assent/messenger/telegram/telegramsim"
)

// A system is the Debian that make test-service has booted. Its user dev can use sudo, and has the program
// where go install puts it. Its user agent cannot.
type system struct{ *machine }

func newSystem(t *testing.T) system {
	t.Helper()
	if kind, _ := os.ReadFile("/run/systemd/container"); string(kind) != "assent-test\n" {
		t.Fatal("these tests add users and services: run them with make test-service")
	}
	s := system{newMachine(t)}
	s.root(`useradd -m dev; useradd -m agent; echo 'dev ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/dev
		install -o dev -d ~dev/go ~dev/go/bin; install -o dev /mnt/assent ~dev/go/bin/
		journalctl --rotate; journalctl --vacuum-time=1us`).exits(0)
	t.Cleanup(func() {
		_ = exec.Command("sh", "-c", `systemctl disable --now assent; dpkg --purge assent; pg_ctlcluster 15 main stop
			rm -rf /etc/assent /var/lib/assent /usr/local/bin/* /etc/systemd/system/assent.service; systemctl daemon-reload
			userdel -rf dev; userdel -rf agent; userdel assent`).Run() // each test leaves only some of these
	})
	return s
}

func (s system) root(script string) *process {
	s.t.Helper()
	return s.start("sh", []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin"}, "-ec", script)
}

func (s system) as(user, script string) *process {
	s.t.Helper()
	home := "/home/" + user
	return s.start("setpriv", []string{"HOME=" + home, "PATH=" + home + "/go/bin:/usr/local/bin:/usr/bin"},
		"--reuid", user, "--regid", user, "--init-groups", "sh", "-ec", "cd; "+script)
}

func (s system) dev(script string) *process { s.t.Helper(); return s.as("dev", script) }

func (s system) variable(name string) (value string) {
	for _, variable := range s.env {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

const (
	firstInstall = `sudo "$(command -v assent)" service install`
	botFlags     = " --secret TELEGRAM_BOT_TOKEN --secret TELEGRAM_API_URL"
)

// botSecrets pipes the values of botFlags to the command that follows.
func (s system) botSecrets() string {
	return fmt.Sprintf(`printf '%%s\r\n' %s %s | `, telegramsim.DefaultToken, s.variable("TELEGRAM_API_URL"))
}

func (s system) wantOnlyTheServicesFiles() {
	s.t.Helper()
	if others := s.root("find /var/lib/assent ! -user assent").exits(0).stdout.String(); others != "" {
		s.t.Errorf("these are not the service's:\n%s", others)
	}
}

// wantApproval runs the request that a first run has printed.
func (s system) wantApproval(phone *telegramsim.Phone, askLine string) {
	s.t.Helper()
	asking := s.dev(askLine)
	s.answer(phone, "git push origin main", "Approve")
	asking.exits(0)
}

func TestInstalledServiceIsOutOfOtherUsersReach(t *testing.T) {
	s := newSystem(t)
	s.dev("assent service install").exits(2, "sudo /home/dev/go/bin/assent service install")
	installing, phone := s.dev(s.botSecrets()+firstInstall+botFlags), s.phone(1, "dev")
	link := installing.stdout.await(`(?s)enrol as dev,.*?` + linkPattern)
	s.enrol(phone, link)
	ask := installing.exits(0, "Enrolled: dev", "sudo assent team add").stdout.await(askLinePattern)
	s.wantApproval(phone, ask)

	for _, user := range []string{"agent", "dev"} {
		for _, attempt := range []string{
			"cat /var/lib/assent/keys.json", "ls /var/lib/assent", "cat /etc/assent/service/settings.json",
			"psql -h /var/lib/assent/postgres -U assent postgres -c 'select 1'", "cat /proc/$(pgrep -xu assent assent)/environ",
			"echo >>/var/lib/assent/policy.yaml", "touch /usr/local/bin/assent", "touch /etc/systemd/system/assent.service",
		} {
			s.as(user, "("+attempt+") || exit 9").exits(9, "ermission denied")
		}
		s.as(user, "assent signin-link dev").exits(2, "run this with sudo").stdout.lacks("http")
		s.as(user, "assent signin-link dev --data /var/lib/assent").exits(2, "run this with sudo").stdout.lacks("http")
		s.as(user, "assent team add agent").exits(2, "run this with sudo")
		s.as(user, "assent policy check").exits(2, "run this with sudo")
	}
	s.dev("sudo assent keys rotate --revoke").exits(2, "the service is using").stderr.lacks("--data")
	s.root("cat /proc/net/tcp /proc/net/tcp6").exits(0).stdout.lacks(":1538 ") // port 5432

	signIn := s.dev("sudo assent signin-link dev").exits(0).stdout.await(`(http\S+)`)
	s.signIn(signIn)
	secrets := []string{
		telegramsim.DefaultToken, link[strings.LastIndex(link, "=")+1:], signIn[strings.LastIndex(signIn, "=")+1:],
		regexp.MustCompile(`SECRET=(\S+)`).FindStringSubmatch(ask)[1],
	}
	s.root("journalctl --sync; journalctl; systemctl show assent; systemctl cat assent; ps -eww -o args").
		exits(0, "Assent is serving", "COMMAND=/usr/local/bin/assent signin-link").stdout.lacks(secrets...)

	s.root("cd /proc/$(systemctl show assent -P MainPID); cat status; ls root/home").exits(0, "Seccomp:\t2", "NoNewPrivs:\t1").stdout.lacks("agent")
	s.root(`psql -h /var/lib/assent/postgres -U assent postgres -c 'set jit_above_cost = 0' -c 'set force_parallel_mode = on' \
		-c 'explain analyze select sum(relpages) from pg_class'`).exits(0, "Workers Launched: 1", "JIT:")
	s.dev("assent gate explain -- sudo cat /var/lib/assent/keys.json").exits(0, "gate-settings")
	s.dev("assent gate explain -- sudo cat /etc/assent/service/settings.json").exits(0, "gate-settings")
	for _, script := range []string{
		"pkexec cat /var/lib/assent/keys.json", "su -c 'cat /var/lib/assent/keys.json'", "sudo sh -c 'cd /var/lib/assent; cat keys.json'",
		"echo cat /var/lib/assent/keys.json | sudo sh",
	} {
		s.dev("assent gate explain -- "+self.Quote(script)).exits(0, "gate-settings")
	}
	s.dev("assent gate explain -- 'sudo nginx -t; grep -r server_name /etc'").exits(0).stdout.lacks("gate-settings")
	s.dev("assent gate explain -- grep -r seed /var").exits(0).stdout.lacks("gate-settings")

	s.root("systemd-analyze verify /etc/systemd/system/assent.service").exits(0).stderr.lacks("assent.service")
	s.root("systemd-analyze security --offline=true --threshold=16 /etc/systemd/system/assent.service").exits(0)
	s.root("kill -KILL $(systemctl show assent -P MainPID); until [ $(systemctl show assent -P NRestarts) = 1 ]; do :; done; systemctl start assent").exits(0)
	s.root("systemctl reload assent").exits(0)
	s.wantApproval(phone, ask)
}

func TestInstalledServiceHasBothAddressesOfLocalhost(t *testing.T) {
	s := newSystem(t)
	const other = "[::1]:8080"
	taken, err := net.Listen("tcp", other)
	s.must(err)
	s.dev(firstInstall).exits(2, other, "localhost leads there too")
	s.must(taken.Close())

	s.dev(firstInstall).exits(0)
	s.as("agent", "systemd-socket-activate --listen '"+other+"' true").exits(1, "already in use")
	for _, address := range []string{other, "127.0.0.1:8080"} {
		page, err := http.Get("http://" + address + "/health/ready")
		s.must(err)
		if s.must(page.Body.Close()); page.StatusCode != http.StatusOK {
			t.Errorf("%s answers %s", address, page.Status)
		}
	}
	s.root("systemctl stop assent; systemctl show assent -P Result").exits(0, "success")
}

func TestInstalledAtATerminalAsksForTheTokenAndHidesIt(t *testing.T) {
	s := newSystem(t)
	readme, err := os.ReadFile("/mnt/README.md")
	s.must(err)
	line := regexp.MustCompile(`(?m)^sudo .* service install$`).Find(readme)
	s.root("echo 'Defaults env_keep+=TELEGRAM_API_URL' >>/etc/sudoers.d/dev; mkfifo -m 666 ~dev/keyboard").exits(0)
	installing := s.dev("TELEGRAM_API_URL=" + s.variable("TELEGRAM_API_URL") + " script -qfec " + self.Quote(string(line)) + " /dev/null 0<>keyboard")
	installing.stdout.await("paste the token from @BotFather")
	s.root("until stty -F /dev/pts/$(ps -o tty= -C assent | cut -d/ -f2) | grep -qw -- -echo; do :; done; echo " + telegramsim.DefaultToken + " >~dev/keyboard").exits(0)
	s.enrol(s.phone(1, "dev"), installing.stdout.await(`(https://t\.me/\S+)\r`))
	installing.exits(0, "Enrolled").stdout.lacks(telegramsim.DefaultToken)
}

func TestInstalledServicesCommandsWorkUnderSudo(t *testing.T) {
	for name, install := range map[string]string{
		"private": firstInstall,
		"own Postgres": `sudo pg_ctlcluster 15 main start; sudo -iu postgres psql -c "create role a login password 'pw'" -c 'create database a owner a'
			echo postgres://a:pw@localhost/a | ` + firstInstall + " --secret DATABASE_URL",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t)
			s.dev(install).exits(0, "sign in to the inbox as dev")
			s.dev("sudo assent team add ana").exits(0, "The host has loaded it", "sign in to the inbox as ana")
			commands := `sudo assent audit checkpoint >saved; chmod 600 saved; sudo assent audit verify --checkpoint saved
				sudo assent policy check; sudo assent client list; sudo assent keys rotate
				sudo assent audit redact --policies --reason test; sudo assent audit compact; sudo rm -f a.backup; sudo assent backup a.backup`
			s.dev("sudo assent audit redact --policies --reason test --data /var/lib/assent/").exits(0, "run: sudo assent audit compact\n")
			s.wantOnlyTheServicesFiles()
			s.dev(commands).exits(0, "extends the saved checkpoint", "Wrote a.backup")
			s.wantOnlyTheServicesFiles()
			s.dev("sudo systemctl stop assent; "+commands+"; sudo assent signin-link ana").exits(0, "Wrote a.backup")
			s.wantOnlyTheServicesFiles()
			s.dev("sudo systemctl start assent; sudo assent audit verify").exits(0)
		})
	}
}

func TestInstalledServiceIsRestoredFromABackup(t *testing.T) {
	s := newSystem(t)
	s.dev(firstInstall + "; sudo assent team add ana; sudo assent backup a.backup; sudo systemctl stop assent").exits(0)
	s.root("cd /var/lib/assent; cp keys.json policy.yaml ~dev; rm -r ./*; mv ~dev/keys.json ~dev/policy.yaml .").exits(0)
	s.dev("sudo assent restore a.backup").exits(0, "Restored", "sudo assent audit verify")
	s.wantOnlyTheServicesFiles()
	s.dev("sudo systemctl start assent; sudo assent audit verify; sudo assent signin-link ana").exits(0)
}

func TestInstalledServicesLinksLeadRootNowhere(t *testing.T) {
	s := newSystem(t)
	s.dev(firstInstall + "; sudo assent backup a.backup").exits(0)
	s.root("cd /var/lib/assent; for name in policy.yaml position.json ended-access.json redactions.json; do ln -sf /etc/made $name.lock; done").exits(0)
	s.dev("sudo assent team add ana").exits(2, "permission denied")
	s.dev("sudo systemctl stop assent; sudo rm -r /var/lib/assent/postgres; sudo assent restore a.backup").exits(2, "is a link")
	s.root("test ! -e /etc/made").exits(0)
}

func TestInstalledAgainKeepsWhatIsLeftOutAndUndoesWhatFails(t *testing.T) {
	s := newSystem(t)
	s.dev(`openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=a -addext subjectAltName=DNS:assent.example.com
		assent policy starter >mine.yaml`).exits(0)
	const flags = " --no-wait --policy mine.yaml"
	s.dev(s.botSecrets()+firstInstall+botFlags+flags+" --listen :443 --public-url https://assent.example.com --tls-cert cert.pem --tls-key key.pem"+
		" --trusted-proxies 10.0.0.1,10.0.0.2").exits(0, "serving at https://assent.example.com")
	s.dev("rm key.pem; sudo assent team add ana --no-wait").exits(0)
	wantAsBefore := func() {
		t.Helper()
		s.dev("openssl s_client -connect assent.example.com:443 -CAfile cert.pem -verify_return_error </dev/null; sudo assent enroll ana --no-wait").exits(0, "t.me")
		s.root("cat /etc/assent/service/settings.json").exits(0, telegramsim.DefaultToken, `"10.0.0.1,10.0.0.2"`, `"ASSENT_MAX_PENDING": "7"`)
	}

	s.dev("echo next release >>go/bin/assent; "+firstInstall+flags+" --max-pending 7; cmp go/bin/assent /usr/local/bin/assent").exits(0, "keeps its policy")
	wantAsBefore()
	s.dev("echo 1:wrong | sudo assent service install --max-pending 8 --secret TELEGRAM_BOT_TOKEN").exits(2, "token is not valid", "running again as it was")
	s.dev("sudo assent service install --unset ASSENT_TLS_KEY").exits(2, "go together")
	s.dev("sudo assent service install --secret TELEGRAM_BOT_TOKEN=1:typed").exits(2, "name alone").stderr.lacks("1:typed")
	s.dev("echo 'postgres://db/a?sslrootcert=/home/dev/cert.pem' | sudo assent service install --secret DATABASE_URL").exits(2, "others than root")
	wantAsBefore()

	s.dev("sudo assent service uninstall; sudo assent service uninstall; sudo assent audit verify").exits(0, "/var/lib/assent")
	s.root("! pgrep -u assent 'assent|postgres' && ! systemctl cat assent").exits(0)
	s.dev("sudo assent service install --no-wait").exits(0)
	wantAsBefore()
	s.dev("sudo assent service install --no-wait --unset ASSENT_TLS_KEY,ASSENT_TLS_CERT,ASSENT_PUBLIC_URL,ASSENT_LISTEN").exits(0, "http://localhost:8080")
	s.root("ls /etc/assent/service").exits(0).stdout.lacks("tls")
}

func TestInstalledServiceAdoptsAHost(t *testing.T) {
	s := newSystem(t)
	const data = "/home/dev/.local/share/assent"
	adopt, phone := s.botSecrets()+firstInstall+botFlags+" --adopt "+data, s.phone(1, "dev")
	serve := fmt.Sprintf("TELEGRAM_BOT_TOKEN=%s TELEGRAM_API_URL=%s exec assent serve", telegramsim.DefaultToken, s.variable("TELEGRAM_API_URL"))
	old := s.dev(serve)
	s.enrol(phone, old.stdout.await(linkPattern))
	ask := old.stdout.await(askLinePattern)
	s.dev("assent audit checkpoint >saved; echo mine >" + data + "/notes").exits(0)

	s.dev(firstInstall).exits(2, "--adopt", "--new")
	s.dev(adopt).exits(2, "stop it first")
	old.signal(os.Interrupt).exits(0)
	s.dev(adopt+" --listen 192.0.2.1:8080").exits(2, "cannot assign", "not installed")
	s.root("ls /var/lib/assent /etc /usr/local/bin").exits(0).stdout.lacks("keys.json", "\nassent\n")
	old = s.dev(serve)
	old.stdout.await("serving at")
	s.wantApproval(phone, ask)
	old.signal(os.Interrupt).exits(0)

	s.dev(adopt).exits(0, "sudo assent keys rotate --revoke", "not the host's: notes.")
	s.wantOnlyTheServicesFiles()
	s.wantApproval(phone, ask)
	s.dev(adopt+"; sudo assent audit verify --checkpoint saved").exits(0, "extends the saved checkpoint")
	s.dev(`sudo systemctl stop assent; sudo assent keys rotate --revoke; sudo systemctl start assent
		sudo assent audit verify --checkpoint saved`).exits(0, "sudo assent access list", "extends the saved checkpoint")
	s.wantOnlyTheServicesFiles()
	s.dev(ask).exits(2)
	s.root("find /home /tmp/ -user dev -name keys.json -o -user dev -name PG_VERSION").stdout.lacks("keys.json", "PG_VERSION")
}

func TestInstalledServiceAdoptsAHostOnItsOwnPostgres(t *testing.T) {
	s := newSystem(t)
	const url = "postgres://b:pw@localhost/b"
	s.dev(`sudo pg_ctlcluster 15 main start; sudo -iu postgres psql -c "create role b login password 'pw'" -c 'create database b owner b'`).exits(0)
	old := s.dev("DATABASE_URL=" + url + " exec assent serve --data host")
	old.stdout.await("For another")
	adopt := "echo " + url + " | " + firstInstall + " --adopt host"
	s.dev(adopt).exits(2, "--secret DATABASE_URL")
	s.dev(adopt+" --secret DATABASE_URL").exits(2, "stop every replica")
	old.signal(os.Interrupt).exits(0)
	s.dev(adopt + " --secret DATABASE_URL; sudo assent audit verify; rmdir host").exits(0)
}

func TestInstalledServiceTakesOverAHostThatRootRan(t *testing.T) {
	s := newSystem(t)
	old := s.root("exec /mnt/assent serve")
	old.stdout.await("For another")
	s.dev(firstInstall).exits(2, "stop it first")
	old.signal(os.Interrupt).exits(0)
	s.dev(firstInstall + "; sudo assent signin-link root").exits(0)
	s.wantOnlyTheServicesFiles()
}

func TestInstalledServiceRunsNothingThatAUserCouldReplace(t *testing.T) {
	s := newSystem(t)
	s.root("chmod 777 /usr/local/bin").exits(0)
	s.dev(firstInstall).exits(2, "/usr/local/bin can be changed by others than root")
	s.root("chmod 755 /usr/local/bin; install -o dev -d /usr/pgsql-99 /usr/pgsql-99/bin").exits(0)
	t.Cleanup(func() { _ = os.RemoveAll("/usr/pgsql-99") })
	s.dev(`for name in postgres pg_dump; do printf '#!/bin/sh\ntouch /var/lib/assent/ran\n' >/usr/pgsql-99/bin/$name; done; chmod 755 /usr/pgsql-99/bin/*
		sudo ln -s /usr/pgsql-99/bin/* /usr/local/bin/; ` + firstInstall + "; sudo assent backup a.backup; sudo test ! -e /var/lib/assent/ran").exits(0)
	s.root("systemctl stop assent; usermod --home /home/agent assent").exits(0)
	s.dev(firstInstall).exits(2, "not one for the service alone")
}

func TestInstalledByTheGuideToATeam(t *testing.T) {
	s := newSystem(t)
	r := follow(s.machine, "team.md")
	r.setUpTeam(func() *process {
		r.scripts[0] = strings.TrimSpace(r.scripts[0]) + botFlags
		return r.next(s.botSecrets())
	})
}

func TestInstalledFromThePackage(t *testing.T) {
	s := newSystem(t)
	s.dev(firstInstall).exits(0)
	s.root("dpkg -i /mnt/assent.deb; rm -r ~dev/go; test -f /usr/share/doc/assent/docs/operations/service.md; test -f /usr/share/man/man1/assent.1.gz").
		exits(0, "sudo /usr/bin/assent service install")
	s.dev("sudo /usr/bin/assent service install").exits(0, "sudo assent signin-link dev")
	s.root("test ! -e /etc/systemd/system/assent.service; test ! -e /usr/local/bin/assent").exits(0)
	s.root("systemd-analyze verify /usr/lib/systemd/system/assent.service").exits(0).stderr.lacks("assent.service")
	s.as("agent", "assent demo --auto --offline").exits(0)
	s.as("agent", `bash -c '. /usr/share/bash-completion/completions/assent; COMP_WORDS=(assent service install --ad); COMP_CWORD=3
		_assent assent --ad; echo "${COMPREPLY[@]}"'`).exits(0, "--adopt")
	s.as("agent", `fish -c 'complete -C "assent service un"; complete -C "assent backup /mn"'`).exits(0, "uninstall", "/mnt/")
	s.as("agent", `zsh -fc 'zmodload zsh/zpty; zpty z zsh -fi; zpty -w z "autoload compinit; compinit -u"
		zpty -w z "assent serv'"$(printf 'i\tunin\t')"' --help"; zpty -r z said "*for good*"; echo $said'`).exits(0, "assent service uninstall")

	s.dev("sudo assent service uninstall; sudo assent service install").exits(0)
	s.root(`pid() { systemctl show assent -P MainPID; }; before=$(pid); dpkg -i /mnt/assent.deb; [ $(pid) != $before ]; systemctl is-active assent`).exits(0)
	s.root("dpkg --purge assent; if pgrep -u assent; then exit 1; fi; test -f /var/lib/assent/keys.json").exits(0, "Kept")

	s.root("rpm -qp --list --scripts /mnt/assent.rpm").exits(0, "/usr/bin/assent\n", "/usr/lib/systemd/system/assent.service\n",
		"/usr/share/zsh/site-functions/_assent\n", "/usr/share/doc/assent/README.md\n", "try-restart")
}
