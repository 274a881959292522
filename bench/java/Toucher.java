package lake.bench;

import java.util.function.Consumer;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;

/** Reads every value as cheaply as Paimon allows: numbers unboxed, and of a string only its length. */
final class Toucher implements Consumer<InternalRow> {
    private final DataTypeRoot[] types;
    private long rows;
    /** Keeps the compiler from dropping the reads. */
    private long sum;

    Toucher(RowType type) {
        types = type.getFieldTypes().stream().map(DataType::getTypeRoot).toArray(DataTypeRoot[]::new);
    }

    long rows() {
        return rows;
    }

    @Override
    public void accept(InternalRow row) {
        rows++;
        for (int i = 0; i < types.length; i++) {
            if (!row.isNullAt(i)) {
                sum += switch (types[i]) {
                    case INTEGER -> row.getInt(i);
                    case BIGINT -> row.getLong(i);
                    // The workloads have one precision of each.
                    case DECIMAL -> row.getDecimal(i, 12, 2).toUnscaledLong();
                    case TIMESTAMP_WITHOUT_TIME_ZONE -> row.getTimestamp(i, 3).getMillisecond();
                    case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(i));
                    case VARCHAR -> row.getString(i).getSizeInBytes();
                    default -> throw new UnsupportedOperationException("cannot touch " + types[i]);
                };
            }
        }
    }
}
