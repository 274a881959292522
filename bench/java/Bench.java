package lake.bench;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lake.interop.Driver;
import lake.interop.Jobs;
import lake.interop.Request;
import lake.interop.RowDecoder;
import lake.interop.Sink;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.RowKeyExtractor;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;

/** The interop driver, with operations that run a Paimon writer or reader, a lane, on each core. */
public final class Bench {
    private static final int LANES = Runtime.getRuntime().availableProcessors();

    private interface LaneTask<T> {
        T run(int lane) throws Exception;
    }

    private interface RowVisitor {
        void visit(int lane, InternalRow row);
    }

    private final ExecutorService pool = Executors.newFixedThreadPool(LANES);
    /** Each commit's rows, by lane. */
    private final Map<String, List<List<InternalRow>>> held = new HashMap<>();

    private Bench() {}

    public static void main(String[] args) throws IOException {
        Bench bench = new Bench();
        Driver driver = new Driver();
        driver.query("lanes", Bench::lanes);
        driver.command("hold", bench::hold);
        driver.command("write-lanes", bench::write);
        driver.command("compact-lanes", bench::compact);
        driver.query("scan-lanes", bench::scan);
        driver.command("collect-garbage", request -> System.gc());
        driver.serve();
    }

    private static int lane(BinaryRow partition, int bucket) {
        return Math.floorMod(partition.hashCode() + bucket, LANES);
    }

    private static void route(Request request, RowVisitor visitor) throws IOException {
        FileStoreTable table = request.table();
        RowKeyExtractor keys = table.createRowKeyExtractor();
        for (String file : request.texts("files")) {
            for (RowDecoder rows = RowDecoder.ofFile(file); rows.hasRow(); ) {
                InternalRow row = rows.row(table.rowType());
                keys.setRecord(row);
                visitor.visit(lane(keys.partition(), keys.bucket()), row);
            }
        }
    }

    /** Returns each row's lane, so that another peer can run a writer per core too. */
    private static byte[] lanes(Request request) throws IOException {
        ByteArrayOutputStream lanes = new ByteArrayOutputStream();
        route(request, (lane, row) -> lanes.write(lane));
        return lanes.toByteArray();
    }

    private void hold(Request request) throws IOException {
        List<List<InternalRow>> rows = Stream.<List<InternalRow>>generate(ArrayList::new).limit(LANES).toList();
        route(request, (lane, row) -> rows.get(lane).add(row));
        held.put(request.text("name"), rows);
    }

    /** Keeps the writers open from commit to commit, and with them their lookup caches. */
    private void write(Request request) throws Exception {
        FileStoreTable table = request.table();
        String user = Sink.newUser();
        List<Sink> sinks = onEachLane(lane -> new Sink(table, user, false));
        TableCommitImpl commit = table.newCommit(user);
        long commits = 0;
        for (String name : request.texts("commits")) {
            long identifier = ++commits;
            commit.commit(identifier, flatten(onEachLane(lane -> {
                Sink sink = sinks.get(lane);
                for (InternalRow row : held.get(name).get(lane)) {
                    sink.add(row);
                }
                return sink.prepare(identifier);
            })));
        }
        commit.close();
        for (Sink sink : sinks) {
            sink.close();
        }
    }

    private void compact(Request request) throws Exception {
        FileStoreTable table = request.table().copy(Map.of("write-only", "false"));
        String user = Sink.newUser();
        List<BucketEntry> buckets = table.newSnapshotReader().bucketEntries();
        Jobs.commitBatch(table, user, false, flatten(onEachLane(lane -> {
            try (Sink sink = new Sink(table, user, false)) {
                for (BucketEntry entry : buckets) {
                    if (lane(entry.partition(), entry.bucket()) == lane) {
                        sink.writer().compact(entry.partition(), entry.bucket(), true);
                    }
                }
                return sink.prepare(BatchWriteBuilder.COMMIT_IDENTIFIER);
            }
        })));
    }

    /** Reads every value and returns the number of rows. */
    private long scan(Request request) throws Exception {
        ReadBuilder builder = request.table().newReadBuilder();
        Queue<Split> splits = new ConcurrentLinkedQueue<>(builder.newScan().plan().splits());
        return onEachLane(lane -> {
            Toucher toucher = new Toucher(builder.readType());
            var read = builder.newRead();
            for (Split split = splits.poll(); split != null; split = splits.poll()) {
                read.createReader(split).forEachRemaining(toucher);
            }
            return toucher.rows();
        }).stream().mapToLong(Long::longValue).sum();
    }

    private <T> List<T> onEachLane(LaneTask<T> task) throws Exception {
        List<Callable<T>> tasks = IntStream.range(0, LANES).<Callable<T>>mapToObj(n -> () -> task.run(n)).toList();
        List<T> results = new ArrayList<>();
        for (Future<T> done : pool.invokeAll(tasks)) {
            results.add(done.get());
        }
        return results;
    }

    private static List<CommitMessage> flatten(List<List<CommitMessage>> byLane) {
        return byLane.stream().flatMap(List::stream).toList();
    }
}
