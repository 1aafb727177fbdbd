//go:build chaos && linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
)

// An injection is one fault about to be injected: on which replica, and for how long, where that matters.
type injection struct {
	*deployment
	victim *replica
	lasts  time.Duration
}

// A fault returns once what it stopped runs again. One that waits for a call stays armed.
type fault struct {
	name   string
	strike func(injection, context.Context) error
}

var faults = []fault{
	{"kill -9", injection.killReplica},
	{"Postgres crash", injection.restartPostgres},
	{"link cut", injection.cutLink},
	{"commit lost", losing((*pgtest.Link).LoseNextCommit)},
	{"commit's reply lost", losing((*pgtest.Link).LoseNextCommitReply)},
	{"Telegram 429", failing(telegramsim.Fault{RetryAfter: 1})},
	{"Telegram 500", failing(telegramsim.Fault{Status: http.StatusInternalServerError})},
	{"Telegram's reply lost", failing(telegramsim.Fault{LoseReply: true})},
	{"Telegram time-out", injection.stallSend},
	{"update repeated", injection.repeatUpdates},
}

func (b injection) killReplica(ctx context.Context) error {
	if err := b.victim.kill(); err != nil {
		return err
	}
	pause(ctx, b.lasts)
	return b.start(ctx, b.victim)
}

func (b injection) restartPostgres(ctx context.Context) error {
	if err := b.crashPostgres(); err != nil {
		return err
	}
	pause(ctx, b.lasts)
	return b.startPostgres(ctx)
}

func (b injection) cutLink(ctx context.Context) error {
	b.victim.link.Cut()
	pause(ctx, b.lasts)
	b.victim.link.Restore()
	return nil
}

// losing arms every link, since only the replica that polls Telegram commits answers. It returns
// once the loss has happened on one of them.
func losing(arm func(*pgtest.Link)) func(injection, context.Context) error {
	return func(b injection, ctx context.Context) error {
		for i := range b.replicas {
			arm(b.replicas[i].link)
		}
		struck := func() bool {
			return !b.replicas[0].link.Armed() || !b.replicas[1].link.Armed() || !b.replicas[2].link.Armed()
		}
		if !eventually(ctx, time.Minute, struck) {
			return errors.New("no commit came to be lost")
		}
		return nil
	}
}

func failing(f telegramsim.Fault) func(injection, context.Context) error {
	return func(b injection, _ context.Context) error {
		for _, method := range []string{"sendMessage", "editMessageText", "answerCallbackQuery"} {
			b.telegram.Fail(method, 3, f)
		}
		b.telegram.Fail("getUpdates", 1, f)
		return nil
	}
}

func (b injection) stallSend(context.Context) error {
	select {
	case b.telegram.stalls <- struct{}{}:
	default: // the last one is still armed
	}
	return nil
}

func (b injection) repeatUpdates(ctx context.Context) error {
	for range 5 {
		if len(b.telegram.Calls("answerCallbackQuery")) > 0 {
			b.telegram.RepeatUpdate()
		}
		pause(ctx, b.lasts/5)
	}
	return nil
}

// shuffleRound returns every fault once, with the steps of a script among them in their own order.
func shuffleRound(random *rand.Rand, script []fault) (round []fault) {
	for _, i := range random.Perm(len(faults) + len(script)) {
		if i < len(faults) {
			round = append(round, faults[i])
		} else {
			round, script = append(round, script[0]), script[1:]
		}
	}
	return round
}

// injectFaults injects one fault for each cue, in shuffled rounds, and counts them by name. Only a whole round
// has the script, which is finished even if time runs out.
func (s *deployment) injectFaults(ctx context.Context, random *rand.Rand, script []fault, cues <-chan int) (dealt map[string]int, err error) {
	dealt = map[string]int{}
	deal := func(f fault) {
		b := injection{s, &s.replicas[random.IntN(len(s.replicas))], time.Duration(100+random.IntN(700)) * time.Millisecond}
		if err == nil {
			if err = f.strike(b, ctx); err != nil {
				err = fmt.Errorf("%s: %w", f.name, err)
			}
			dealt[f.name]++
		}
	}
	var round []fault
	for left := range cues {
		if len(round) == 0 {
			if left+1 < len(faults)+len(script) {
				script = nil
			}
			round = shuffleRound(random, script)
		}
		deal(round[0])
		round = round[1:]
	}
	for _, f := range round {
		if slices.ContainsFunc(script, func(step fault) bool { return step.name == f.name }) {
			deal(f)
		}
	}
	return dealt, err
}

// wantRefusalsMet fails a run in which the simulator's faults were armed but never triggered.
func (tg *telegram) wantRefusalsMet(t *testing.T) {
	t.Helper()
	replies := map[int]int{}
	for _, call := range tg.Calls("") {
		replies[call.Status]++
	}
	t.Logf("Telegram's replies by status: %v", replies)
	if replies[http.StatusTooManyRequests] == 0 || replies[http.StatusInternalServerError] == 0 {
		t.Error("the bot did not meet both a 429 and a 500")
	}
}
