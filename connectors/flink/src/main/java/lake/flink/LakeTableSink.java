package lake.flink;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Map;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.data.RowData;

/** The sink as the planner and the runtime see it. A null parallelism follows the input's. */
record LakeTableSink(Log log, String lakectl, long commitMillis, Integer parallelism)
        implements DynamicTableSink, SupportsPartitioning, Sink<RowData> {

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return ChangelogMode.insertOnly();
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        // The planner puts these values in every row, and lakectl routes rows by their values.
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        return SinkV2Provider.of(this, parallelism);
    }

    @Override
    public SinkWriter<RowData> createWriter(WriterInitContext context) throws IOException {
        try {
            log.createOrCheck(lakectl);
            return LogWriter.open(log, lakectl, context.getProcessingTimeService(), commitMillis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while opening " + log.path());
        }
    }

    @Override
    public DynamicTableSink copy() {
        return this;
    }

    @Override
    public String asSummaryString() {
        return "lake dedup log " + log.path();
    }
}
