package slack

import (
	"context"
	"errors"
	"fmt"
)

var errOutsider = errors.New("not known to be a member")

// admit returns errOutsider unless a deed is by a member of the app's workspace or, on Enterprise Grid,
// of its organisation. There Slack may name any of a member's workspaces, or the organisation itself.
// People from Slack Connect come with another workspace too, so Slack is asked whose the user is.
func (a *App) admit(ctx context.Context, d deed) error {
	home := a.home.Load()
	switch {
	case d.team == home.ID:
		return nil
	case home.Organisation == "":
		return errOutsider
	case d.team == home.Organisation:
		return nil
	}
	user, err := a.api.GetUserInfoContext(ctx, d.from.ID)
	switch {
	case refusedWith(err, []string{"missing_scope"}):
		return fmt.Errorf("%w: on Enterprise Grid the app needs the scope users:read to tell; add it, and install the app again", errOutsider)
	case refusedWith(err, []string{"user_not_found", "user_not_visible"}):
		return errOutsider
	case err != nil:
		return fmt.Errorf("%w: %w", errAgain, a.redact(err))
	case user.Enterprise.EnterpriseID != home.Organisation || user.IsStranger || user.Deleted:
		return errOutsider
	}
	return nil
}
