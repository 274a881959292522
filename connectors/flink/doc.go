// Package flink tests the Flink SQL sink whose Java source lies in this folder.
// Its tests need Java and the build tag engines; `connectors/run` provides both.
package flink
