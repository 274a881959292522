package lake.interop;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.crosspartition.GlobalIndexAssigner;
import org.apache.paimon.crosspartition.IndexBootstrap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.RowPartitionKeyExtractor;
import org.apache.paimon.table.sink.TableWriteImpl;
import org.apache.paimon.utils.IOUtils;

/** A Paimon writer, behind the bucket assigner that an engine puts in front of it. */
public final class Sink implements Closeable {
    private final IOManager spill = IOManager.create(System.getProperty("java.io.tmpdir"));
    private final List<AutoCloseable> resources = new ArrayList<>(List.of(spill));
    private final TableWriteImpl<?> write;
    private final RowPartitionKeyExtractor keys;
    private HashBucketAssigner hashes;
    private GlobalIndexAssigner globalIndex;

    public Sink(FileStoreTable table, String user, boolean overwrite) throws Exception {
        write = table.newWrite(user).withIOManager(spill).withIgnorePreviousFiles(overwrite);
        resources.add(0, write);
        keys = new RowPartitionKeyExtractor(table.schema());
        if (table.bucketMode() == BucketMode.HASH_DYNAMIC) {
            CoreOptions options = table.coreOptions();
            hashes = new HashBucketAssigner(table.snapshotManager(), user, table.store().newIndexFileHandler(),
                    1, 1, 0, options.dynamicBucketTargetRowNum(), options.dynamicBucketMaxBuckets());
        } else if (table.bucketMode() == BucketMode.KEY_DYNAMIC) {
            openGlobalIndex(table);
        }
    }

    /** Returns the commit user of a batch job. */
    public static String newUser() {
        return UUID.randomUUID().toString();
    }

    private void openGlobalIndex(FileStoreTable table) throws Exception {
        globalIndex = new GlobalIndexAssigner(table);
        resources.add(0, globalIndex);
        globalIndex.open(0, null, spill, 1, 0, (row, bucket) -> {
            try {
                write.write(row, bucket);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        Reads.drain(new IndexBootstrap(table).bootstrap(1, 0), globalIndex::bootstrapKey);
        globalIndex.endBoostrap(false);
    }

    public TableWriteImpl<?> writer() {
        return write;
    }

    public void add(InternalRow row) throws Exception {
        if (globalIndex != null) {
            globalIndex.processInput(row);
        } else if (hashes != null) {
            write.write(row, hashes.assign(keys.partition(row), keys.trimmedPrimaryKey(row).hashCode()));
        } else {
            write.write(row);
        }
    }

    /** Flushes, and waits for compaction, which is what makes lookup changelogs and deletion vectors. */
    public List<CommitMessage> prepare(long identifier) throws Exception {
        if (hashes != null) {
            hashes.prepareCommit(identifier);
        }
        return write.prepareCommit(true, identifier);
    }

    @Override
    public void close() throws IOException {
        try {
            IOUtils.closeAll(resources);
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
