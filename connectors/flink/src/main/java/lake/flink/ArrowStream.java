package lake.flink;

import com.google.flatbuffers.FlatBufferBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.Date;
import org.apache.arrow.flatbuf.DateUnit;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.Precision;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Time;
import org.apache.arrow.flatbuf.TimeUnit;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.arrow.flatbuf.Type;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** Turns rows into the messages of an Arrow IPC stream. */
final class ArrowStream {
    private static final int MESSAGE_MARKER = -1;
    private static final int PREFIX_BYTES = 8;

    /** A member of Arrow's Type union, and where the builder holds it. */
    private record ArrowType(byte tag, int table) {}

    private final ArrowColumn rows;
    private long bytes;

    ArrowStream(RowType columns) {
        rows = new ArrowColumn("", columns);
    }

    void add(RowData row) {
        bytes += rows.add(row);
    }

    /** Returns the number of rows in the next batch. */
    int rows() {
        return rows.length;
    }

    /** Returns the rough size of the next batch. */
    long bytes() {
        return bytes;
    }

    /** Returns the message that begins the stream. */
    byte[] schema() {
        FlatBufferBuilder b = new FlatBufferBuilder();
        int schema = Schema.createSchema(b, Endianness.Little, fields(b, rows), 0, 0);
        return message(b, MessageHeader.Schema, schema, 0).array();
    }

    /** Returns a message with the rows added since the last one, of which there may be none. */
    byte[] takeBatch() {
        List<ArrowColumn> columns = new ArrayList<>();
        listDescendants(rows, columns);
        List<Bytes> buffers = columns.stream().flatMap(column -> column.buffers.stream()).toList();
        int[] starts = new int[buffers.size() + 1];
        for (int i = 0; i < buffers.size(); i++) {
            starts[i + 1] = starts[i] + padded(buffers.get(i).size());
        }

        FlatBufferBuilder b = new FlatBufferBuilder(); // it builds vectors back to front
        RecordBatch.startNodesVector(b, columns.size());
        for (int i = columns.size() - 1; i >= 0; i--) {
            FieldNode.createFieldNode(b, columns.get(i).length, columns.get(i).nulls);
        }
        int nodes = b.endVector();
        RecordBatch.startBuffersVector(b, buffers.size());
        for (int i = buffers.size() - 1; i >= 0; i--) {
            Buffer.createBuffer(b, starts[i], buffers.get(i).size());
        }
        int places = b.endVector();
        int batch = RecordBatch.createRecordBatch(b, rows.length, nodes, places, 0, 0);

        ByteBuffer message = message(b, MessageHeader.RecordBatch, batch, starts[buffers.size()]);
        for (int i = 0; i < buffers.size(); i++) {
            buffers.get(i).copyTo(message, message.position() + starts[i]);
        }
        rows.clear();
        bytes = 0;
        return message.array();
    }

    private static void listDescendants(ArrowColumn parent, List<ArrowColumn> list) {
        for (ArrowColumn child : parent.children) {
            list.add(child);
            listDescendants(child, list);
        }
    }

    /** Returns a whole message, positioned at its body, which is yet to be filled. */
    private static ByteBuffer message(FlatBufferBuilder b, byte kind, int header, int bodyBytes) {
        b.finish(Message.createMessage(b, MetadataVersion.V5, kind, header, bodyBytes, 0));
        int metadataBytes = padded(b.dataBuffer().remaining());
        return Bytes.allocate(PREFIX_BYTES + metadataBytes + bodyBytes)
                .putInt(MESSAGE_MARKER).putInt(metadataBytes).put(b.dataBuffer())
                .position(PREFIX_BYTES + metadataBytes);
    }

    private static int padded(int size) {
        return (size + 7) & -8;
    }

    private static int fields(FlatBufferBuilder b, ArrowColumn parent) {
        int[] fields = parent.children.stream().mapToInt(column -> {
            ArrowType type = arrowType(b, column.type);
            return Field.createField(b, b.createString(column.name), column.type.isNullable(),
                    type.tag, type.table, 0, fields(b, column), 0);
        }).toArray();
        return b.createVectorOfTables(fields);
    }

    private static ArrowType arrowType(FlatBufferBuilder b, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> plain(b, Type.Bool);
            case TINYINT -> integer(b, 8);
            case SMALLINT -> integer(b, 16);
            case INTEGER -> integer(b, 32);
            case BIGINT -> integer(b, 64);
            case FLOAT -> new ArrowType(Type.FloatingPoint, FloatingPoint.createFloatingPoint(b, Precision.SINGLE));
            case DOUBLE -> new ArrowType(Type.FloatingPoint, FloatingPoint.createFloatingPoint(b, Precision.DOUBLE));
            case DECIMAL -> new ArrowType(Type.Decimal, Decimal.createDecimal(
                    b, LogicalTypeChecks.getPrecision(type), LogicalTypeChecks.getScale(type), 128));
            case DATE -> new ArrowType(Type.Date, Date.createDate(b, DateUnit.DAY));
            case TIME_WITHOUT_TIME_ZONE -> new ArrowType(Type.Time, Time.createTime(b, TimeUnit.MILLISECOND, 32));
            case TIMESTAMP_WITHOUT_TIME_ZONE -> timestamp(b, type, 0);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(b, type, b.createString("UTC"));
            case CHAR, VARCHAR -> plain(b, Type.Utf8);
            case BINARY, VARBINARY -> plain(b, Type.Binary);
            case ARRAY -> plain(b, Type.List);
            case MAP, MULTISET -> plain(b, Type.Map);
            case ROW -> plain(b, Type.Struct_);
            default -> throw new IllegalArgumentException("No Arrow type for " + type);
        };
    }

    private static ArrowType plain(FlatBufferBuilder b, byte tag) {
        b.startTable(0);
        return new ArrowType(tag, b.endTable());
    }

    private static ArrowType integer(FlatBufferBuilder b, int bits) {
        return new ArrowType(Type.Int, Int.createInt(b, bits, true));
    }

    private static ArrowType timestamp(FlatBufferBuilder b, LogicalType type, int zone) {
        short unit = switch (ArrowColumn.unitDigits(type)) {
            case 3 -> TimeUnit.MILLISECOND;
            case 6 -> TimeUnit.MICROSECOND;
            default -> TimeUnit.NANOSECOND;
        };
        return new ArrowType(Type.Timestamp, Timestamp.createTimestamp(b, unit, zone));
    }
}
