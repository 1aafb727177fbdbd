package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/messenger/telegram/telegramsim"
)

// A scene is one task, what people do about it, and what must come of that.
type scene struct {
	title   string
	task    string
	moves   []move
	outcome client.Outcome
	reason  client.Reason
}

// A move is one person's answer, to the card that they were sent or to the one behind the QR code.
type move struct {
	phone  string
	scan   bool
	button string
}

var scenes = []scene{
	{"One delete passes in silence, and the developer denies another", "clean", []move{{"developer", false, "Deny"}}, client.Declined, client.Denied},
	{"The developer approves that delete", "clean", []move{{"developer", false, "Approve"}}, client.Confirmed, ""},
	{"The developer denies a push", "push", []move{{"developer", false, "Deny"}}, client.Declined, client.Denied},
	{"The developer scans the code and approves a push", "push", []move{{"developer", true, "Approve"}}, client.Confirmed, ""},
	{"The developer lets /cycle start", "cycle", []move{{"developer", false, "Approve"}}, client.Confirmed, ""},
	{"The wrong person answers for a costly run", "run", []move{{"manager", true, "Approve"}}, client.Declined, client.WrongAccount},
	{"Two people approve a costly run", "run", []move{{"developer", false, "Approve"}, {"manager", false, "Approve"}}, client.Confirmed, ""},
	{"Nobody answers in time", "hurry", nil, client.Expired, client.Unanswered},
}

// Play plays every scene and prints the audit trail. It returns an error if any scene went wrong.
func (d *Demo) Play(ctx context.Context, w io.Writer) error { return d.play(ctx, w, scenes) }

func (d *Demo) play(ctx context.Context, w io.Writer, scenes []scene) (wrong error) {
	for _, s := range scenes {
		fmt.Fprintf(w, "\n== %s\n", s.title)
		err := d.playScene(ctx, s)
		shown, _ := d.agent.snapshot()
		for _, l := range shown.Lines {
			fmt.Fprintln(w, marks[l.Kind]+strings.ReplaceAll(l.Text, "\n", "\n  "))
		}
		if err != nil {
			wrong = errors.Join(wrong, fmt.Errorf("%s: %w", s.title, err))
		}
	}
	return errors.Join(wrong, d.printTrail(ctx, w))
}

var marks = map[string]string{"prompt": "> ", "command": "$ ", "output": "  ", "work": "  ", "assent": "· ", "good": "✓ ", "bad": "✗ "}

func (d *Demo) playScene(ctx context.Context, s scene) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	seen := map[string]int{"developer": newest(d.developer), "manager": newest(d.manager)}
	ended := d.agent.start(s.task)
	for _, m := range s.moves {
		if err := d.makeMove(ctx, m, seen[m.phone]); err != nil {
			return err
		}
	}
	select {
	case end := <-ended:
		return errors.Join(end.err, d.check(ctx, s, end.Verdict))
	case <-ctx.Done():
		return ctx.Err()
	}
}

// newest returns the id of a chat's last message.
func newest(phone *telegramsim.Phone) (id int) {
	for _, m := range phone.Messages() {
		id = m.ID
	}
	return id
}

func (d *Demo) makeMove(ctx context.Context, m move, seen int) error {
	phone := d.phone(m.phone)
	if m.scan {
		link, err := d.awaitLink(ctx)
		if err != nil {
			return err
		}
		if err := phone.Open(link); err != nil {
			return err
		}
	}
	card, err := phone.Wait(ctx, func(card telegramsim.Message) bool { return card.ID > seen && len(card.Buttons) > 0 })
	if err == nil {
		_, err = phone.Tap(ctx, card, m.button)
	}
	return err
}

func (d *Demo) awaitLink(ctx context.Context) (string, error) {
	for {
		shown, changed := d.agent.snapshot()
		if shown.Link != "" {
			return shown.Link, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", fmt.Errorf("no QR code was shown: %w", ctx.Err())
		}
	}
}

// check compares the log, the gate's verdict, and the project itself, with the scene's expected outcome.
func (d *Demo) check(ctx context.Context, s scene, v gate.Verdict) error {
	rows, err := d.trail(ctx)
	if err != nil {
		return err
	}
	var end trailRow
	for _, r := range rows {
		if r.Event == "created" || slices.Contains([]client.Outcome{client.Confirmed, client.Declined, client.Expired, client.Failed}, client.Outcome(r.Event)) {
			end = r
		}
	}
	if end.Event != string(s.outcome) || end.Detail != string(s.reason) {
		return fmt.Errorf("ended as %s %q, and should have as %s %q", end.Event, end.Detail, s.outcome, s.reason)
	}
	if (v.Decision == gate.Refused) == (s.outcome == client.Confirmed) {
		return fmt.Errorf("ended as %s, but the gate said: %s", s.outcome, v.Reason)
	}
	var done bool
	switch s.task {
	case "push":
		done, err = d.agent.shop.pushed(ctx)
	case "clean":
		var left []string
		left, err = d.agent.shop.list()
		done = !slices.Contains(left, "drafts")
	default:
		return nil
	}
	if err == nil && done != (s.outcome == client.Confirmed) {
		return fmt.Errorf("ended as %s, but whether it was done is %v", s.outcome, done)
	}
	return err
}

func (d *Demo) printTrail(ctx context.Context, w io.Writer) error {
	rows, err := d.trail(ctx)
	if err != nil {
		return err
	}
	fmt.Fprint(w, "\n== The audit trail\n")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%.8s\t%s\t%s\t%s\n", r.Time.Local().Format(time.TimeOnly), r.Transaction, r.Event, r.Actor, r.Detail)
	}
	return table.Flush()
}
