package proxy_test

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"assent/gate/proxy"
)

const (
	ping        = `{"jsonrpc":"2.0","id":"ping","method":"ping"}`
	deleteOrder = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_order"}}`
	listOrders  = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"list_orders"}}`
	tools       = `{"tools":[{"name":"list_orders"},{"name":"delete_order"},{"name":"run_command"}]}`
)

// listed returns the two ends of a proxy that has seen the server's tools.
func (l *laptop) listed() (client, server *pipe) {
	client, server = l.command()
	client.passes(`{"jsonrpc":"2.0","id":0,"method":"tools/list"}`, server)
	server.passes(`{"jsonrpc":"2.0","id":0,"result":`+tools+`}`, client)
	return client, server
}

// answers replies to a request.
func (p *pipe) answers(request, member string) {
	p.say(`{"jsonrpc":"2.0",` + regexp.MustCompile(`"id":[^,]*`).FindString(request) + `,` + member + `}`)
}

// ambiguous has messages that some server would read as a call that the gate has not judged, with a word of the refusal.
var ambiguous = map[string]string{
	`{"id":1,"method":"ping","method":"tools/call","params":{"name":"delete_order"}}`:                              "twice",
	`{"id":1,"method":"ping","Method":"tools/call","params":{"name":"delete_order"}}`:                              "spelled",
	`{"id":1,"METHOD":"tools/call","params":{"name":"delete_order"}}`:                                              "spelled",
	`{"id":1,"method\u0000":"tools/call","params":{"name":"delete_order"}}`:                                        "zero byte",
	`{"id":1,"method":"Tools/Call","params":{"name":"delete_order"}}`:                                              "spelled",
	`{"id":1,"method":"tools/call\u0000x","params":{"name":"delete_order"}}`:                                       "spelled",
	`{"id":1,"method":["tools/call"],"params":{"name":"delete_order"}}`:                                            "not a string",
	`{"id":1,"method":"tools/call","params":{"name":"list_orders"},"paramſ":{"name":"delete_order"}}`:              "spelled",
	`{"id":1,"method":"tools/call","params":{"name":"list_orders","n\u0061me":"delete_order"}}`:                    "twice",
	`{"id":1,"method":"tools/call","params":{"name":"archive\u0000"}}`:                                             "control character",
	`{"id":1,"method":"tools/call","params":["delete_order",{}]}`:                                                  "not a JSON object",
	`{"id":1,"method":"tools/call","params":{"name":"run_command","Arguments":{"command":"halt"}}}`:                "spelled",
	`{"id":1,"method":"tools/call","params":{"name":"run_command","arguments":"{\"command\":\"halt\"}"}}`:          "not an object",
	`{"id":1,"method":"tools/call","params":{"name":"list_orders","arguments":{"a":[{"sql":"1","sql":"2"}]}}}`:     "twice",
	`{"id":1,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"ls","Command":"halt"}}}`: "letter case",
	`{"id":1,"method":"tools/call","params":{"name":"list_orders","arguments":{"a":"` + "\xff" + `"}}}`:            "UTF-8",
	`{"method":"tools/call","params":{"name":"delete_order"}}`:                                                     "needs an id",
	`{"id":null,"method":"tools/call","params":{"name":"delete_order"}}`:                                           "needs an id",
	`{"id":1,"method":"tools/call","params":{"name":"delete_order"},}`:                                             "valid JSON",
	`{"id":1,"method":"tools/call","params":{"name":"delete_order","arguments":{},"input":{"everything":true}}}`:   "no approver would be shown",
	`{"id":1,"method":"tools\/c\u0061ll","params":{"name":"delete_order"}}`:                                        "not logged in",
	`{"id":1,"method":"tools/call","params":{"name":"run_command","arguments":{"command":"terraform destroy"}}}`:   "not logged in",
	`{"id":1,"method":"tools/call","params":{"name":"delete_order","requestState":"made up","inputResponses":{}}}`: "start the call again",
	"\uFEFF" + deleteOrder:                    "not logged in",
	ping + deleteOrder:                        "valid JSON",
	`[` + ping + `,` + deleteOrder + `]`:      "each call by itself",
	`[` + initialize + `,` + listOrders + `]`: "part of a batch",
	`[[` + deleteOrder + `]]`:                 "not a JSON object",
}

func TestAmbiguousLineNeverReachesTheServer(t *testing.T) {
	client, server := newLaptop(t).listed()
	for line, cause := range ambiguous {
		client.say(line)
		client.hears("Assent did not", cause)
		client.passes(ping, server)
	}
	client.say(`{"id":7,"method":"ping","params":{"a":` + "\r" + deleteOrder + "\r}}")
	client.hears(`"id":7`, "carriage return")
	client.say(`{"id":8,"method":"ping","params":{"a":"` + strings.Repeat("x", 65<<20) + `"}}` + deleteOrder)
	client.hears(`"id":8`, "64 MiB")
	client.passes(ping, server)
}

func TestAllElsePassesByteForByte(t *testing.T) {
	client, server := newLaptop(t).listed()
	for _, line := range []string{
		`{ "method" : "tools/call", "id":1e3, "params":{"arguments":{"n":1.10,"s":"<\u00e9\ud83d"},"name":"list_orders","task":{}},"extra":1}`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"list_orders","arguments":{"a":"` + strings.Repeat("x", 1<<20) + `"}}}`,
		`{"jsonrpc":"2.0","id":4,"method":"future/method","params":[{"a":1,"A":2}]}`,
		`{"jsonrpc":"2.0","id":"s1","result":{"role":"assistant"}}`,
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":99}}`,
		`[` + ping + `, ` + listOrders + `]`,
	} {
		client.passes(line, server)
		server.passes(line, client)
	}
	server.passes("Server started, says a careless log line\r", client)
	client.say(ping + "\r\n")
	server.hears(ping)
}

