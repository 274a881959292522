package input

import "bytes"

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
	err := d.decode(raw, func() error {
		for d.PeekKind() != '}' {
			quoted, err := d.ReadValue()
			if err != nil {
				return err
			}
			name := string(d.content(quoted))
			value, err := d.ReadValue()
			if err != nil {
				return err
			}
			end := int(d.InputOffset())
			members = append(members, member{name, raw[end-len(value) : end]})
		}
		return nil
	})
	return members, err
}
