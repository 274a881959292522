package lake.interop;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.paimon.data.DataGetters;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowType;

/** Writes rows to a file in the encoding that the Go client's codec.go describes. */
final class RowEncoder implements Closeable {
    private final DataOutputStream out;
    private long rows;

    RowEncoder(String file) throws IOException {
        out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file), 1 << 16));
    }

    long rows() {
        return rows;
    }

    /** Writes the row's kind and as many leading columns as the type has. */
    void row(InternalRow row, RowType type) throws IOException {
        out.writeByte(row.getRowKind().toByteValue());
        members(row, type);
        rows++;
    }

    private void members(InternalRow row, RowType type) throws IOException {
        for (int i = 0; i < type.getFieldCount(); i++) {
            value(row, i, type.getTypeAt(i));
        }
    }

    private void value(DataGetters from, int at, DataType type) throws IOException {
        // A decimal that overflows in a cast is null, though its row says that it is not.
        boolean absent = from.isNullAt(at)
                || type instanceof DecimalType d && from.getDecimal(at, d.getPrecision(), d.getScale()) == null;
        out.writeBoolean(!absent);
        if (absent) {
            return;
        }
        switch (type.getTypeRoot()) {
            case BOOLEAN -> out.writeBoolean(from.getBoolean(at));
            case TINYINT -> out.writeByte(from.getByte(at));
            case SMALLINT -> out.writeShort(from.getShort(at));
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> out.writeInt(from.getInt(at));
            case BIGINT -> out.writeLong(from.getLong(at));
            case FLOAT -> out.writeInt(Float.floatToRawIntBits(from.getFloat(at)));
            case DOUBLE -> out.writeLong(Double.doubleToRawLongBits(from.getDouble(at)));
            case DECIMAL -> decimal(from, at, (DecimalType) type);
            case CHAR, VARCHAR -> bytes(from.getString(at).toBytes());
            case BINARY, VARBINARY -> bytes(from.getBinary(at));
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    timestamp(from.getTimestamp(at, DataTypeChecks.getPrecision(type)), Layout.ticksPerMilli(type));
            case ARRAY -> array(from.getArray(at), ((ArrayType) type).getElementType());
            case MAP, MULTISET -> map(from.getMap(at), Layout.keyType(type), Layout.valueType(type));
            case ROW -> members(from.getRow(at, ((RowType) type).getFieldCount()), (RowType) type);
            default -> throw new UnsupportedOperationException("cannot encode " + type);
        }
    }

    private void bytes(byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private void decimal(DataGetters from, int at, DecimalType type) throws IOException {
        BigDecimal number = from.getDecimal(at, type.getPrecision(), type.getScale()).toBigDecimal();
        BigInteger unscaled = number.setScale(type.getScale()).unscaledValue();
        out.writeLong(unscaled.shiftRight(Long.SIZE).longValueExact());
        out.writeLong(unscaled.longValue());
    }

    private void timestamp(Timestamp time, int ticksPerMilli) throws IOException {
        int fraction = time.getNanoOfMillisecond() / (Layout.NANOS_PER_MILLI / ticksPerMilli);
        long ticks = time.getMillisecond() * ticksPerMilli + fraction;
        if (Math.floorDiv(ticks, ticksPerMilli) != time.getMillisecond()) {
            throw new ArithmeticException(time + " does not fit 64 bits");
        }
        out.writeLong(ticks);
    }

    private void array(InternalArray array, DataType element) throws IOException {
        out.writeInt(array.size());
        for (int i = 0; i < array.size(); i++) {
            value(array, i, element);
        }
    }

    private void map(InternalMap map, DataType key, DataType value) throws IOException {
        InternalArray keys = map.keyArray();
        InternalArray values = map.valueArray();
        out.writeInt(map.size());
        for (int i = 0; i < map.size(); i++) {
            value(keys, i, key);
            value(values, i, value);
        }
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
