package io.potok.endtoend;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A main class, started as a user would start it, with the worker that cargo has built. */
public final class Program implements AutoCloseable {
    private static final int PATIENCE_SECONDS = 300;

    final Process process;
    private final Path output = Files.createTempFile("potok-output", null);
    private final Path log = Files.createTempFile("potok-log", null);

    public Program(Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java") + "",
                "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectOutput(output.toFile()).redirectError(log.toFile());
        builder.environment().putIfAbsent("POTOK_LAUNCHER_PROGRAM", "../../../target/debug/potok");
        process = builder.start();
    }

    public int exitStatus() throws InterruptedException, IOException {
        if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
            throw new AssertionError("it has not ended: " + log());
        }
        return process.exitValue();
    }

    void awaitOutput(String text) throws InterruptedException, IOException {
        for (int tries = 0; !output().contains(text); tries++) {
            if (process.waitFor(50, TimeUnit.MILLISECONDS) || tries > 20 * PATIENCE_SECONDS) {
                throw new AssertionError("it has not printed " + text + ": " + log());
            }
        }
    }

    public String output() throws IOException {
        return Files.readString(output);
    }

    /** Both standard output and standard error. */
    public String log() throws IOException {
        return output() + Files.readString(log);
    }

    @Override
    public void close() throws IOException {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        Files.delete(output);
        Files.delete(log);
    }
}
