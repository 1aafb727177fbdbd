package teams_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"assent/approval/policy"
	"assent/internal/wait"
	"assent/messenger"
	"assent/messenger/teams"
	"assent/messenger/teams/teamssim"
)

func TestBadSettingsNameTheirCause(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	for _, c := range []struct {
		change   func(*teams.Settings)
		want     string
		badToken bool
	}{
		{func(s *teams.Settings) { s.AppID = "{" + s.AppID + "}" }, "TEAMS_APP_ID should", false},
		{func(s *teams.Settings) { s.TenantID = "common" }, "TEAMS_TENANT_ID should", false},
		{func(s *teams.Settings) { s.ServiceURL = "http://teams.example/" }, "TEAMS_SERVICE_URL should", false},
		{func(s *teams.Settings) { s.AppSecret = developerID }, "not its Secret ID", true},
		{func(s *teams.Settings) { s.AppSecret = "mistyped" }, "AADSTS7000215", true},
		{func(s *teams.Settings) { s.AppID = developerID }, "AADSTS700016", true},
		{func(s *teams.Settings) { s.TenantID = developerID }, "AADSTS90002", true},
		{func(s *teams.Settings) { s.LoginURL += "/down" }, "get a token", false},
		{func(s *teams.Settings) { s.MetadataURL += "/down" }, "signing keys", false},
	} {
		settings := *o.settings
		c.change(&settings)
		bot, err := settings.NewBot(messenger.Deps{})
		if err == nil {
			err = bot.Connect(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, messenger.ErrBadToken) != c.badToken || strings.Contains(err.Error(), "mistyped") {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
	if _, err := new(teams.Settings).Load(func(v string) string { return map[string]string{"TEAMS_APP_ID": "set"}[v] }, ""); err == nil {
		t.Error("one variable of three was accepted")
	}
}

func TestSettingsAsPeopleSaveThemConnectAndAreHealthy(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	s := o.settings
	s.AppID, s.AppSecret, s.TenantID = "\uFEFF"+strings.ToUpper(s.AppID), s.AppSecret+"\r\n", " "+strings.ToUpper(s.TenantID)
	o.start().deliver(o.developer.Typing("/help"))
	o.see("registered as developer")
	o.Must(wait.Poll(o.Ctx, 10*time.Millisecond, func() (bool, error) {
		all, err := o.Approvals.Channels.List(o.Ctx)
		return len(all) == 1 && all[0].HeardAt != nil, err
	}))
}

func TestPolicyTakesIdsOnlyAsTeamsReportsThem(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ id, with, hint string }{
		{developerID, strings.ToUpper(developerID), "lower case"},
		{developerID, "developer@example.com", "object id"},
		{channelID, "19%3Ateam%40thread.tacv2", "%3A and %40"},
		{channelID, channelID + ";messageid=1", "channel's id"},
	} {
		if _, err := policy.Parse([]byte(strings.Replace(officePolicy, c.id, c.with, 1))); err == nil || !strings.Contains(err.Error(), c.hint) {
			t.Errorf("%s gave %v", c.with, err)
		}
	}
}

// appFile returns a file from the app's package.
func (o *office) appFile(name string) []byte {
	o.t.Helper()
	served := httptest.NewRecorder()
	o.bot().ServeHTTP(served, httptest.NewRequestWithContext(o.t.Context(), http.MethodGet, "/teams/app.zip", nil))
	archive, err := zip.NewReader(bytes.NewReader(served.Body.Bytes()), int64(served.Body.Len()))
	if err != nil {
		o.t.Fatal(err)
	}
	content, err := fs.ReadFile(archive, name)
	if err != nil {
		o.t.Fatal(err)
	}
	return content
}

func TestAppPackageIsReadyToUpload(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	var manifest struct {
		Icons struct{ Color, Outline string }
		Bots  []struct {
			BotID        string
			CommandLists []struct{ Commands []struct{ Title string } }
		}
	}
	if err := json.Unmarshal(o.appFile("manifest.json"), &manifest); err != nil {
		t.Fatal(err)
	}
	bot, menu := manifest.Bots[0], messenger.Menus()[""]
	if listed := bot.CommandLists[0].Commands; bot.BotID != teamssim.AppID || len(listed) != len(menu) || listed[0].Title != "/"+menu[0].Name {
		t.Errorf("the manifest has %+v", bot)
	}
	for icon, size := range map[string]int{manifest.Icons.Color: 192, manifest.Icons.Outline: 32} {
		if got, err := png.DecodeConfig(bytes.NewReader(o.appFile(icon))); err != nil || got.Width != size || got.Height != size {
			t.Errorf("%s is %d by %d, %v; Teams wants %d", icon, got.Width, got.Height, err, size)
		}
	}
}
