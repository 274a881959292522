package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// FuzzValue checks that the scanner accepts just what jsontext does.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		` {"a" : [1, -0.5e+3, true, false, null, {}], "b\n":"a long text, \"quoted\" \u00e9 é"} `, `"plain and long enough"`, `"\ud83d\ude00"`,
		`1.2.3`, `01`, `-`, `1e`, `[1,]`, `{"a":1,}`, `{"a" 1}`, `[1}`, `{1:2}`, `tru`, `"\x"`, `"\ud83d"`, `"\`, "\"eight by\ttes and more\"", "\"eight by\xfftes and more\"", "1\x00",
		strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var s Scanner
		s.Reset(text)
		raw, err := s.Value()
		valid := err == nil && s.Ended()
		if want := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); valid != want {
			t.Fatalf("valid is %t, want %t", valid, want)
		}
		var want string
		if valid && raw[0] == '"' && (json.Unmarshal(raw, &want) != nil || string(s.Content(raw)) != want) {
			t.Fatalf("got %q, want %q", s.Content(raw), want)
		}
	})
}
