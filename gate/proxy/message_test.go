package proxy

import (
	"bytes"
	"encoding/json"
	"testing"
)

// encoding/json is a lenient reader: it ignores letter case, and takes the last of two keys.
func FuzzLenientServerReadsTheCallThatWasJudged(f *testing.F) {
	f.Add([]byte(`{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":[{"c":1}]}}}`))
	f.Add([]byte(`{"id":1,"method":"ping","Method":"tools/call","params":{"name":"a","Name":"b"}}`))
	f.Add([]byte(`[{"id":"1","method":"tools/call","params":{"name":"a"}},{"id":2,"result":{}}]`))
	f.Fuzz(func(t *testing.T, line []byte) {
		p, err := parseLine(line)
		if err != nil {
			if answer := p.invalid(err); !json.Valid(answer) {
				t.Fatalf("the answer is %s", answer)
			}
			return
		}
		var read []struct {
			Method string
			Params struct {
				Name      string
				Arguments *json.RawMessage
			}
		}
		text := p.text
		if !p.isBatch {
			text = []byte("[" + string(text) + "]")
		}
		_ = json.Unmarshal(text, &read) // other methods have other parameters
		for i, m := range read {
			judged := p.messages[i]
			if m.Method != judged.method || m.Method == methodCall && (m.Params.Name != judged.tool || m.Params.Arguments != nil && !bytes.Equal(*m.Params.Arguments, judged.arguments)) {
				t.Fatalf("read %+v, judged %+v", m, judged)
			}
		}
	})
}
