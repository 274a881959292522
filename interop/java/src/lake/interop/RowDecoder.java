package lake.interop;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** Reads rows in the encoding that the Go client's codec.go describes. */
public final class RowDecoder {
    private final ByteBuffer in;

    RowDecoder(byte[] encoded) {
        in = ByteBuffer.wrap(encoded);
    }

    public static RowDecoder ofFile(String file) throws IOException {
        return new RowDecoder(Files.readAllBytes(Path.of(file)));
    }

    public boolean hasRow() {
        return in.hasRemaining();
    }

    public GenericRow row(RowType type) {
        return members(RowKind.fromByteValue(in.get()), type);
    }

    Object value(DataType type) {
        if (in.get() == 0) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> in.get() != 0;
            case TINYINT -> in.get();
            case SMALLINT -> in.getShort();
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> in.getInt();
            case BIGINT -> in.getLong();
            // Keys hash by their bits, so any NaN becomes the one that Java's own arithmetic gives.
            case FLOAT -> Float.intBitsToFloat(Float.floatToIntBits(in.getFloat()));
            case DOUBLE -> Double.longBitsToDouble(Double.doubleToLongBits(in.getDouble()));
            case DECIMAL -> decimal((DecimalType) type);
            case CHAR, VARCHAR -> BinaryString.fromBytes(bytes(in.getInt()));
            case BINARY, VARBINARY -> bytes(in.getInt());
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(Layout.ticksPerMilli(type));
            case ARRAY -> array(((ArrayType) type).getElementType());
            case MAP, MULTISET -> map(Layout.keyType(type), Layout.valueType(type));
            case ROW -> members(RowKind.INSERT, (RowType) type);
            default -> throw new UnsupportedOperationException("cannot decode " + type);
        };
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    private Decimal decimal(DecimalType type) {
        BigDecimal number = new BigDecimal(new BigInteger(bytes(Layout.DECIMAL_BYTES)), type.getScale());
        if (number.precision() > type.getPrecision()) {
            throw new IllegalArgumentException(number + " does not fit " + type);
        }
        return Decimal.fromBigDecimal(number, type.getPrecision(), type.getScale());
    }

    private Timestamp timestamp(int ticksPerMilli) {
        long ticks = in.getLong();
        int nanos = Math.floorMod(ticks, ticksPerMilli) * (Layout.NANOS_PER_MILLI / ticksPerMilli);
        return Timestamp.fromEpochMillis(Math.floorDiv(ticks, ticksPerMilli), nanos);
    }

    private GenericArray array(DataType element) {
        Object[] elements = new Object[in.getInt()];
        for (int i = 0; i < elements.length; i++) {
            elements[i] = value(element);
        }
        return new GenericArray(elements);
    }

    private GenericMap map(DataType key, DataType value) {
        Map<Object, Object> entries = new LinkedHashMap<>();
        for (int left = in.getInt(); left > 0; left--) {
            entries.put(value(key), value(value));
        }
        return new GenericMap(entries);
    }

    private GenericRow members(RowKind kind, RowType type) {
        GenericRow row = new GenericRow(kind, type.getFieldCount());
        for (int i = 0; i < type.getFieldCount(); i++) {
            row.setField(i, value(type.getTypeAt(i)));
        }
        return row;
    }
}
