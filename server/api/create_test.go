package api_test

import (
	"bytes"
	"encoding/base64"
	"image/png"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/makiuchi-d/gozxing"
	"github.com/makiuchi-d/gozxing/qrcode"

	"assent/approval/client"
	"assent/server"
	"assent/server/servertest"
)

// pushWith adds fields to a valid request.
func pushWith(fields string) string { return strings.TrimSuffix(pushTopic, "}") + ", " + fields + "}" }

func TestBadRequestNamesItsCauseAndStoresNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	slots := func(values string) string { return `{"action_type": "push", "slot_values": ` + values + `}` }
	private := func(size int) string { return `"PRIVATE` + strings.Repeat("x", size) + `"` }
	before := stored(h)
	for _, bad := range []struct {
		body       string
		status     int
		code, word string
	}{
		{``, 400, "request_malformed", "JSON object"},
		{`null`, 400, "request_malformed", "JSON object"},
		{`[` + pushTopic + `]`, 400, "request_malformed", "JSON object"},
		{`action_type=push`, 400, "request_malformed", "JSON object"},
		{`{"action_type": "push",}`, 400, "request_malformed", "byte 24"},
		{pushTopic + pushTopic, 400, "request_malformed", "nothing after it"},
		{slots("{\"branch\": \"caf\xe9\"}"), 400, "request_malformed", "UTF-8"},
		{"\xff\xfe{\x00}\x00", 400, "request_malformed", "UTF-8"},
		{pushWith(`"x": ` + strings.Repeat("[", 100_000)), 400, "request_malformed", "depth"},
		{pushWith(`"ttl_seconds": "PRIVATE"`), 400, "request_malformed", "ttl_seconds"},
		{pushWith(`"ttl_seconds": 1.5`), 400, "request_malformed", "whole number"},
		{pushWith(`"allowed_channel_types": "telegram"`), 400, "request_malformed", "allowed_channel_types"},
		{pushWith(`"expected_identities": {"channel_user_id": 1001}`), 400, "request_malformed", "expected_identities"},
		{pushWith(`"requester": "manager"`), 400, "request_malformed", "names_requester"},
		{pushWith(`"binding": ` + private(128)), 400, "request_malformed", "binding"},
		{pushWith(`"correlation_id": ` + private(256)), 400, "request_malformed", "correlation_id"},
		{slots(`["PRIVATE"]`), 400, "request_malformed", "slot_values"},
		{slots(`{"branch": {"name": "PRIVATE"}}`), 400, "request_malformed", "branch"},
		{`{"action_type": null}`, 400, "action_type_missing", "push"},
		{`{"action_type": "PRIVATE"}`, 400, "action_type_unknown", "push"},
		{slots(`{"branch": "a", "colour": "PRIVATE"}`), 400, "slot_undeclared", "colour"},
		{slots(`{"branch": " "}`), 400, "slot_required_missing", "branch"},
		{slots(`{"branch": "PRIVATE\nline", "force": "PRIVATE"}`), 400, "slot_value_invalid", "force"},
		{slots(`{"branch": "PRIVATE\u0000"}`), 400, "slot_value_invalid", "branch"},
		{`{"action_type": "spend", "slot_values": {"cost_usd": "1,000"}}`, 400, "slot_value_invalid", "cost_usd"},
		{slots(`{"branch": "a", "command": ` + private(64<<10) + `}`), 400, "slot_values_too_large", "64 KiB"},
		{pushWith(`"locale": "PRIVATE!"`), 400, "locale_invalid", "locale"},
		{pushWith(`"time_zone": "PRIVATE/Town"`), 400, "time_zone_invalid", "time_zone"},
		{pushWith(`"expected_identities": {"email": "PRIVATE"}`), 400, "candidate_type_undeclared", "email"},
		{pushWith(`"expected_identities": {"channel_user_id": ""}`), 400, "candidate_value_invalid", "channel_user_id"},
		{pushWith(`"requested_channel_type": "web"`), 400, "channel_not_allowed", "telegram"},
		{pushWith(`"idempotency_key": ` + private(128)), 400, "invalid_idempotency_key", "128"},
		{pushWith(`"client_context": ` + private(4096)), 400, "client_context_too_large", "4096"},
		{pushWith(`"padding": ` + private(4<<20)), 413, "request_too_large", "4096 KiB"},
		{pushWith(`"expected_identities": {"channel_user_id": "1002"}, "slot_values": {"branch": "main"}`), 422, "chain_unsatisfiable", "expected_identities"},
	} {
		if r := agent.post(createPath, bad.body).wantError(bad.status, bad.code, bad.word); strings.Contains(r.body, "PRIVATE") {
			t.Errorf("the error repeats a value: %.300s", r.body)
		}
	}
	if after := stored(h); after != before {
		t.Errorf("refused requests left %d rows", after-before)
	}
}

func TestRequestAsToolsReallyWriteItAsksTheSameQuestion(t *testing.T) {
	t.Parallel()
	agent := signIn(t, servertest.New(t), "agent")
	for _, body := range []string{
		`{"action_type": "spend", "slot_values": {"cost_usd": "9007199254740993.1"}}`,
		"\uFEFF{\r\n\t\"action_type\": \"SPEND\",\r\n\t\"slot_values\": {\"cost_usd\": 9007199254740993.1}\r\n}\r\n",
		`{"action_type": "spend", "slot_values": {"cost_usd": 9007199254740993.1}, "ttl_seconds": null, "locale": null, "novelty": [1]}`,
		`{"action_type": "spend", "slot_values": {"cost_usd": 9007199254740993.1}, "client_context": "\u0000", "allowed_channel_types": ["fax", "telegram"]}`,
	} {
		if got := agent.create(body).Question; !strings.Contains(got, "9007199254740993.1 USD") {
			t.Errorf("%s asks %q", body, got)
		}
	}
}

