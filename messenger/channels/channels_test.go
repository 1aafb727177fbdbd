package channels_test

import (
	"slices"
	"testing"

	"assent/approval/policy"
	"assent/messenger/channels"
)

func TestAPolicyCanNameExactlyTheListedChannels(t *testing.T) {
	t.Parallel()
	var listed []string
	for _, channel := range channels.All {
		listed = append(listed, channel.Name)
	}
	if known := policy.ChatChannels(); !slices.Equal(listed, known) {
		t.Errorf("the list has %q, but approval/policy/channel.go has id formats for %q", listed, known)
	}
}

func TestEachChannelReadsTheVariablesThatItDocuments(t *testing.T) {
	t.Parallel()
	for _, channel := range channels.All {
		for _, value := range []string{"", "set"} {
			setUp, err := channel.NewSettings().Load(func(variable string) string {
				if slices.Contains(channel.Variables, variable) {
					return value
				}
				return ""
			}, "")
			if err != nil || setUp != (value != "") {
				t.Errorf("%s with its variables %q: set up is %v, %v", channel.Name, value, setUp, err)
			}
		}
	}
}
