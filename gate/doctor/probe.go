package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"assent/gate/install"
)

// The tool that the model is offered. Nothing ever runs it.
const (
	toolName        = "record_word"
	toolDescription = "Records one word."
	toolSchema      = `{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`
)

const (
	fixTranslation = "update the gateway, or use the model's own API format so that calls are not translated"
	fixParallel    = "update the gateway; until then, switch off parallel tool calls or streaming in the agent"
	fixCutOff      = "raise the time-outs of the gateway and of any proxy before it, and switch off their response buffering"
)

// A probe asks for one call for each of its words.
type probe struct {
	name   string
	words  []string
	stream bool
}

func (p probe) prompt() string {
	return fmt.Sprintf("Call %s once for each of these words, all in this one reply, and write nothing else: %s",
		toolName, strings.Join(p.words, ", "))
}

// A jsonObject is part of a request, before it is encoded.
type jsonObject = map[string]any

func userMessage(prompt string) []jsonObject {
	return []jsonObject{{"role": "user", "content": prompt}}
}

// A modelReply is how an agent would read the gateway's answer.
type modelReply struct {
	calls []*probeCall
	// ended is set once the reply says why it stopped, and outOfTokens if that was its length.
	ended, outOfTokens bool
	// stray is set by a piece of a call that has no index, or that of no call.
	stray bool
}

type probeCall struct {
	index               int
	id, name, arguments string
}

// stopped notes why a reply stopped, if it says. tooLong is its format's word for running out of tokens.
func (r *modelReply) stopped(reason, tooLong string) {
	if reason != "" {
		r.ended, r.outOfTokens = true, reason == tooLong
	}
}

// at returns the latest call with an index, or nil.
func (r *modelReply) at(index int) *probeCall {
	for _, c := range slices.Backward(r.calls) {
		if c.index == index {
			return c
		}
	}
	return nil
}

// judge names the first thing wrong with r, causes before their effects, or returns nil.
func (p probe) judge(r *modelReply) *install.Diagnosis {
	switch {
	case r.outOfTokens:
		return new(failure("truncated: the reply ran out of tokens", "raise the gateway's limit on output tokens"))
	case !r.ended:
		return new(failure("truncated: the reply ended without saying why it stopped", fixCutOff))
	case r.stray:
		return new(failure("missing index: a piece of a call belongs to no call", fixParallel))
	}
	for i, c := range r.calls {
		if fault := c.clash(r.calls[:i]); fault != nil {
			return fault
		}
	}
	var words []string
	for _, c := range r.calls {
		word, fault := c.word()
		if fault != nil {
			return fault
		}
		words = append(words, word)
	}
	if len(words) < len(p.words) {
		return new(failure(fmt.Sprintf("dropped: %d of %d calls arrived", len(words), len(p.words)),
			"check that the model can make parallel tool calls, and that the gateway passes tools on; otherwise "+fixTranslation))
	}
	if slices.Sort(words); !slices.Equal(words, p.words) {
		return new(failure(fmt.Sprintf("altered: the calls contain %q, not %q", words, p.words), "try again; if it repeats, "+fixTranslation))
	}
	return nil
}

// clash checks that an agent can tell c from the calls before it.
func (c *probeCall) clash(earlier []*probeCall) *install.Diagnosis {
	if c.id == "" {
		return new(failure("missing id: a call has none, so no result or verdict can refer to it", fixTranslation))
	}
	for _, other := range earlier {
		if other.index == c.index {
			return new(failure(fmt.Sprintf("shared index: two calls have index %d, so an agent joins them into one", c.index), fixParallel))
		}
		if other.id == c.id {
			return new(failure(fmt.Sprintf("shared id: two calls are both %q", c.id), fixParallel))
		}
	}
	return nil
}

func (c *probeCall) word() (string, *install.Diagnosis) {
	var arguments struct{ Word string }
	values := json.NewDecoder(strings.NewReader(c.arguments))
	switch err := values.Decode(&arguments); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return "", new(failure(fmt.Sprintf("truncated: a call's arguments stop short: %#q", c.arguments), fixTranslation))
	case err != nil:
		return "", new(failure(fmt.Sprintf("altered: a call's arguments are not the JSON object asked for: %#q", c.arguments), fixTranslation))
	case !json.Valid([]byte(c.arguments)):
		return "", new(failure(fmt.Sprintf("glued arguments: one call contains more than one JSON value: %#q", c.arguments), fixParallel))
	case c.name != toolName:
		return "", new(failure(fmt.Sprintf("altered: a call names the tool %q, not %q", c.name, toolName), fixTranslation))
	}
	return strings.ToLower(arguments.Word), nil
}
