package lake.flink;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs the Go tests' requests on an embedded Flink. A request is a line of a verb and its
 * arguments, apart by tabs. The answer is any lines of rows, then "ok" or "failed: reason".
 */
public final class SqlDriver {
    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

    private StreamExecutionEnvironment streams;
    private StreamTableEnvironment tables;
    private TableResult running;
    private CloseableIterator<Row> rows;

    private SqlDriver() {}

    /** Serves requests until standard input ends. */
    public static void main(String[] args) throws Exception {
        SqlDriver driver = new SqlDriver();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            List<String> words = List.of(line.split("\t"));
            try {
                driver.serve(words.get(0), words.subList(1, words.size()));
                OUT.println("ok");
            } catch (Exception e) {
                StringBuilder reasons = new StringBuilder("failed:");
                for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                    reasons.append(' ').append(cause);
                }
                OUT.println(reasons.toString().replace('\n', ' '));
            }
        }
        System.exit(0);
    }

    private void serve(String verb, List<String> arguments) throws Exception {
        switch (verb) {
            case "session" -> newSession(arguments);
            case "run" -> {
                for (String statement : arguments) {
                    tables.executeSql(statement).await();
                }
            }
            case "start" -> {
                running = tables.executeSql(arguments.get(0));
                rows = null;
            }
            case "take" -> take(Integer.parseInt(arguments.get(0)));
            case "cancel" -> running.getJobClient().orElseThrow().cancel().get();
            case "failing-numbers" -> tables.createTemporaryView("numbers",
                    streams.fromSequence(1, Long.parseLong(arguments.get(0))).map(new FailTwice()));
            case "restores" -> FailTwice.RESTORED_COUNTS.forEach(count -> OUT.println("row " + count));
            default -> throw new IllegalArgumentException("unknown verb " + verb);
        }
    }

    private void newSession(List<String> settings) {
        Configuration configuration = Configuration.fromMap(Map.of(
                "parallelism.default", "2",
                "table.local-time-zone", "UTC",
                "rest.address", "127.0.0.1",
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0",
                "jobmanager.bind-host", "127.0.0.1",
                "jobmanager.rpc.address", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1",
                "taskmanager.host", "127.0.0.1"));
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            configuration.setString(pair[0], pair[1]);
        }
        streams = StreamExecutionEnvironment.getExecutionEnvironment(configuration);
        tables = StreamTableEnvironment.create(
                streams, EnvironmentSettings.newInstance().withConfiguration(configuration).build());
    }

    /** Prints the next rows of the query that was started. */
    private void take(int count) {
        if (rows == null) {
            rows = running.collect();
        }
        for (int i = 0; i < count && rows.hasNext(); i++) {
            Row row = rows.next();
            OUT.println(IntStream.range(0, row.getArity()).mapToObj(field -> String.valueOf(row.getField(field)))
                    .collect(Collectors.joining(" ", "row " + row.getKind().shortString() + " ", "")));
        }
    }
}
