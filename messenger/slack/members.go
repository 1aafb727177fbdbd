package slack

import (
	"context"
	"errors"
	"fmt"
)

var errOutsider = errors.New("not known to be a member")

// checkMember returns errOutsider unless an interaction is by a member of the app's workspace or, on Enterprise Grid,
// of its organisation. There Slack may name any of a member's workspaces, or the organisation itself.
// People from Slack Connect come with another workspace too, so it asks Slack for the user's organisation.
func (a *App) checkMember(ctx context.Context, it interaction) error {
	home := a.home.Load()
	switch {
	case it.team == home.ID:
		return nil
	case home.Organisation == "":
		return errOutsider
	case it.team == home.Organisation:
		return nil
	}
	user, err := a.api.GetUserInfoContext(ctx, it.from.ID)
	switch {
	case refusedWith(err, []string{"missing_scope"}):
		return fmt.Errorf("%w: on Enterprise Grid the app needs the scope users:read to tell; add it, and install the app again", errOutsider)
	case refusedWith(err, []string{"user_not_found", "user_not_visible"}):
		return errOutsider
	case err != nil:
		return fmt.Errorf("%w: %w", errRetry, a.redact(err))
	case user.Enterprise.EnterpriseID != home.Organisation || user.IsStranger || user.Deleted:
		return errOutsider
	}
	return nil
}
