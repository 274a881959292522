package lake.flink;

import java.time.Duration;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

/** Makes the sink of a table declared with {@code 'connector' = 'lake'}. */
public final class LakeTableFactory implements DynamicTableSinkFactory {
    private static final ConfigOption<String> PATH = ConfigOptions.key("path").stringType().noDefaultValue();
    private static final ConfigOption<String> KEY = ConfigOptions.key(Log.KEY_OPTION).stringType().noDefaultValue();
    private static final ConfigOption<String> LAKECTL =
            ConfigOptions.key("sink.lakectl").stringType().defaultValue("lakectl");
    private static final ConfigOption<Duration> COMMIT_INTERVAL =
            ConfigOptions.key("sink.commit-interval").durationType().defaultValue(Duration.ofMinutes(1));

    /** Flink finds the factory through the service loader. */
    public LakeTableFactory() {}

    @Override
    public String factoryIdentifier() {
        return "lake";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(PATH, KEY);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(LAKECTL, COMMIT_INTERVAL, FactoryUtil.SINK_PARALLELISM);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        ResolvedCatalogTable table = context.getCatalogTable();
        Configuration options = Configuration.fromMap(table.getOptions());
        FactoryUtil.validateFactoryOptions(this, options);
        if (table.getResolvedSchema().getPrimaryKey().isPresent()) {
            throw new ValidationException("A dedup log has no PRIMARY KEY: name its key in '" + KEY.key()
                    + "' alone. Write keyed tables with the Paimon connector.");
        }
        long commitMillis = options.get(COMMIT_INTERVAL).toMillis();
        if (commitMillis <= 0) {
            throw new ValidationException("'" + COMMIT_INTERVAL.key() + "' must be at least 1 ms.");
        }
        RowType columns = (RowType) context.getPhysicalRowDataType().getLogicalType();
        new ArrowStream(columns); // refuses unsupported types before the job is submitted

        // What is not the sink's own is an option of the log.
        TreeMap<String, String> logOptions = new TreeMap<>(table.getOptions());
        logOptions.remove(FactoryUtil.CONNECTOR.key());
        logOptions.remove(PATH.key());
        optionalOptions().forEach(option -> logOptions.remove(option.key()));

        Log log = new Log(options.get(PATH), columns, table.getPartitionKeys().toArray(String[]::new), logOptions);
        return new LakeTableSink(log, options.get(LAKECTL), commitMillis, options.get(FactoryUtil.SINK_PARALLELISM));
    }
}
