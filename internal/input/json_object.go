package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lake/lake/internal/input/jsonscan"
	"github.com/lake/lake/internal/valuetext"
)

// recordDecoder decodes one record after another.
type recordDecoder struct{ jsonscan.Scanner }

// decode calls members at a record's opening brace.
func (d *recordDecoder) decode(record []byte, members func() error) error {
	if d.Reset(record); d.Peek() != '{' {
		return fmt.Errorf("%s is not a JSON object: each record must be one, with a key for each column", valuetext.Excerpt(record))
	}
	err := members()
	if err == nil {
		if !d.Ended() {
			return errors.New("text follows the JSON object: put each record on a line of its own")
		}
		return nil
	}
	malformed := jsonscan.Check(record) // a value may have been refused only for that
	if errors.Is(malformed, io.ErrUnexpectedEOF) {
		return errors.New("the JSON object is never closed: the record is cut short, or has a line break in it")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](malformed); ok {
		near := record[min(max(int(syntax.ByteOffset)-12, 0), len(record)):]
		return fmt.Errorf("the record is not valid JSON: %w, near %s", syntax.Err, valuetext.Excerpt(near))
	}
	return err
}

// member is a key of a JSON object and its value, as written.
type member struct {
	name string
	raw  []byte
}

// object is a JSON object taken apart; nil stands for null.
type object []member

func (o object) get(name string) []byte {
	for _, m := range o {
		if m.name == name {
			return m.raw
		}
	}
	return nil
}

func isNull(raw []byte) bool { return len(raw) == 0 || raw[0] == 'n' }

// split takes an object apart. Its values refer to raw.
func (d *recordDecoder) split(raw []byte) (object, error) {
	if len(raw) == 0 || string(bytes.TrimSpace(raw)) == "null" {
		return nil, nil
	}
	members := object{}
	err := d.decode(raw, func() (err error) {
		for more := d.Open(); more; more, err = d.Next('}') {
			_, name, err := d.Key()
			if err != nil {
				return err
			}
			m := member{name: string(name)}
			if m.raw, err = d.Value(); err != nil {
				return err
			}
			members = append(members, m)
		}
		return err
	})
	return members, err
}
