package messenger_test

import (
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

// The chats have the same story in channeltest.
func TestWrongPersonIsShownNoValueOnTheWeb(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	link := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "hush-branch", "command": "hush-command"}}).ChannelEntry.URL
	if _, page := h.Browser("reviewer").Get(link); !strings.Contains(page, "•••") || strings.Contains(page, "hush") {
		t.Errorf("the wrong person is shown:\n%s", page)
	}
	_, page := h.Browser("developer").Get(link)
	wantText(t, page, "hush-branch")
}
