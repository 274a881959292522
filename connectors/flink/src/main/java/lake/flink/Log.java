package lake.flink;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimeType;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;
import org.apache.flink.table.types.logical.utils.LogicalTypeDuplicator;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.table.utils.EncodingUtils;

/** A dedup log as the Flink table declares it. */
record Log(String path, RowType columns, String[] partitionKeys, TreeMap<String, String> options)
        implements Serializable {
    static final String KEY_OPTION = "deduplication.key";

    Log {
        columns = (RowType) withMillisecondTimes(columns);
    }

    /** Flink SQL turns every declared TIME(p) into TIME(0), while the values keep their milliseconds. */
    private static LogicalType withMillisecondTimes(LogicalType type) {
        return type.accept(new LogicalTypeDuplicator() {
            @Override
            public LogicalType visit(TimeType time) {
                return new TimeType(time.isNullable(), 3);
            }
        });
    }

    /** Creates the log if it is absent, and fails unless the declaration fits it. */
    void createOrCheck(String lakectl) throws IOException, InterruptedException {
        JsonNode stored = describe(lakectl);
        if (stored == null) {
            IOException failure = new IOException("The log at " + path + " vanished as it was created");
            Path ddl = Files.createTempFile("lake-", ".sql"); // an argument would depend on the locale
            try {
                run(lakectl, "create", "--ddl", "@" + Files.writeString(ddl, ddl()), "--", path);
            } catch (Lakectl.Failure e) {
                failure = e; // harmless if another subtask was first
            } finally {
                Files.delete(ddl);
            }
            stored = describe(lakectl);
            if (stored == null) {
                throw failure;
            }
        }
        List<String> mismatches = mismatches(stored);
        if (!mismatches.isEmpty()) {
            throw Lakectl.permanent("The Flink table does not match the table at " + path + ": "
                    + String.join("; ", mismatches) + ". Change the declaration, or alter the log.");
        }
    }

    /** Returns null if there is no table. */
    private JsonNode describe(String lakectl) throws IOException, InterruptedException {
        try {
            return new ObjectMapper().readTree(run(lakectl, "describe", "--json", "--", path));
        } catch (Lakectl.Failure e) {
            if (e.exitCode == Lakectl.NO_TABLE) {
                return null;
            }
            throw e;
        }
    }

    private static String run(String lakectl, String... arguments) throws IOException, InterruptedException {
        try (Lakectl child = Lakectl.start(lakectl, arguments)) {
            return child.finish();
        }
    }

    private String ddl() {
        Stream<String> fields = columns.getFields().stream()
                .map(field -> EncodingUtils.escapeIdentifier(field.getName()) + " "
                        + field.getType().asSerializableString());
        String ddl = "CREATE TABLE log " + list(fields);
        if (partitionKeys.length > 0) {
            ddl += " PARTITIONED BY " + list(Arrays.stream(partitionKeys).map(EncodingUtils::escapeIdentifier));
        }
        return ddl + " WITH " + list(options.entrySet().stream()
                .map(option -> quote(option.getKey()) + " = " + quote(option.getValue())));
    }

    private static String list(Stream<String> items) {
        return items.collect(Collectors.joining(", ", "(", ")"));
    }

    private static String quote(String text) {
        return "'" + EncodingUtils.escapeSingleQuotes(text) + "'";
    }

    private List<String> mismatches(JsonNode stored) {
        List<String> storedKey = texts(stored.path("dedup_key"));
        if (storedKey.isEmpty()) {
            return List.of("it is not a dedup log");
        }
        List<String> found = new ArrayList<>();
        List<String> key = List.of(options.get(KEY_OPTION).strip().split("\\s*,\\s*"));
        if (!Set.copyOf(storedKey).equals(Set.copyOf(key))) {
            found.add("its " + KEY_OPTION + " is " + storedKey + ", not " + key);
        }
        List<String> storedPartitions = texts(stored.path("partition_by"));
        if (partitionKeys.length > 0 && !storedPartitions.equals(List.of(partitionKeys))) {
            found.add("it is partitioned by " + storedPartitions + ", not " + List.of(partitionKeys));
        }

        Map<String, LogicalType> types = new LinkedHashMap<>();
        for (JsonNode column : stored.path("columns")) {
            LogicalType type = LogicalTypeParser.parse(column.path("type").asText(), Log.class.getClassLoader());
            types.put(column.path("name").asText(), type.copy(column.path("nullable").asBoolean()));
        }
        for (RowType.RowField field : columns.getFields()) {
            LogicalType type = types.remove(field.getName());
            if (type == null) {
                found.add("it has no column " + field.getName());
            } else if (!LogicalTypeCasts.supportsAvoidingCast(field.getType(), withMillisecondTimes(type))) {
                found.add("its column " + field.getName() + " is " + type + ", not " + field.getType());
            }
        }
        // Nullable columns may be left out, so that a job outlives an ADD COLUMN.
        types.forEach((name, type) -> {
            if (!type.isNullable()) {
                found.add("its column " + name + " is " + type + " and must be declared");
            }
        });
        return found;
    }

    private static List<String> texts(JsonNode array) {
        List<String> texts = new ArrayList<>();
        array.forEach(item -> texts.add(item.asText()));
        return texts;
    }
}
