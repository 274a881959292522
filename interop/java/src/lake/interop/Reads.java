package lake.interop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.types.RowType;

/** Batch and streaming reads. */
final class Reads {
    interface RowConsumer {
        void accept(InternalRow row) throws IOException;
    }

    private Reads() {}

    /** Hands over every row, then closes the reader. */
    static void drain(RecordReader<InternalRow> reader, RowConsumer consumer) throws IOException {
        try (reader) {
            for (var batch = reader.readBatch(); batch != null; batch = reader.readBatch()) {
                for (InternalRow row = batch.next(); row != null; row = batch.next()) {
                    consumer.accept(row);
                }
                batch.releaseBatch();
            }
        }
    }

    /** Pushes the filters down, then applies them to what comes back: a row that pushdown loses stays lost. */
    static void batch(Request request) throws IOException {
        FileStoreTable table = request.table();
        List<Request> filters = request.list("where");
        List<String> columns = new ArrayList<>(request.texts("select"));
        RowType selected = table.rowType().project(columns);
        filters.stream().map(f -> f.text("column")).filter(c -> !columns.contains(c)).forEachOrdered(columns::add);
        RowType read = table.rowType().project(columns);

        ReadBuilder builder = table.newReadBuilder();
        if (!columns.equals(table.rowType().getFieldNames())) {
            builder.withReadType(read);
        }
        List<Predicate> tests = new ArrayList<>();
        for (Request filter : filters) {
            builder.withFilter(predicate(table.rowType(), filter));
            tests.add(predicate(read, filter));
        }
        try (RowEncoder out = new RowEncoder(request.text("rows"))) {
            drain(builder.newRead().createReader(builder.newScan().plan()), row -> {
                if (tests.stream().allMatch(test -> test.test(row))) {
                    out.row(row, selected);
                }
            });
        }
    }

    /** Follows the table to its latest snapshot; returns where each snapshot's rows end. */
    static List<Map<String, Long>> stream(Request request) throws IOException {
        FileStoreTable table = request.table();
        ReadBuilder builder = table.newReadBuilder();
        StreamTableScan scan = builder.newStreamScan();
        if (request.number("from") > 0) {
            scan.restore(request.number("from"));
        }
        List<Map<String, Long>> ends = new ArrayList<>();
        try (RowEncoder out = new RowEncoder(request.text("rows"))) {
            Long before;
            do {
                before = scan.checkpoint();
                List<Split> splits = scan.plan().splits();
                if (!splits.isEmpty()) {
                    drain(builder.newRead().createReader(splits), row -> out.row(row, table.rowType()));
                    ends.add(Map.of("snapshot", scan.checkpoint() - 1, "end", out.rows()));
                }
            } while (!Objects.equals(before, scan.checkpoint()));
        }
        return ends;
    }

    private static Predicate predicate(RowType type, Request filter) throws IOException {
        PredicateBuilder on = new PredicateBuilder(type);
        int column = on.indexOf(filter.text("column"));
        Object literal = new RowDecoder(filter.json().get("literal").binaryValue()).value(type.getTypeAt(column));
        return switch (filter.text("op")) {
            case "=" -> on.equal(column, literal);
            case "<>" -> on.notEqual(column, literal);
            case "<" -> on.lessThan(column, literal);
            case "<=" -> on.lessOrEqual(column, literal);
            case ">" -> on.greaterThan(column, literal);
            case ">=" -> on.greaterOrEqual(column, literal);
            case "IS NULL" -> on.isNull(column);
            case "IS NOT NULL" -> on.isNotNull(column);
            default -> throw new IllegalArgumentException("unknown operator " + filter.text("op"));
        };
    }
}
