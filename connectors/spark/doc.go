// Package spark tests lake's tables under Spark SQL with the stock Paimon
// connector. Its tests need Spark and the build tag engines; `connectors/run`
// provides both.
package spark
