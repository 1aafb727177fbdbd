package edge

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"
)

// failuresPerMinute is both the rate and the burst of failures that an address is allowed.
const failuresPerMinute = 30

// Failures counts failed attempts by address, on this replica. They are not audited, so that unauthenticated callers
// cannot fill a log that is never trimmed.
type Failures struct{ left [buckets]*rate.Limiter }

// NewFailures returns a count in which nobody has failed.
func NewFailures() *Failures {
	f := new(Failures)
	for i := range f.left {
		f.left[i] = rate.NewLimiter(rate.Every(time.Minute/failuresPerMinute), failuresPerMinute)
	}
	return f
}

// Add counts a failure of r's sender.
func (f *Failures) Add(r *http.Request) { f.left[Bucket(r)].Allow() }

// TooMany reports whether r's sender has used up its failures.
func (f *Failures) TooMany(r *http.Request) bool { return f.left[Bucket(r)].Tokens() < 1 }

// Guesses keeps a flood of wrong secrets from using up the database's connections. It locks out nobody who has a right
// secret: look-ups from addresses that keep failing just run one at a time.
type Guesses struct {
	*Failures
	wrong error
	turn  chan struct{}
}

// NewGuesses returns a guard for look-ups that give the error wrong for a wrong secret.
func NewGuesses(wrong error) *Guesses {
	return &Guesses{Failures: NewFailures(), wrong: wrong, turn: make(chan struct{}, 1)}
}

// Try calls lookUp, and counts a wrong secret against r's sender. Read r's body first, so that a slow sender cannot
// block the others.
func Try[T any](ctx context.Context, g *Guesses, r *http.Request, lookUp func() (T, error)) (found T, err error) {
	if g.TooMany(r) {
		select {
		case g.turn <- struct{}{}:
			defer func() { <-g.turn }()
		case <-ctx.Done():
			return found, ctx.Err()
		}
	}
	if found, err = lookUp(); errors.Is(err, g.wrong) {
		g.Add(r)
	}
	return found, err
}