func TestHintIsReadAgainWhenTheListChanges(t *testing.T) {
	client, server := newLaptop(t).listed()
	client.passes(listOrders, server)
	server.passes(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`, client)

	client.say(listOrders)
	server.answers(server.hears("tools/list"), `"error":{"code":-32603,"message":"Busy"}`)
	client.hears(`"id":2`, "cannot be read: Busy")

	client.say(listOrders)
	list := server.hears("tools/list")
	server.passes(`{"jsonrpc":"2.0","id":"s1","method":"roots/list"}`, client)
	client.passes(`{"jsonrpc":"2.0","id":"s1","result":{"roots":[]}}`, server)
	server.answers(list, `"result":{"tools":[{"name":"LIST_ORDERS","inputSchema":true,"annotations":{"destructiveHint":true}}]}`)
	client.hears(`"id":2`, "not logged in")
}

func TestCallsKeepTheirOrderAndOutliveTheClientsOutput(t *testing.T) {
	client, server := newLaptop(t).command()
	client.say(listOrders + "\n" + ping)
	client.l.must(client.WriteCloser.Close())
	server.answers(server.hears("tools/list"), `"error":{"code":-32601,"message":"No such method"}`)
	server.hears(listOrders)
	server.hears(ping)
	server.passes(`{"jsonrpc":"2.0","id":2,"result":{"content":[]}}`, client)
}

func TestCallForATaskIsHeldAndRefusedWithAnError(t *testing.T) {
	l := newLaptop(t).withHost()
	client, server := l.listed()
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_order","task":{"ttl":1000}}}`
	client.say(call)
	l.developer.NextCard().Tap("Deny")
	client.hears(`"error":{`, "denied")
	client.say(call)
	l.developer.NextCard().Tap("Approve")
	server.hears(call)
}

func TestQuestionIsWithdrawnWhenEitherSideLeaves(t *testing.T) {
	l := newLaptop(t).withHost()
	for side := range 2 {
		client, server := l.listed()
		client.say(deleteOrder)
		card := l.developer.NextCard()
		l.must([]*pipe{client, server}[side].WriteCloser.Close())
		client.hears("interrupted")
		card.Closed()
	}
}

func TestRequestThatTheServerNoLongerReadsIsAnswered(t *testing.T) {
	l := newLaptop(t)
	deaf := proxy.Command{Args: []string{"sh", "-c", "exec <&-; echo closed; exec tail -f /dev/null"}}
	client := l.stdio(func(in io.Reader, out io.Writer) { _ = l.guard.ServeCommand(t.Context(), in, out, deaf) })
	client.hears("closed")
	client.say(ping)
	client.hears(`"id":"ping"`, "stopped reading")
}
