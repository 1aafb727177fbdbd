package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Slots has a request's values by slot name.
type Slots map[string]string

// UnmarshalJSON takes strings, and also numbers and booleans exactly as they are written.
// A null counts as absent.
func (s *Slots) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return errors.New("slot_values must be an object")
	}
	if members(data) != len(raw) {
		return errors.New("slot_values names a slot twice")
	}
	*s = make(Slots, len(raw))
	for name, value := range raw {
		text := string(value)
		switch value[0] {
		case 'n':
			continue
		case '{', '[':
			return fmt.Errorf("slot %.64q must be a string, a number or a boolean", name)
		case '"':
			if err := json.Unmarshal(value, &text); err != nil {
				return fmt.Errorf("slot %.64q: %w", name, err)
			}
		}
		(*s)[name] = text
	}
	return nil
}

// members counts the members of a valid JSON object, repeated names included.
func members(object []byte) (n int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, _ = decoder.Token(); decoder.More(); n++ {
		_, _ = decoder.Token()
		_ = decoder.Decode(new(json.RawMessage))
	}
	return n
}
