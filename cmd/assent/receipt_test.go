package main

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/text/encoding/unicode"

	"assent/approval/client"
	"assent/gate/receipt"
	"assent/server/servertest"
)

const releasePolicy = `
people: {manager: {telegram: 1003}}
clients: {agent: {secret_env: AGENT_SECRET, actions: [release]}}
actions:
  release:
    slots:
      version: {type: string, required: true}
      cost: {type: number}
      urgent: {type: boolean}
      at: {type: datetime}
      site: {type: string}
      notes: {type: text}
    wordings: {en: ["Release {version}?"]}
    steps: [{name: budget, approvers: [manager]}]
`

var releaseSlots = []string{"version=1.10", "cost=+012.50", "urgent=TRUE", "at=2030-01-31T10:00:00+01:00", "site=cafe\u0301"}

// A deployJob has saved the host's keys, and the result of an approved release as result.json.
type deployJob struct {
	*machine
	host   *servertest.Host
	result string
	id     string
	token  string
}

func newDeployJob(t *testing.T) deployJob {
	t.Helper()
	j := deployJob{machine: newMachine(t), host: servertest.New(t, servertest.WithPolicy(releasePolicy))}
	j.set("ASSENT_URL="+j.host.Address(), "ASSENT_CLIENT_ID=agent", "ASSENT_CLIENT_SECRET="+servertest.Secret)
	j.write("keys.json", j.assent("receipt", "keys").exits(0).stdout.String())
	asking := j.assent(append([]string{"ask", "release", "--json", "--binding", "abc"}, releaseSlots...)...)
	j.host.Phone("manager").NextCard().Tap("Approve")
	d := asking.exits(0).decided(client.Confirmed)
	j.result, j.id, j.token = asking.stdout.String(), d.TransactionID, d.Receipt
	j.write("result.json", j.result)
	return j
}

// verify expects the release as it was asked, but for flags that args repeat.
func (j deployJob) verify(args ...string) *process {
	j.t.Helper()
	return j.assent(slices.Concat(strings.Fields("receipt verify --keys keys.json --client agent --action release --binding abc"), args)...)
}

func (j deployJob) claims() (c receipt.Claims) {
	j.t.Helper()
	_, _, err := jwt.NewParser().ParseUnverified(j.token, &c)
	j.must(err)
	return c
}

func (j deployJob) signed(token string, err error) string {
	j.t.Helper()
	j.must(err)
	return j.write("token", token)
}

// grant returns one of the tokens that the host's token endpoint gives for form.
func (j deployJob) grant(name, form string) (token string) {
	j.t.Helper()
	form += "&client_id=agent&client_secret=" + url.QueryEscape(servertest.Secret)
	reply, err := http.Post(j.host.Address()+"/connect/token", "application/x-www-form-urlencoded", strings.NewReader(form))
	j.must(err)
	defer reply.Body.Close()
	var fields map[string]json.RawMessage
	j.must(json.NewDecoder(reply.Body).Decode(&fields))
	j.must(json.Unmarshal(fields[name], &token))
	return token
}

func TestAReceiptVerifiesWithTheHostGone(t *testing.T) {
	j := newDeployJob(t)
	j.host.Close()
	j.verify(append([]string{"result.json", "--max-age", "1h", "--approver", "manager", "notes="}, releaseSlots...)...).
		exits(0, "Verified: Release 1.10?", "Approved by manager (telegram:1003)").stdout.lacks("Not checked")
	j.verify("result.json", "cost=12.5", "--action", "RELEASE").exits(0, `Not checked: version="1.10"`)
	j.set("ASSENT_KEYS=keys.json", "ASSENT_CLIENT=agent", "ASSENT_ACTION=release", "ASSENT_BINDING=abc", "BINARY="+binary)
	for _, args := range []string{"", "-", "version=1.10", "- version=1.10"} {
		j.start("sh", j.env, "-c", `"$BINARY" receipt verify `+args+` <result.json`).exits(0, "Verified")
	}
}

