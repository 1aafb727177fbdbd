package server_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/server/servertest"
)

// BenchmarkRetention approves requests with a command of 500 characters, and then lets retention take them all.
func BenchmarkRetention(b *testing.B) {
	const transactions = 3000
	h := servertest.New(b, servertest.WithPolicy(servertest.Policy+"retention: 10d\n"), servertest.WithInbox(), servertest.WithoutBot())
	session, began := h.Session("developer"), time.Now()
	for range transactions {
		var command strings.Builder
		for command.Len() < 500 {
			command.WriteString(rand.Text()[:9] + " ")
		}
		id := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "topic", "command": command.String()}, QR: new(false)}).TransactionID
		_, err := h.Approvals.People.AnswerOnWeb(h.Ctx, approval.WebAnswer{By: session, Token: approvalForm(h, id, "developer").Get("card"), Approve: true})
		h.Must(err)
	}
	approving := time.Since(began)
	h.Rewrite("transactions", `ended_at = '2020-01-01', progress = jsonb_set(progress, '{ended_at}', '"2020-01-01T00:00:00Z"')`)
	h.Must(h.Audit.Seal(h.Ctx))
	_, whole, err := h.Compact(h.Ctx)
	h.Must(err)

	began = time.Now()
	done, err := h.Approvals.Operator.Retain(h.Ctx)
	retaining := time.Since(began)
	if h.Must(err); done.Transactions != transactions {
		b.Fatalf("retention took %d transactions", done.Transactions)
	}
	_, left, err := h.Compact(h.Ctx)
	h.Must(err)
	began = time.Now()
	revoke(h)

	b.ReportMetric(float64(time.Since(began))/float64(approving), "revoking/approving")
	b.ReportMetric(float64(retaining)/float64(approving), "retaining/approving")
	b.ReportMetric(float64(whole)/transactions, "bytes/transaction")
	b.ReportMetric(float64(left)/float64(whole), "left/whole")
	b.ReportMetric(approving.Seconds(), "s-approving")
}
