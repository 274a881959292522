package lake.flink;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;

/**
 * Passes numbers on, and fails its first subtask twice, each time after a checkpoint that holds
 * new rows. The first failure comes between checkpoints, while the sink has uncommitted rows. The
 * second comes within one, after the sink has committed rows that Flink then replays.
 */
final class FailTwice extends RichMapFunction<Long, Long> implements CheckpointedFunction, CheckpointListener {
    /** How many rows the first subtask had passed at each checkpoint that it was restored from. */
    static final Queue<Long> RESTORED_COUNTS = new ConcurrentLinkedQueue<>();

    private static final long serialVersionUID = 1;
    private static volatile int failures;

    private transient ListState<Long> state;
    private boolean failing;
    private long count;
    private long restoredCount;
    private long snapshotCount;
    private boolean checkpointed;

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
        failing = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0;
        state = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("count", Long.class));
        for (long stored : state.get()) {
            count = restoredCount = stored;
        }
        if (failing && context.isRestored()) {
            RESTORED_COUNTS.add(count);
        }
    }

    @Override
    public Long map(Long number) throws InterruptedException {
        if (failures < 2) {
            Thread.sleep(2); // so that the input outlasts the failures
        }
        if (failing && failures == 0 && checkpointed && count > snapshotCount) {
            fail();
        }
        count++;
        return number;
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
        if (failing && failures == 1 && checkpointed && count > snapshotCount) {
            fail();
        }
        snapshotCount = count;
        state.update(List.of(count));
    }

    @Override
    public void notifyCheckpointComplete(long id) {
        checkpointed = snapshotCount > restoredCount;
    }

    private static void fail() {
        failures++;
        throw new IllegalStateException("planned failure " + failures);
    }
}
