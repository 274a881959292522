package lake.flink;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A lakectl child process. Java cannot interrupt a thread that waits on a pipe, so other threads
 * use the pipes, and a task can be cancelled while storage hangs.
 */
final class Lakectl implements AutoCloseable {
    static final int NO_TABLE = 10;
    /** Exit codes that a restart would only repeat: usage, input rejected and unsupported. */
    private static final Set<Integer> PERMANENT = Set.of(2, 12, 13);
    private static final int KEPT_MESSAGE_CHARS = 4000;
    private static final int EXIT_SECONDS = 10;
    private static final Logger LOG = LoggerFactory.getLogger(Lakectl.class);

    /** Says that lakectl ended too early or with an error. */
    static final class Failure extends IOException {
        private static final long serialVersionUID = 1;
        final int exitCode;

        Failure(String message, int exitCode) {
            super(message);
            this.exitCode = exitCode;
        }
    }

    private final String name;
    private final Process process;
    private final BufferedReader output;
    private final ExecutorService threads = Executors.newFixedThreadPool(2, new ExecutorThreadFactory("lakectl"));
    private final Future<String> lastMessages;
    private Future<?> sending = CompletableFuture.completedFuture(null);

    private Lakectl(String name, Process process) {
        this.name = name;
        this.process = process;
        output = process.inputReader(StandardCharsets.UTF_8);
        lastMessages = threads.submit(this::logMessages);
    }

    static Lakectl start(String program, String... arguments) {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add(0, program);
        String line = String.join(" ", command);
        if (!Charset.forName(System.getProperty("native.encoding")).newEncoder().canEncode(line)) {
            throw permanent("The task manager's locale cannot spell '" + line + "': set LC_ALL=C.UTF-8 for it.");
        }
        try {
            return new Lakectl(program + " " + arguments[0], new ProcessBuilder(command).start());
        } catch (IOException e) {
            throw permanent("Cannot run '" + program + "': install lakectl on the PATH of every task manager,"
                    + " or give its place in the option 'sink.lakectl'. " + e.getMessage());
        }
    }

    /** Returns an exception that fails the job whatever its restart strategy. */
    static SuppressRestartsException permanent(String message) {
        return new SuppressRestartsException(new IOException(message));
    }

    /** Writes to the child's input while the caller goes on. */
    void send(byte[] bytes) throws IOException, InterruptedException {
        await(sending);
        sending = threads.submit(() -> {
            process.getOutputStream().write(bytes);
            process.getOutputStream().flush();
            return null;
        });
    }

    /** Sends bytes and waits for the line that answers them. */
    void ask(byte[] bytes) throws IOException, InterruptedException {
        send(bytes);
        String answer = afterSending(output::readLine);
        if (answer == null) {
            throw failure();
        }
        LOG.debug("{}: {}", name, answer);
    }

    /** Ends the input, waits for the child to succeed, and returns the rest of its output. */
    String finish() throws IOException, InterruptedException {
        String rest = afterSending(() -> {
            process.getOutputStream().close();
            return output.lines().collect(Collectors.joining("\n"));
        });
        if (process.waitFor() != 0) {
            throw failure();
        }
        return rest;
    }

    /** Asks the child to stop, which lets it remove its uncommitted files, and then insists. */
    @Override
    public void close() {
        ProcessHandle handle = process.toHandle(); // Process.destroy would wait for a blocked write
        if (process.isAlive()) {
            handle.destroy();
            CompletableFuture.delayedExecutor(EXIT_SECONDS, TimeUnit.SECONDS).execute(handle::destroyForcibly);
        }
        threads.shutdown();
    }

    private <T> T afterSending(Callable<T> work) throws IOException, InterruptedException {
        await(sending);
        return await(threads.submit(work));
    }

    private <T> T await(Future<T> work) throws IOException, InterruptedException {
        try {
            return work.get();
        } catch (ExecutionException e) {
            IOException failure = failure(); // a pipe broke, and the child knows why
            failure.addSuppressed(e.getCause());
            throw failure;
        }
    }

    private IOException failure() throws InterruptedException {
        if (!process.waitFor(EXIT_SECONDS, TimeUnit.SECONDS)) {
            return new IOException(name + " closed a pipe but did not exit");
        }
        String message = name + " exited with status " + process.exitValue() + ": ";
        try {
            message += lastMessages.get();
        } catch (ExecutionException e) {
            message += e.getCause();
        }
        if (PERMANENT.contains(process.exitValue())) {
            throw permanent(message);
        }
        return new Failure(message, process.exitValue());
    }

    private String logMessages() throws IOException {
        StringBuilder last = new StringBuilder();
        try (BufferedReader messages = process.errorReader(StandardCharsets.UTF_8)) {
            for (String line; (line = messages.readLine()) != null; ) {
                LOG.warn("{}: {}", name, line);
                last.delete(0, Math.max(0, last.length() - KEPT_MESSAGE_CHARS)).append(inWords(line)).append('\n');
            }
        }
        return last.toString().strip();
    }

    /** Under --json an error is a line of JSON, while warnings are plain text. */
    private static String inWords(String line) {
        try {
            return new ObjectMapper().readTree(line).path("error").asText(line);
        } catch (IOException notJson) {
            return line;
        }
    }
}
