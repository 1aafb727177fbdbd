package client_test

import (
	"encoding/json"
	"strings"
	"testing"

	"assent/approval/client"
)

func TestSlotGivenTwiceIsRefused(t *testing.T) {
	t.Parallel()
	var slots client.Slots
	if err := json.Unmarshal([]byte(`{"branch": "topic", "force": null, "branch": "main"}`), &slots); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v, with error %v", slots, err)
	}
}
