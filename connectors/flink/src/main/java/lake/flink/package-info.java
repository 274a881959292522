/**
 * A Flink SQL sink for dedup logs. Each subtask streams Arrow to a lakectl child process, and a
 * checkpoint waits until its rows are committed. The log drops whatever is replayed after a
 * failure, so the sink keeps no state.
 */
package lake.flink;