func TestLifetimeIsClamped(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	for seconds, want := range map[string]time.Duration{"-5": time.Minute, "90": 90 * time.Second, "9000000000000000000": time.Hour, "null": 5 * time.Minute} {
		created := agent.create(pushWith(`"ttl_seconds": ` + seconds))
		if got := created.ExpiresAt.Sub(h.Entries(created.TransactionID)[0].Time); got.Round(time.Second) != want {
			t.Errorf("ttl_seconds %s gave %v, want %v", seconds, got, want)
		}
	}
}

func TestRepeatWithTheSameKeyAsksOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	withHeader := func(key, body string) reply {
		req := agent.request(http.MethodPost, createPath, body)
		req.Header.Set("Idempotency-Key", key)
		return agent.send(req)
	}
	id := agent.create(pushWith(`"idempotency_key": "k"`)).TransactionID
	h.WaitForEvent(id, "delivered", 1)
	before := stored(h)

	if again := decode[client.Confirmation](withHeader("k", pushTopic).want(http.StatusCreated)); again.TransactionID != id {
		t.Error("the repeat made a new transaction")
	}
	withHeader("k", pushWith(`"binding": "other"`)).wantError(400, "idempotency_key_conflict")
	withHeader("other", pushWith(`"idempotency_key": "k"`)).wantError(400, "invalid_idempotency_key", "differ")
	withHeader("caf\xe9", pushTopic).wantError(400, "invalid_idempotency_key")
	if after := stored(h); after != before {
		t.Errorf("repeats left %d rows", after-before)
	}
	if theirs := signIn(t, h, "robot").create(pushWith(`"idempotency_key": "k", "requester": "developer"`)); theirs.TransactionID == id {
		t.Error("another client's key found the transaction")
	}
}

func TestCreationIsLimitedPerClientButReadingIsNot(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, func(c *server.Config) { c.MaxCreatesPerMinute = 1 })
	agent := signIn(t, h, "agent")
	id := agent.create(pushTopic).TransactionID

	for range 3 { // a refused call does not push the next chance further away
		r := agent.post(createPath, pushTopic).wantError(429, "rate_limited")
		if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err != nil || seconds < 1 || seconds > 60 {
			t.Errorf("Retry-After is %q, want 1 to 60", r.header.Get("Retry-After"))
		}
		agent.result(id)
	}
	signIn(t, h, "robot").create(`{"action_type": "lenient"}`)
	wantTransactions(t, h, 2)
}

func TestCancellingMakesRoomUnderThePendingLimit(t *testing.T) {
	t.Parallel()
	agent := signIn(t, servertest.New(t, func(c *server.Config) { c.MaxPending = 1 }), "agent")
	id := agent.create(pushTopic).TransactionID
	agent.post(createPath, pushTopic).wantError(429, "rate_limited", "pending")
	agent.post(route(id, "cancel"), "").want(http.StatusOK)
	agent.create(pushTopic)
}

func TestPicturesFollowTheCurrentStep(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	created := agent.create(`{"action_type": "push", "slot_values": {"branch": "main"}, "include_channel_entries": true}`)
	if len(created.ChannelEntries) != 1 {
		t.Fatalf("got %d channel entries, want 1", len(created.ChannelEntries))
	}
	for _, entry := range append(created.ChannelEntries, created.ChannelEntry) {
		if got := scanEntry(t, entry); got != entry.URL {
			t.Errorf("scanned %q, want %q", got, entry.URL)
		}
	}

	id := created.TransactionID
	h.Phone("developer").NextCard().Tap("Approve")
	picture, err := h.Client("agent").QR(h.Ctx, id)
	h.Must(err)
	if got := scan(t, picture); got != agent.result(id).Step.URL || got == created.ChannelEntry.URL {
		t.Errorf("scanned %q, which is not the second step's own link", got)
	}
	agent.get(route(id, "qr.png")).want(http.StatusOK)

	h.Phone("reviewer").NextCard().Tap("Approve")
	agent.get(route(id, "qr.png")).wantError(409, "not_pending", "confirmed")
	if agent.create(pushWith(`"qr": false`)).ChannelEntry.QR != "" {
		t.Error("got a picture in spite of qr: false")
	}
}

func scanEntry(t *testing.T, entry client.ChannelEntry) string {
	t.Helper()
	picture, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(entry.QR, "data:image/png;base64,"))
	if err != nil {
		t.Fatal(err)
	}
	return scan(t, picture)
}

// scan reads a QR code, and insists on the format that Veriqa's plugin needs.
func scan(t *testing.T, data []byte) string {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if depth, colour, interlace := data[24], data[25], data[28]; depth != 8 || colour != 2 || interlace != 0 {
		t.Errorf("bit depth %d, colour type %d, interlace %d; want 8, 2, 0", depth, colour, interlace)
	}
	bitmap, err := gozxing.NewBinaryBitmapFromImage(picture)
	if err != nil {
		t.Fatal(err)
	}
	// A pure barcode is read on its grid of modules, as the plugin reads it.
	result, err := qrcode.NewQRCodeReader().Decode(bitmap, map[gozxing.DecodeHintType]any{gozxing.DecodeHintType_PURE_BARCODE: true})
	if err != nil {
		t.Fatal(err)
	}
	return result.GetText()
}
