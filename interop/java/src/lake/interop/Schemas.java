package lake.interop;

import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.schema.FileSystemSchemaManager;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.SchemaChange.Move;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeJsonParser;

/** Creates, describes and alters tables. */
final class Schemas {
    private Schemas() {}

    /** Goes through the builder, so that field ids and key nullability are Java's own. */
    static void create(Request request) throws Exception {
        Request given = new Request(request.json().get("schema"));
        Schema.Builder builder = Schema.newBuilder()
                .partitionKeys(given.texts("partitionKeys"))
                .primaryKey(given.texts("primaryKeys"))
                .options(given.map("options"))
                .comment(given.text("comment"));
        for (Request column : given.list("fields")) {
            DataField field = DataTypeJsonParser.parseDataField(column.json());
            builder.column(field.name(), field.type(), field.description(), field.defaultValue());
        }
        manager(request).createTable(builder.build());
    }

    /** Returns the schema that a read under the request's options uses, with its stored options. */
    static JsonNode describe(Request request) throws Exception {
        TableSchema schema = manager(request).schema(request.table().schema().id());
        return Driver.JSON.readTree(schema.toString());
    }

    static void alter(Request request) throws Exception {
        List<SchemaChange> changes = new ArrayList<>();
        for (Request change : request.list("changes")) {
            changes.add(change(change));
        }
        manager(request).commitChanges(changes);
    }

    private static SchemaChange change(Request change) {
        String[] path = change.texts("path").toArray(String[]::new);
        String value = change.text("value");
        return switch (change.text("kind")) {
            case "add" -> SchemaChange.addColumn(path, type(change), value, null);
            case "drop" -> SchemaChange.dropColumn(path);
            case "rename" -> SchemaChange.renameColumn(path, value);
            case "move" -> SchemaChange.updateColumnPosition(
                    value == null ? Move.first(path[0]) : Move.after(path[0], value));
            case "retype" -> SchemaChange.updateColumnType(path, type(change), true);
            case "nullability" -> SchemaChange.updateColumnNullability(path, change.flag("nullable"));
            case "default" -> SchemaChange.updateColumnDefaultValue(path, value);
            case "comment" -> path.length == 0
                    ? SchemaChange.updateComment(value)
                    : SchemaChange.updateColumnComment(path, value);
            case "set" -> SchemaChange.setOption(path[0], value == null ? "" : value);
            case "reset" -> SchemaChange.removeOption(path[0]);
            default -> throw new IllegalArgumentException("unknown change " + change.text("kind"));
        };
    }

    private static DataType type(Request change) {
        return DataTypeJsonParser.parseDataType(change.json().get("type"));
    }

    private static SchemaManager manager(Request request) {
        return new FileSystemSchemaManager(LocalFileIO.create(), request.path(), request.branch());
    }
}
