package slacksim_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"

	"assent/messenger/slack/slacksim"
)

func start(t *testing.T) (*slacksim.Server, *slack.Client) {
	t.Parallel()
	sim := slacksim.New()
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	t.Cleanup(sim.Disconnect)
	return sim, slack.New(slacksim.BotToken, slack.OptionAppLevelToken(slacksim.AppToken), slack.OptionAPIURL(api.URL+"/"))
}

func text(s string) slack.Block {
	return slack.NewRichTextBlock("", slack.NewRichTextSection(slack.NewRichTextSectionTextElement(s, nil)))
}

func button(label, value string) slack.BlockElement {
	return slack.NewButtonBlockElement("id", value, slack.NewTextBlockObject(slack.PlainTextType, label, false, false))
}

func TestLimitsHoldOnPostAndUpdate(t *testing.T) {
	sim, api := start(t)
	channel, x := sim.Channel("C1").ID(), func(n int) string { return strings.Repeat("x", n) }
	_, ts, err := api.PostMessage(channel, slack.MsgOptionBlocks(text(x(3000)), slack.NewActionBlock("", button(x(75), x(2000)))))
	if err != nil {
		t.Fatal(err)
	}
	for name, blocks := range map[string][]slack.Block{
		"long text":   {text(strings.Repeat("😀", 1501))},
		"empty text":  {text("")},
		"many blocks": slices.Repeat([]slack.Block{text("x")}, 51),
		"long label":  {slack.NewActionBlock("", button(x(76), "v"))},
		"long value":  {slack.NewActionBlock("", button("l", x(2001)))},
		"same action": {slack.NewActionBlock("", button("a", "v"), button("b", "v"))},
	} {
		_, _, posted := api.PostMessage(channel, slack.MsgOptionBlocks(blocks...))
		_, _, _, updated := api.UpdateMessage(channel, ts, slack.MsgOptionBlocks(blocks...))
		if !strings.Contains(fmt.Sprint(posted), "blocks") || !strings.Contains(fmt.Sprint(updated), "blocks") {
			t.Errorf("%s: posting gave %v, and updating %v", name, posted, updated)
		}
	}
}

func TestEnvelopeComesAgainOnANewSocket(t *testing.T) {
	sim, api := start(t)
	sent := sim.Person(slacksim.User{ID: "U1"}).Send("hello")
	for attempt := range 2 {
		_, address, err := api.StartSocketModeContext(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		conn, _, err := websocket.DefaultDialer.Dial(address, nil)
		if err != nil {
			t.Fatal(err)
		}
		var hello, envelope struct {
			Type    string `json:"type"`
			ID      string `json:"envelope_id"`
			Attempt int    `json:"retry_attempt"`
		}
		err = errors.Join(conn.ReadJSON(&hello), conn.ReadJSON(&envelope))
		if err != nil || hello.Type != "hello" || envelope.Attempt != attempt || sent.Acknowledged() {
			t.Fatalf("got %+v and %+v: %v", hello, envelope, err)
		}
		if attempt == 1 {
			err = errors.Join(conn.WriteJSON(envelope), sim.Wait(t.Context(), sent.Acknowledged))
		}
		if err := errors.Join(err, conn.Close()); err != nil {
			t.Fatal(err)
		}
	}
}