func TestEachMismatchOfAReceiptIsNamed(t *testing.T) {
	j := newDeployJob(t)
	for arg, want := range map[string]string{
		"--client=robot":          `the client is "agent", expected "robot"`,
		"--client=":               `the client is "agent", expected none`,
		"--action=push":           `the action is "release", expected "push"`,
		"--binding=abd":           `the binding is "abc", expected "abd"`,
		"--binding=":              `the binding is "abc", expected none`,
		"version=1.1":             `the slot version is "1.10", expected "1.1"`,
		"version=":                `the slot version is "1.10", expected none`,
		"cost=12.51":              `the slot cost is "12.5", expected "12.51"`,
		"cost=1.25e1":             `the slot cost is "12.5", expected "1.25e1"`,
		"urgent=false":            `the slot urgent is "true", expected "false"`,
		"at=2030-01-31T10:00:00Z": `the slot at is "2030-01-31T09:00:00Z"`,
		"edition=1.10":            `the slot edition is none, expected "1.10"`,
		"--approver=reviewer":     `"reviewer" is not among the approvers`,
		"--max-age=1ns":           "old, expected at most 1ns",
	} {
		j.verify("result.json", arg).exits(1, want).stdout.lacks("Verified")
	}
	j.assent(strings.Fields("receipt verify result.json --keys keys.json --client agent --action release")...).exits(1, "the binding is")

	early := j.claims()
	early.IssuedAt = jwt.NewNumericDate(time.Now().Add(time.Hour))
	j.verify(j.signed(j.host.Keys.Sign(client.ReceiptType, early)), "--max-age=1h").exits(1, "ahead")
}

func TestOnlyTheHostsOwnReceiptPasses(t *testing.T) {
	j := newDeployJob(t)
	parts := strings.Split(j.token, ".")
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	j.must(err)
	parts[1] = base64.RawURLEncoding.EncodeToString([]byte(strings.ReplaceAll(string(payload), "1.10", "6.66")))
	j.verify(j.write("altered", strings.Join(parts, ".")), "version=6.66").exits(1, "was altered")

	j.verify(j.signed(servertest.New(t).Keys.Sign(client.ReceiptType, j.claims()))).exits(1, "not among the saved keys")
	j.verify(j.signed(j.host.Keys.Sign("JWT", j.claims()))).exits(1, "not a receipt")
	j.verify(j.signed(jwt.NewWithClaims(jwt.SigningMethodNone, j.claims()).SignedString(jwt.UnsafeAllowNoneSignatureType))).exits(1, `algorithm is "none"`)
	j.verify(j.signed(jwt.NewWithClaims(jwt.SigningMethodHS256, j.claims()).SignedString([]byte(j.host.Keys.Public()[0].Key)))).exits(1, `algorithm is "HS256"`)

	id := j.grant("id_token", "grant_type=urn:veriqa:params:oauth:grant-type:confirmation&scope=openid&transaction_id="+j.id)
	j.verify(j.write("id", id)).exits(1, "not a receipt")
	j.verify(j.write("access", j.grant("access_token", "grant_type=client_credentials"))).exits(1, "not a receipt")

	asking := j.assent("ask", "release", "version=2", "--json")
	j.host.Phone("manager").NextCard().Tap("Deny")
	j.verify(j.write("denied.json", asking.exits(1).stdout.String())).exits(1, `its outcome is "declined"`)
}

func TestAReceiptIsReadAsPeopleSaveIt(t *testing.T) {
	j := newDeployJob(t)
	keys := j.assent("receipt", "keys").exits(0).stdout.String()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(j.result)
	j.must(err)
	j.write("keys.json", "\uFEFF"+strings.ReplaceAll(keys, "\n", "\r\n"))
	for _, text := range []string{j.token, "\uFEFF" + j.token + "\r\n", "\uFEFF" + j.result + "\r\n", j.result + "deployed\n", wide} {
		j.verify(j.write("a=b", text), "version=1.10").exits(0, "Verified")
	}
}

func TestMistakesAboutReceiptsExitTwo(t *testing.T) {
	j := newDeployJob(t)
	for want, args := range map[string][]string{
		"no such file":           {"missing.json"},
		"it is empty":            {j.write("empty", "\n")},
		"not the whole output":   {j.write("cut", j.result[:100])},
		"not a whole JWT":        {j.write("null", "null\n")},
		"no Ed25519 public key":  {"result.json", "--keys", "result.json"},
		"not a JSON Web Key Set": {"result.json", "--keys", j.write("page", "<html>")},
		"is damaged":             {"result.json", "--keys", j.write("short", `{"keys":[{"kty":"OKP","crv":"Ed25519","x":"AA"}]}`)},
		"must be positive":       {"result.json", "--max-age", "0s"},
		"--approver is blank":    {"result.json", "--approver", ""},
		"given twice":            {"result.json", "cost=1", "cost=12.5"},
		"Usage:":                 {"result.json", "-h"},
	} {
		j.verify(args...).exits(2, want)
	}
	j.assent("receipt", "verify", "result.json", "--keys", "keys.json").exits(2, "--client", "--action")
	j.assent("receipt", "verify", "--help").exits(0, "NOT checked")
	j.assent("receipt", "keys", "--url", j.host.Address()+"/elsewhere").exits(2, "404")
}
