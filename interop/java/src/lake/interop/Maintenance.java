package lake.interop;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.operation.LocalOrphanFilesClean;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.EndOfScanException;

/** Compaction, expiry and the other jobs that tend a table. */
final class Maintenance {
    private Maintenance() {}

    static void compact(Request request) throws Exception {
        FileStoreTable table = request.table().copy(Map.of("write-only", "false"));
        String user = Sink.newUser();
        boolean full = request.flag("full");
        List<CommitMessage> files = table.bucketMode() == BucketMode.BUCKET_UNAWARE
                ? compactWithoutBuckets(full ? table.copy(Map.of("compaction.min.file-num", "2")) : table, user)
                : compactBuckets(table, user, full);
        Jobs.commitBatch(table, user, false, files);
    }

    private static List<CommitMessage> compactBuckets(FileStoreTable table, String user, boolean full)
            throws Exception {
        try (Sink sink = new Sink(table, user, false)) {
            for (BucketEntry entry : table.newSnapshotReader().bucketEntries()) {
                sink.writer().compact(entry.partition(), entry.bucket(), full);
            }
            return sink.prepare(BatchWriteBuilder.COMMIT_IDENTIFIER);
        }
    }

    private static List<CommitMessage> compactWithoutBuckets(FileStoreTable table, String user) throws Exception {
        List<AppendCompactTask> tasks;
        try {
            tasks = new AppendCompactCoordinator(table, false).run();
        } catch (EndOfScanException noFiles) {
            return List.of();
        }
        List<CommitMessage> files = new ArrayList<>();
        BaseAppendFileStoreWrite write = (BaseAppendFileStoreWrite) table.store().newWrite(user);
        try {
            for (AppendCompactTask task : tasks) {
                files.add(task.doCompact(table, write));
            }
        } finally {
            write.close();
        }
        return files;
    }

    static int expire(Request request) {
        int retain = Math.toIntExact(request.number("retain"));
        ExpireConfig config = ExpireConfig.builder()
                .snapshotRetainMin(retain)
                .snapshotRetainMax(retain)
                .snapshotTimeRetain(Duration.ZERO)
                .snapshotMaxDeletes(Integer.MAX_VALUE)
                .build();
        return request.table().newExpireSnapshots().config(config).expire();
    }

    static List<String> clean(Request request) throws Exception {
        long olderThan = System.currentTimeMillis() - request.number("ageMillis");
        return new LocalOrphanFilesClean(request.table(), olderThan).clean().getDeletedFilesPath().stream()
                .map(path -> path.toUri().getPath())
                .toList();
    }

    static void dropPartition(Request request) throws Exception {
        BatchTableCommit commit = request.table().newBatchWriteBuilder().newCommit();
        try {
            commit.truncatePartitions(List.of(request.map("partition")));
        } finally {
            commit.close();
        }
    }

    static void branch(Request request) {
        if (request.text("tag").isEmpty()) {
            request.table().createBranch(request.text("name"));
        } else {
            request.table().createBranch(request.text("name"), request.text("tag"));
        }
    }
}
