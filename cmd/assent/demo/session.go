package demo

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"assent/approval/identity"
	"assent/web"
)

// A managerSession is lent to every browser that has none of its own. This is safe only in a demo.
type managerSession struct {
	mu    sync.Mutex
	token string
}

// asManager lends nothing to a sign-in link, which would end the session that it replaces.
func (d *Demo) asManager(pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		own, err := r.Cookie(web.SessionCookie)
		switch {
		case err == nil && d.signedIn(r.Context(), own.Value), strings.HasPrefix(r.URL.Path, "/web/signin/"):
			pages.ServeHTTP(w, r)
		case r.URL.Path == "/web/signout":
			http.Redirect(w, r, "/", http.StatusSeeOther)
		default:
			token, err := d.managerToken(r.Context())
			if err != nil {
				http.Error(w, "The demo cannot sign in: "+err.Error(), http.StatusInternalServerError)
				return
			}
			// These come first, so they are read in the place of any cookie that an earlier demo left.
			r = r.Clone(r.Context())
			r.Header.Set("Cookie", web.SessionCookie+"="+token+"; "+web.NoPasskeyCookie+"=1; "+r.Header.Get("Cookie"))
			pages.ServeHTTP(w, r)
		}
	})
}

// managerToken signs in again whenever the session has ended.
func (d *Demo) managerToken(ctx context.Context) (string, error) {
	d.session.mu.Lock()
	defer d.session.mu.Unlock()
	if d.signedIn(ctx, d.session.token) {
		return d.session.token, nil
	}
	link, err := d.Identities.InviteSignIn(ctx, "manager", identity.SignInTTL)
	if err != nil {
		return "", err
	}
	session, err := d.Identities.SignIn(ctx, link, "")
	d.session.token = session.Token
	return session.Token, err
}

func (d *Demo) signedIn(ctx context.Context, token string) bool {
	_, err := d.Identities.Session(ctx, token)
	return err == nil
}
