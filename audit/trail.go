package audit

// TrailOf is an SQL expression for the texts of a transaction's entries, in order. It scans into a []json.RawMessage.
func TrailOf(transaction string) string {
	return `ARRAY(SELECT body FROM audit_entries WHERE transaction_id = ` + transaction + ` ORDER BY id)`
}
