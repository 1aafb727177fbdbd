package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"assent/gate/push"
)

// markerTTL is how long after its approval a push may reach the pre-push hook without a second question.
const markerTTL = 15 * time.Minute

// A pushApproval has been consumed at the host, for commits that git has not sent yet. A marker is a
// file that passes one on to the next pre-push hook that sees the same push.
type pushApproval struct {
	binding string
	at      time.Time
}

// DecidePush returns nil only if a pre-push hook may let git send the push. It calls finish once
// the push is allowed. If that fails git sends nothing, so the approval is kept for one repeat.
func (g *Gate) DecidePush(ctx context.Context, call Call, finish func() error) error {
	j, verdict := g.decide(ctx, call)
	switch verdict.Decision {
	case Refused:
		return errors.New(verdict.Reason)
	case Approved:
		j.push.at = time.Now()
	}
	err := finish()
	if err == nil {
		return nil
	}
	until := j.push.at.Add(markerTTL)
	if j.push.binding == "" || time.Now().After(until) || g.leaveMarker(j.push) != nil {
		return fmt.Errorf("%w, so nothing was pushed. Run the same push again", err)
	}
	return fmt.Errorf("%w, so nothing was pushed. The approval stands: retry the same push by %s, and this hook will not ask again", err, until.Format("15:04 MST"))
}

func (g *Gate) markerPath(binding string) string {
	return filepath.Join(g.cfg.CacheDir, "pushes", hash(binding))
}

// leaveMarker dates the marker by its approval, so that passing one on never extends its life.
func (g *Gate) leaveMarker(a pushApproval) error { return writeJSON(g.markerPath(a.binding), a.at) }

// approvedAlready takes the marker once, however many rules match the push.
func (g *Gate) approvedAlready(j *judgement, effect push.Plan) bool {
	if j.push.at.IsZero() && !effect.AtRemote {
		j.push = pushApproval{effect.Binding(), takeFresh(g.markerPath(effect.Binding()))}
	}
	return !j.push.at.IsZero()
}

// takeFresh returns the time of the approval in a marker, or zero if that is stale or gone. Of two
// processes, only one can remove it.
func takeFresh(path string) time.Time {
	at, ok := readJSON[time.Time](path)
	if !ok || os.Remove(path) != nil || time.Since(at).Abs() >= markerTTL {
		return time.Time{}
	}
	return at
}
