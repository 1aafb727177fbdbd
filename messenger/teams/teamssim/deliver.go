package teamssim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"assent/internal/wait"
)

// Post sends an activity once, with any Authorization header, and returns the bot's answer.
func (s *Server) Post(activity Object, authorization string) (status int, body []byte, err error) {
	endpoint := read(s, func() string { return s.endpoint })
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, endpoint, bytes.NewReader(must(json.Marshal(activity))))
	if err != nil {
		return 0, nil, err
	}
	req.Close = true // the bot may restart
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	req.Header.Set("Authorization", authorization)
	resp, err := s.http.Client().Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	return resp.StatusCode, body, err
}

// Deliver signs and sends an activity, and returns the line that a press shows its sender. It does not
// try again after an error.
func (s *Server) Deliver(activity Object) (toast string, err error) {
	toast, err = s.attempt(activity)
	if err == nil && read(s, func() bool { return s.loseAcks }) {
		s.change(func() { s.pending++ })
		s.sending.Go(func() { s.repeat(activity) })
	}
	return toast, err
}

func (s *Server) attempt(activity Object) (string, error) {
	status, body, err := s.Post(activity, Sign(s.Token(fmt.Sprint(activity["serviceUrl"]))))
	switch {
	case err != nil:
		return "", err
	case status != http.StatusOK:
		return "", fmt.Errorf("the bot answered %d: %s", status, body)
	case activity["type"] != "invoke":
		return "", nil
	}
	var answer struct {
		StatusCode  int
		Type, Value string
	}
	if decodeStrictly(body, &answer) != nil || answer.StatusCode != http.StatusOK || answer.Type != "application/vnd.microsoft.activity.message" {
		return "", fmt.Errorf("the bot answered a press with %s", body)
	}
	return answer.Value, nil
}

// repeat sends an activity again once acknowledgements arrive, until the bot takes it.
func (s *Server) repeat(activity Object) {
	if s.Wait(s.ctx, func() bool { return !read(s, func() bool { return s.loseAcks }) }) != nil {
		return
	}
	taken := func() (bool, error) {
		_, err := s.attempt(activity)
		return err == nil, nil
	}
	if wait.Poll(s.ctx, 20*time.Millisecond, taken) == nil {
		s.change(func() { s.pending-- })
	}
}

// LoseAcknowledgements has Teams behave as if the bot's answers came too late, and so send each activity again.
func (s *Server) LoseAcknowledgements(lose bool) { s.change(func() { s.loseAcks = lose }) }

// Unacknowledged counts the activities that are still to be sent again.
func (s *Server) Unacknowledged() int { return read(s, func() int { return s.pending }) }
