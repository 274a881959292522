package stream

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const errNotWestern = ContentError("the text is neither UTF-8 nor plain Windows-1252: " +
	"name its encoding with --encoding, such as windows-1250, windows-1251, shift_jis or gbk")

// Decode returns the text of r as UTF-8, without a byte-order mark. If no
// encoding is named it tells UTF-8, UTF-16 and Windows-1252 apart. Text taken
// for UTF-8 is passed on unchecked.
func Decode(r *bufio.Reader, encoding string) (io.Reader, error) {
	name := strings.ToLower(encoding)
	switch {
	case HasPrefix(r, "\xff\xfe\x00\x00"), HasPrefix(r, "\x00\x00\xfe\xff"):
		return nil, ContentError("the text is UTF-32: save it as UTF-8")
	case skip(r, "\xef\xbb\xbf"):
		name = "utf-8"
	case skip(r, "\xff\xfe"):
		name = "utf-16le"
	case skip(r, "\xfe\xff"):
		name = "utf-16be"
	case name == "" || name == "utf-16":
		if head, _ := r.Peek(2); len(head) == 2 && head[0] == 0 && head[1] != 0 {
			name = "utf-16be"
		} else if len(head) == 2 && head[0] != 0 && head[1] == 0 {
			name = "utf-16le"
		}
	}
	switch name {
	case "":
		return &detector{r: r}, nil
	case "utf-8", "utf8":
		return r, nil
	case "utf-16", "utf-16le":
		return transform.NewReader(r, fromUTF16{order: binary.LittleEndian}), nil
	case "utf-16be":
		return transform.NewReader(r, fromUTF16{order: binary.BigEndian}), nil
	}
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, ContentError(fmt.Sprintf("--encoding %q is unknown: give a name such as utf-8, utf-16, windows-1252 or shift_jis", encoding))
	}
	return transform.NewReader(r, strict{named.NewDecoder(), encoding}), nil
}

func skip(r *bufio.Reader, prefix string) bool {
	if !HasPrefix(r, prefix) {
		return false
	}
	_, err := r.Discard(len(prefix))
	return err == nil
}

// strict fails where a decoder would put the replacement character.
type strict struct {
	transform.Transformer
	name string
}

func (s strict) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	if bytes.ContainsRune(dst[:written], utf8.RuneError) {
		return 0, 0, ContentError("the text is not valid " + s.name + ": check --encoding")
	}
	return written, read, err
}

// fromUTF16 refuses the broken pairs that the library's decoder would replace.
type fromUTF16 struct {
	transform.NopResetter
	order binary.ByteOrder
}

func (u fromUTF16) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const broken = ContentError("the UTF-16 text is damaged or cut short: save it again, or check --encoding")
	for len(src)-read >= 2 {
		r, size := rune(u.order.Uint16(src[read:])), 2
		if utf16.IsSurrogate(r) {
			if len(src)-read < 4 {
				break
			}
			if r, size = utf16.DecodeRune(r, rune(u.order.Uint16(src[read+2:]))), 4; r == utf8.RuneError {
				return written, read, broken
			}
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	switch {
	case read == len(src):
		return written, read, nil
	case atEOF:
		return written, read, broken
	}
	return written, read, transform.ErrShortSrc
}

// detector passes ASCII on, and chooses between UTF-8 and Windows-1252 at the
// first byte that is not ASCII.
type detector struct {
	r      *bufio.Reader
	chosen io.Reader
}

func (d *detector) Read(p []byte) (int, error) {
	if d.chosen != nil {
		return d.chosen.Read(p)
	}
	if d.r.Buffered() == 0 && len(p) >= d.r.Size() {
		if n, err := d.readASCII(p); n > 0 || err != nil {
			return n, err
		}
	}
	if _, err := d.r.Peek(1); err != nil {
		return 0, err
	}
	window, _ := d.r.Peek(d.r.Buffered())
	if n := asciiPrefix(window); n > 0 {
		if n < len(window) && n > 1 {
			n-- // keeps the letter before, by which western judges
		}
		if n > 1 || len(window) == 1 {
			return d.r.Read(p[:min(n, len(p))])
		}
	}
	if !utf8.FullRune(window[asciiPrefix(window):]) {
		window, _ = d.r.Peek(asciiPrefix(window) + utf8.UTFMax)
	}
	if d.chosen = d.r; !hasMultibyte(window) {
		d.chosen = transform.NewReader(d.r, western{charmap.Windows1252.NewDecoder()})
	}
	return d.chosen.Read(p)
}

// readASCII reads past the buffer, and puts back all from the byte before the first that is not ASCII.
func (d *detector) readASCII(p []byte) (int, error) {
	n, err := d.r.Read(p)
	ascii := asciiPrefix(p[:n])
	if ascii == n {
		return n, err
	}
	var rest io.Reader = d.r
	if err != nil {
		rest = readerFunc(func([]byte) (int, error) { return 0, err })
	}
	kept := max(ascii-1, 0)
	d.r = bufio.NewReaderSize(io.MultiReader(bytes.NewReader(bytes.Clone(p[kept:n])), rest), d.r.Size())
	return kept, nil
}

func asciiPrefix(text []byte) int {
	n := 0
	for word := binary.LittleEndian; n+32 <= len(text); n += 32 {
		if run := text[n : n+32]; (word.Uint64(run)|word.Uint64(run[8:])|word.Uint64(run[16:])|word.Uint64(run[24:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
}

func hasMultibyte(text []byte) bool {
	for i, b := range text {
		if b >= 0xc2 {
			if _, size := utf8.DecodeRune(text[i:]); size > 1 {
				return true
			}
		}
	}
	return false
}

// western decodes Windows-1252 for as long as the text looks like it. Any bytes
// decode, so other code pages show only in what no western language writes:
// long runs of accents, signs inside words, and unused codes.
type western struct{ transform.Transformer }

func (w western) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const unused, signs = "\x81\x83\x88\x8d\x8f\x90\x98\x9d", "\xa1\xa3\xa5\xaf\xb1\xb3\xb6\xb9\xbc\xbe\xbf"
	isLetter := func(i int) bool { return i >= 0 && i < len(src) && src[i]|0x20 >= 'a' && src[i]|0x20 <= 'z' }
	run := 0
	for i, b := range src {
		if b < utf8.RuneSelf || b == 0xa0 {
			run = 0
			continue
		}
		run++
		inWord := strings.IndexByte(signs, b) >= 0 && isLetter(i-1) && isLetter(i+1)
		if run > 3 || inWord || strings.IndexByte(unused, b) >= 0 {
			return 0, 0, errNotWestern
		}
	}
	if hasMultibyte(src) {
		return 0, 0, ContentError("the text mixes UTF-8 with another encoding: save it in one, or choose with --encoding")
	}
	return w.Transformer.Transform(dst, src, atEOF)
}
