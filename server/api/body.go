package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/labstack/echo/v4"
)

const (
	maxForm = 256 << 10
	// maxJSON has room for a gate's largest values even if each byte is written as a six-byte escape.
	// Only a caller with a credential gets that far.
	maxJSON = 4 << 20
)

// readBody returns the request's body, which is valid UTF-8 and has no byte order mark.
func readBody(c echo.Context, limit int64) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(c.Response().Writer, c.Request().Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, refuse("request_too_large", fmt.Sprintf("The body is over %d KiB. Send a summary, and the hash of the whole as binding.", limit>>10))
	}
	if err != nil {
		return nil, malformed("The body did not arrive whole. Send the request again.")
	}
	// The JSON decoder would silently replace bad bytes, and the approver would see another text.
	if !utf8.Valid(body) {
		return nil, malformed("The body is not valid UTF-8. Save or encode it as UTF-8.")
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

// readForm decodes a form-encoded body. The URL's query is left out: a secret there would reach logs.
func readForm(c echo.Context) (url.Values, error) {
	body, err := readBody(c, maxForm)
	if err != nil {
		return nil, err
	}
	body = bytes.TrimSpace(body)
	form, err := url.ParseQuery(string(body))
	if err != nil || bytes.HasPrefix(body, []byte("{")) {
		return nil, malformed("The body must be form-encoded, as in grant_type=client_credentials.")
	}
	return form, nil
}

// readJSON decodes a body that is exactly one JSON object. Its errors never repeat a value.
func readJSON[T any](c echo.Context) (T, error) {
	var value T
	body, err := readBody(c, maxJSON)
	if err != nil {
		return value, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return value, malformed(`The body must be a JSON object in UTF-8, such as {"action_type": "..."}.`)
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, malformed(explainJSON(err))
	}
	if hasHalfPair(body) {
		return value, malformed("A string contains half of a surrogate pair, which is not text. Send bytes that are not UTF-8 as escapes of your own.")
	}
	return value, nil
}

// hasHalfPair finds an unpaired surrogate in valid JSON. The decoder would replace it with U+FFFD, so that different
// values became equal.
func hasHalfPair(body []byte) bool {
	for {
		_, escape, found := bytes.Cut(body, []byte(`\`))
		if !found {
			return false
		}
		body = escape[1:]
		if first := codeUnit(escape); utf16.IsSurrogate(first) {
			if escape[5] != '\\' || utf16.DecodeRune(first, codeUnit(escape[6:])) == utf8.RuneError {
				return true
			}
			body = escape[11:]
		}
	}
}

// codeUnit reads what follows a backslash, and returns 0 unless that is uXXXX.
func codeUnit(escape []byte) rune {
	if escape[0] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(escape[1:5]), 16, 16)
	return rune(unit)
}

func explainJSON(err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("The body is not valid JSON at byte %d: %v. Send one JSON object and nothing after it.", syntax.Offset, syntax)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Sprintf("%s has a value of the wrong type. Send %s there.", mismatch.Field, jsonKinds[mismatch.Type.Kind()])
	}
	return err.Error() + "."
}

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "a string",
	reflect.Int:    "a whole number",
	reflect.Bool:   "true or false",
	reflect.Slice:  "an array",
	reflect.Map:    "an object",
}
