package lake.flink;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Gathers Flink's values of one type in Arrow's memory layout. */
final class ArrowColumn {
    /** Stores a value, or the filler that stands under a null, and returns the bytes it took. */
    private interface Encoder {
        int add(Object value);
    }

    private static final int[] POWERS_OF_TEN = {1, 10, 100, 1_000, 10_000, 100_000, 1_000_000};
    private static final byte[] NO_BYTES = {};

    final String name;
    final LogicalType type;
    final List<ArrowColumn> children = new ArrayList<>();
    /** In the order that Arrow gives for the type. */
    final List<Bytes> buffers = new ArrayList<>();
    int length;
    int nulls;

    private final Bytes validity = newBuffer();
    private Bytes offsets;
    private final Encoder encoder;

    ArrowColumn(String name, LogicalType type) {
        this.name = name;
        this.type = type;
        encoder = switch (type.getTypeRoot()) {
            case BOOLEAN -> bits();
            case TINYINT -> fixed(1, (out, value) -> out.put((Byte) value));
            case SMALLINT -> fixed(2, (out, value) -> out.putShort((Short) value));
            case INTEGER, DATE, TIME_WITHOUT_TIME_ZONE -> fixed(4, (out, value) -> out.putInt((Integer) value));
            case BIGINT -> fixed(8, (out, value) -> out.putLong((Long) value));
            case FLOAT -> fixed(4, (out, value) -> out.putFloat((Float) value));
            case DOUBLE -> fixed(8, (out, value) -> out.putDouble((Double) value));
            case DECIMAL -> fixed(16, (out, value) -> putDecimal(out, (DecimalData) value));
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamps();
            case CHAR, VARCHAR -> variable(value -> ((StringData) value).toBytes());
            case BINARY, VARBINARY -> variable(value -> (byte[]) value);
            case ARRAY -> arrays();
            case MAP -> maps(type.getChildren().get(1));
            case MULTISET -> maps(new IntType(false));
            case ROW -> rows();
            default -> throw new ValidationException(
                    "A dedup log cannot store '" + name + "' of type " + type + ": cast it to another type.");
        };
        clear();
    }

    /** Returns the fractional digits of the Arrow unit that holds a timestamp type: 3, 6 or 9. */
    static int unitDigits(LogicalType timestamp) {
        return Math.max(3, (LogicalTypeChecks.getPrecision(timestamp) + 2) / 3 * 3);
    }

    /** Appends a value of Flink's internal class for the type, or null, and returns the bytes it took. */
    int add(Object value) {
        validity.addBit(length, value != null);
        int bytes = encoder.add(value);
        nulls += value == null ? 1 : 0;
        length++;
        return bytes;
    }

    void clear() {
        length = nulls = 0;
        buffers.forEach(Bytes::clear);
        children.forEach(ArrowColumn::clear);
        if (offsets != null) {
            addOffset(0);
        }
    }

    private Bytes newBuffer() {
        buffers.add(new Bytes());
        return buffers.get(buffers.size() - 1);
    }

    private ArrowColumn newChild(String childName, LogicalType childType) {
        children.add(new ArrowColumn(childName, childType));
        return children.get(children.size() - 1);
    }

    private int addOffset(int end) {
        offsets.room(4).putInt(end);
        return 4;
    }

    private Encoder bits() {
        Bytes data = newBuffer();
        return value -> {
            data.addBit(length, Boolean.TRUE.equals(value));
            return 1;
        };
    }

    private Encoder fixed(int width, BiConsumer<ByteBuffer, Object> put) {
        Bytes data = newBuffer();
        byte[] filler = new byte[width];
        return value -> {
            if (value == null) {
                data.room(width).put(filler);
            } else {
                put.accept(data.room(width), value);
            }
            return width;
        };
    }

    private static void putDecimal(ByteBuffer out, DecimalData value) {
        if (value.isCompact()) {
            out.putLong(value.toUnscaledLong()).putLong(value.toUnscaledLong() >> 63);
        } else {
            BigInteger unscaled = value.toBigDecimal().unscaledValue();
            out.putLong(unscaled.longValue()).putLong(unscaled.shiftRight(64).longValue());
        }
    }

    // Flink's timestamps can carry more digits than their type has, which lakectl would refuse.
    private Encoder timestamps() {
        int ticksPerMilli = POWERS_OF_TEN[unitDigits(type) - 3];
        int nanosPerTick = 1_000_000 / ticksPerMilli;
        int step = POWERS_OF_TEN[unitDigits(type) - LogicalTypeChecks.getPrecision(type)];
        return fixed(8, (out, value) -> {
            TimestampData time = (TimestampData) value;
            try {
                long ticks = Math.addExact(Math.multiplyExact(time.getMillisecond(), ticksPerMilli),
                        time.getNanoOfMillisecond() / nanosPerTick);
                out.putLong(ticks - Math.floorMod(ticks, step));
            } catch (ArithmeticException e) {
                throw Lakectl.permanent("Column '" + name + "': " + time + " is out of range. Above precision 6,"
                        + " a timestamp spans the years 1677 to 2262.");
            }
        });
    }

    private Encoder variable(Function<Object, byte[]> toBytes) {
        offsets = newBuffer();
        Bytes data = newBuffer();
        return value -> {
            byte[] bytes = value == null ? NO_BYTES : toBytes.apply(value);
            data.room(bytes.length).put(bytes);
            return bytes.length + addOffset(data.size());
        };
    }

    private Encoder arrays() {
        offsets = newBuffer();
        ArrowColumn elements = newChild("element", type.getChildren().get(0));
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(elements.type.copy(true));
        return value -> {
            ArrayData array = (ArrayData) value;
            int bytes = 0;
            for (int i = 0; array != null && i < array.size(); i++) {
                bytes += elements.add(getter.getElementOrNull(array, i));
            }
            return bytes + addOffset(elements.length);
        };
    }

    private Encoder maps(LogicalType valueType) {
        offsets = newBuffer();
        LogicalType keyType = type.getChildren().get(0);
        ArrowColumn entries = newChild("entries",
                RowType.of(false, new LogicalType[] {keyType.copy(false), valueType}, new String[] {"key", "value"}));
        ArrayData.ElementGetter keyGetter = ArrayData.createElementGetter(keyType.copy(true));
        ArrayData.ElementGetter valueGetter = ArrayData.createElementGetter(valueType.copy(true));
        return value -> {
            MapData map = (MapData) value;
            int bytes = 0;
            for (int i = 0; map != null && i < map.size(); i++) {
                Object key = keyGetter.getElementOrNull(map.keyArray(), i);
                if (key == null) {
                    throw Lakectl.permanent("Column '" + name + "': a dedup log cannot store a NULL map key.");
                }
                bytes += entries.add(GenericRowData.of(key, valueGetter.getElementOrNull(map.valueArray(), i)));
            }
            return bytes + addOffset(entries.length);
        };
    }

    private Encoder rows() {
        List<RowData.FieldGetter> getters = new ArrayList<>();
        for (RowType.RowField field : ((RowType) type).getFields()) {
            newChild(field.getName(), field.getType());
            getters.add(RowData.createFieldGetter(field.getType().copy(true), getters.size()));
        }
        return value -> {
            int bytes = 0;
            for (int i = 0; i < getters.size(); i++) {
                bytes += children.get(i).add(value == null ? null : getters.get(i).getFieldOrNull((RowData) value));
            }
            return bytes;
        };
    }
}
