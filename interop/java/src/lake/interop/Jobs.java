package lake.interop;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.types.RowType;

/** Batch jobs, and streaming jobs that stay open between requests. */
public final class Jobs {
    private record Job(RowType type, Sink sink, TableCommitImpl commit) {}

    private final Map<Long, Job> open = new HashMap<>();
    private long started;

    Jobs() {}

    static void writeBatch(Request request) throws Exception {
        FileStoreTable table = request.table();
        String user = Sink.newUser();
        boolean overwrite = request.flag("overwrite");
        try (Sink sink = new Sink(table, user, overwrite)) {
            feed(sink, table.rowType(), request);
            commitBatch(table, user, overwrite, sink.prepare(BatchWriteBuilder.COMMIT_IDENTIFIER));
        }
    }

    /** Ends a batch job. */
    public static void commitBatch(FileStoreTable table, String user, boolean overwrite, List<CommitMessage> files)
            throws Exception {
        TableCommitImpl commit = table.newCommit(user).withOverwrite(overwrite ? Map.of() : null);
        try {
            commit.ignoreEmptyCommit(true).commit(files);
        } finally {
            commit.close();
        }
    }

    long start(Request request) throws Exception {
        FileStoreTable table = request.table();
        String user = request.text("user");
        TableCommitImpl commit = table.newCommit(user).ignoreEmptyCommit(false);
        open.put(++started, new Job(table.rowType(), new Sink(table, user, false), commit));
        return started;
    }

    void commit(Request request) throws Exception {
        Job job = find(request);
        long identifier = request.number("identifier");
        feed(job.sink, job.type, request);
        List<CommitMessage> files = job.sink.prepare(identifier);
        if (request.flag("recover")) {
            job.commit.filterAndCommit(Map.of(identifier, files));
        } else {
            job.commit.commit(identifier, files);
        }
    }

    void close(Request request) throws Exception {
        Job job = find(request);
        open.remove(request.number("job"));
        job.sink.close();
        job.commit.close();
    }

    private Job find(Request request) {
        Job job = open.get(request.number("job"));
        if (job == null) {
            throw new IllegalStateException("the job is closed");
        }
        return job;
    }

    private static void feed(Sink sink, RowType type, Request request) throws Exception {
        RowDecoder rows = RowDecoder.ofFile(request.text("rows"));
        while (rows.hasRow()) {
            sink.add(rows.row(type));
        }
    }
}
