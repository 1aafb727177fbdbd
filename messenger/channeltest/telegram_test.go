package channeltest

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

const telegramGroup = -1001234567890

type telegramDriver struct{ *servertest.Host }

func startTelegram(t *testing.T, options ...servertest.Option) (*servertest.Host, driver) {
	h := servertest.New(t, options...)
	h.Telegram.Group(telegramGroup)
	return h, telegramDriver{h}
}

func (d telegramDriver) person(id string) person { return telegramPerson{d, d.Phone(id).Phone} }
func (d telegramDriver) group() chat             { return telegramChat{d.Telegram.Group(telegramGroup)} }
func (d telegramDriver) unacknowledged() int     { return d.Telegram.Unconfirmed() }

func (d telegramDriver) wait(ctx context.Context, done func() bool) error {
	return d.Telegram.Wait(ctx, done)
}

func (d telegramDriver) writes() (all []write) {
	for _, c := range d.Telegram.Calls("") {
		if c.Method == "sendMessage" || c.Method == "editMessageText" {
			all = append(all, write{c.At.UnixMilli(), c.Error != "" && !strings.Contains(c.Error, "not modified")})
		}
	}
	return all
}

func (d telegramDriver) limitNextSend() {
	d.Telegram.Fail("sendMessage", 1, telegramsim.Fault{RetryAfter: 1})
}

func (d telegramDriver) loseNextSendReply() {
	d.Telegram.Fail("sendMessage", 1, telegramsim.Fault{LoseReply: true})
}

// loseAcknowledgements spares the poll that is open. The next would confirm what that one brings.
func (d telegramDriver) loseAcknowledgements(lose bool) {
	if d.Telegram.Heal(); lose {
		d.Must(d.Telegram.Wait(d.Ctx, d.Telegram.Polling))
		d.Telegram.Fail("getUpdates", 1<<30, telegramsim.Fault{Status: http.StatusBadGateway})
	}
}

type telegramChat struct{ group *telegramsim.Group }

func (c telegramChat) messages() []message { return fromTelegram(c.group.Messages(), true) }
func (c telegramChat) shut()               { c.group.RemoveBot() }

type telegramPerson struct {
	d     telegramDriver
	phone *telegramsim.Phone
}

func (p telegramPerson) messages() []message           { return fromTelegram(p.phone.Messages(), false) }
func (p telegramPerson) shut()                         { p.phone.Block() }
func (p telegramPerson) open(link string)              { p.d.Must(p.phone.Open(link)) }
func (p telegramPerson) command(name string)           { p.phone.Send("/" + name) }
func (p telegramPerson) reply(to message, text string) { p.phone.Reply(p.find(to), text) }

func (p telegramPerson) press(m message, data string) func() string {
	var press *telegramsim.Press
	if m.inGroup {
		press = p.d.Telegram.Group(telegramGroup).Press(p.phone, p.find(m), data)
	} else {
		press = p.phone.Press(p.find(m), data)
	}
	return func() string {
		toast, err := press.Toast(p.d.Ctx)
		p.d.Must(err)
		return toast
	}
}

func (p telegramPerson) find(m message) telegramsim.Message {
	id, err := strconv.Atoi(m.ref)
	p.d.Must(err)
	return telegramsim.Message{ID: id}
}

func fromTelegram(messages []telegramsim.Message, inGroup bool) (all []message) {
	for _, m := range slices.DeleteFunc(messages, func(m telegramsim.Message) bool { return !m.FromBot }) {
		got := message{
			ref: strconv.Itoa(m.ID), inGroup: inGroup, text: m.Text, live: m.Live(), buttons: map[string]string{},
			literal: strings.Join(slices.Concat(m.Styled("code"), m.Styled("pre")), ""),
		}
		if m.Previews {
			got.live = append(got.live, "previews")
		}
		for _, b := range slices.Concat(m.Buttons...) {
			got.buttons[b.Label] = b.Data
		}
		all = append(all, got)
	}
	return all
}
