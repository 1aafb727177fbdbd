package gate

// Sign returns a signature that only this machine's login can make, for a file that passes a verdict
// from one process to another. It returns "" if there is no login.
func (g *Gate) Sign(items ...string) string {
	if g.cfg.Login == nil {
		return ""
	}
	return g.keyed(hash("signature", g.cachePath(), hash(items...)))
}
