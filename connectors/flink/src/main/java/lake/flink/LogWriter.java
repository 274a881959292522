package lake.flink;

import java.io.IOException;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.table.data.RowData;

/** One subtask's stream of rows to its own {@code lakectl write}. */
final class LogWriter implements SinkWriter<RowData> {
    private static final int BATCH_BYTES = 1 << 20;

    private final Lakectl child;
    private final ArrowStream stream;
    private boolean uncommitted;
    private boolean ended;

    private LogWriter(Lakectl child, ArrowStream stream) {
        this.child = child;
        this.stream = stream;
    }

    /** Starts the child and commits no rows through it, so that a fault shows before the first row. */
    static LogWriter open(Log log, String lakectl, ProcessingTimeService clock, long commitMillis)
            throws IOException, InterruptedException {
        ArrowStream stream = new ArrowStream(log.columns());
        Lakectl child = Lakectl.start(
                lakectl, "write", "--format", "arrow", "--commit-on-empty-batch", "--json", "--", log.path(), "-");
        LogWriter writer = new LogWriter(child, stream);
        try {
            child.send(stream.schema());
            child.ask(stream.takeBatch());
        } catch (IOException | InterruptedException | RuntimeException e) {
            child.close();
            throw e;
        }
        writer.commitEvery(commitMillis, clock);
        return writer;
    }

    /** Without this, an endless job that takes no checkpoints would never show a row. */
    private void commitEvery(long millis, ProcessingTimeService clock) {
        clock.registerTimer(clock.getCurrentProcessingTime() + millis, time -> {
            if (!ended) {
                flush(false);
                commitEvery(millis, clock);
            }
        });
    }

    @Override
    public void write(RowData row, Context context) throws IOException, InterruptedException {
        stream.add(row);
        uncommitted = true;
        if (stream.bytes() >= BATCH_BYTES) {
            child.send(stream.takeBatch());
        }
    }

    /** Flink calls this before each checkpoint. It returns once every row so far is durable. */
    @Override
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        if (uncommitted) {
            if (stream.rows() > 0) {
                child.send(stream.takeBatch());
            }
            child.ask(stream.takeBatch()); // an empty batch asks for a commit
            uncommitted = false;
        }
        if (endOfInput && !ended) {
            ended = true;
            child.finish();
        }
    }

    @Override
    public void close() {
        ended = true;
        child.close();
    }
}
