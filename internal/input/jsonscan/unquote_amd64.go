//go:build !purego

package jsonscan

// copyPlainAVX512 is copyPlain, but also goes past escaped quotes, which it unescapes.
//
//go:noescape
func copyPlainAVX512(dst, src []byte) (written, read int)
