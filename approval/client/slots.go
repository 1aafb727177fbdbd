package client

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Slots holds a request's values by slot name.
type Slots map[string]string

// UnmarshalJSON takes strings, and also numbers and booleans exactly as they are written.
// A null counts as absent.
func (s *Slots) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return errors.New("slot_values must be an object")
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
