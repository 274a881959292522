// Package interop tests lake against Java Paimon. Its tests need Java and the
// build tag interop; `interop/run` provides both.
package interop
