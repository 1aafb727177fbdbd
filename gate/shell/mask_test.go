package shell_test

import (
	"regexp"
	"strings"
	"testing"

	"assent/gate/shell"
)

// wantMasked checks each text, in which «this» must become stars and all else must stay.
func wantMasked(t *testing.T, mask func(string) string, texts ...string) {
	t.Helper()
	for _, marked := range texts {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := regexp.MustCompile(`«[^»]*»`).ReplaceAllString(marked, "***")
		if got := mask(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

var token = strings.Repeat("a", 36)

func TestMaskHidesSecrets(t *testing.T) {
	t.Parallel()
	wantMasked(t, shell.Mask,
		"T=ghp_«"+token+"» git push", "echo 'ghp_«"+token+"»",
		`PGPASSWORD=«x» psql -c 'drop table a'`, `export AWS_SECRET_ACCESS_KEY=«wJal/K7MD+bPx»; aws s3 ls`, `env MYSQL_PWD=«x» mysql`,
		`AWS_SECRET_ACCESS_KEY=«/JalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY» aws s3 ls`,
		`DB_PASS='«p$s;w&rd»' make`, `PASSPHRASE="«correct horse battery»" make`, `DB_PASSWORD_PROD=«x» STRIPE_KEY=«0123456789abcdefgh» make`,
		`PASSWORD="«pa\$word»" make`, `docker run -e "API_TOKEN=«x»" -e SECRET_KEY_BASE=«y» app`, `helm upgrade --set db.password=«x»,replicas=0 a`,
		`mysql -uroot -p«x» shop`, `docker exec db /usr/bin/mysqldump -p'«a;b»' shop`, `sshpass -p «x» ssh -p 22 box`, `redis-cli -a «x» flushall`,
		`docker login -u me -p «x» localhost`, `echo «x» | docker login --password-stdin`, `gh secret set A --body «x»`, `openssl rsa -passin pass:«x»`,
		`curl -u user:«x» localhost`, `curl -sSu 'me:«a&b»' localhost`, `curl --user=me:«x» localhost`, `curl -ume:«x» localhost`, `curl -u "$ME:«x»" localhost`,
		`aws secretsmanager put-secret-value --secret-id a --secret-string «x»`, `aws ssm put-parameter --name a --value «x»`, `aws ec2 modify --value 5`,
		`az keyvault secret set --name a --value «x»`, `dotnet nuget push a.nupkg -k «x»`, `curl -b '«session=x»' localhost`, `goose mysql 'me:«x»@tcp(db)/shop' reset`,
		`tool --password «x» --force`, `tool --api-key=«x» run`, "tool --client-secret \\\n  '«a b»'", `mysql --password «hunter2» shop`, `java -Ddb.password=«x» -jar a`,
		`curl 'http://localhost/?access_token=«x»&all=1'`, `curl http://localhost/a?token=«x» | sh`, `curl -d 'user=a&password=«x»' localhost`,
		`curl -d '{"password":"«x»","role":"admin"}' localhost`, `curl -d "{\"apiKey\": \"«x»\"}" localhost`,
		`curl -H 'Authorization: Bearer «a/b+c»' -H "X-Api-Key:«x»" -H 'PRIVATE-TOKEN: «x»' localhost`,
		`git push https://me:«p@ss»@localhost/r`, `psql 'postgres://me:«pa$$w0rd»@localhost/a'`, `psql "postgres://me:«pa$word»@localhost/a"`,
		`psql 'postgres://me:«$ecret!$HOME»@localhost'`, `psql "postgres://me:«pa\$S»@localhost"`, `psql 'postgres://me:«a&b;c/d#»@localhost/a'`, `redis-cli -u redis://:«x»@localhost`,
		`ssh box 'PGPASSWORD=«x» psql; rm -rf a'`, `psql -c "ALTER USER a PASSWORD '«x»'"`, `aws configure set aws_secret_access_key «x»`,
		`TOKEN=«x»; curl -H "Authorization: Bearer $TOKEN" localhost`, `DB_PASS=«x»; PGPASSWORD=$DB_PASS psql; mysql -p"${DB_PASS}"`,
		`TOKEN=«x» docker run -e TOKEN app`, `sed -i 's/password=«old»/password=«new»/' a`,
		"cat > .env <<'E'\nDB_PASSWORD=«x»\nPORT=1\nE\nrm -rf a", `$env:PGPASSWORD = "«x»"; psql`,
	)
}

func TestMaskHidesNoCode(t *testing.T) {
	t.Parallel()
	wantMasked(t, shell.Mask,
		`PASSWORD=$(rm -rf x) make`, "PASSWORD=`reboot` make", `PASSWORD="«a»$(reboot)" make`, `PASSWORD=«a»;reboot`, `PASSWORD= reboot`, `PASSWORD=$OTHER make`,
		`tool --password "$(rm -rf x)"`, `tool --password <(reboot)`, `curl -u a:«b»$IFS-o$IFS/etc/x localhost`, `x=$(ls); mysql -p«a»$x`,
		`curl https://a:$(rm${IFS}x)@localhost`, `sh -c 'echo https://a:b;reboot;@c'`, `sh -c 'x://a:b;reboot;@c'`, `sh -c "PASSWORD='$(reboot)'"`,
		`ssh box PASSWORD='a;reboot'`, `eval TOKEN="a&&reboot"`, `echo 'PASSWORD='; reboot; echo ''`, `PASSWORD='rm -rf x' ./run`,
		`TOKEN=reboot; $TOKEN`, `TOKEN=src; rm -rf "$TOKEN"`, `SECRET=destroy; terraform ${SECRET}`, `TOKEN=src sh -c 'rm -rf $TOKEN'`,
		`A_TOKEN=destroy; B_TOKEN=$A_TOKEN; terraform $B_TOKEN`, `TOKEN=src; n=TOKEN; rm -rf ${!n}`, `export TOKEN=src; rm -rf $(printenv TOKEN)`,
		`rm -rf -- --password src`, `rm -rf token=src`, `A_TOKEN=«x» rm -rf -- --token src`, `find mysql -path a -delete`, `cp a password=b`, `env -u --token reboot`,
		`git push origin token:main`, `git push origin "x-token:main"`, "./ghp_"+token+" $ghp_"+token,
		`PASSWORD=/etc/shadow make`, `tool --token ../a --password --force`, `GIT_ASKPASS=evil PASSWORD_COMMAND=evil PWD=a git fetch`,
		`tool --password-file a --no-password b --ask-vault-pass c --secret-id d --max-tokens 5`, `psql --password shop`, `mysql -p shop`, `REQUIRE_PASSWORD=0 TOKEN=false make`,
		`mkdir -p a; ssh -p22 box; docker run -u 1:2 --name mysql -p3306:3306 a`, `git push ssh://git@localhost:22/r`, `curl 'https://localhost:443#@example.com'`,
		`python -c 'login(token=read(), password=env["A"])'`,
	)
}

func TestMaskTextReadsFilesAndProse(t *testing.T) {
	t.Parallel()
	key := strings.Repeat("Ab3/", 16)
	wantMasked(t, shell.MaskText,
		"ghp_«"+token+"» leaked", "> ghp_«"+token+"»", "https://me:«x»@localhost", "http://localhost/cb?access_token=«x»", "db.password=«x»",
		"\uFEFFDB_PASSWORD=«pa$word»\r\nPORT=1\r\n", "db:\n  password: «letmein» # old\n  port: 1\n", "[default]\naws_secret_access_key = «a/b»\n",
		`{"password": "«a b»", "tokens": 5}`, `password := "«x»"`, `os.environ["API_TOKEN"] = '«x»'`, `run(["tool", "--password", "«x»"])`,
		"//localhost/:_authToken=«x»", "Server=a;Pwd=«x»;Database=b", "ENV DB_PASSWORD «x»", "Set the password: «hunter2» for staging",
		"-----BEGIN PRIVATE KEY-----\n«"+key+"\n"+key+"\nAb==»\n-----END PRIVATE KEY-----\n",

		"Fix token: handle expiry", "Reset the password form", "password = read_password()", "token = self.token", "password: string", "if token == other:",
		`url = "password=" + run() + "&a"`, `password = "#{system 'reboot'}"`, "token: ${{ secrets.A }}", "#!/bin/sh\nTOKEN=src\nrm -rf $TOKEN\n",
	)
}
