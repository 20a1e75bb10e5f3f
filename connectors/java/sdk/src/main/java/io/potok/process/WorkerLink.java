package io.potok.process;

import io.potok.SetupException;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;

/** The pipes between a companion and the worker that started it. */
public final class WorkerLink {
    private static final System.Logger LOG = System.getLogger(WorkerLink.class.getName());

    private final BufferedReader from;
    private final OutputStream to;

    /** A link over any streams. */
    public WorkerLink(InputStream from, OutputStream to) {
        this.from = new BufferedReader(new InputStreamReader(from, StandardCharsets.UTF_8));
        this.to = to;
    }

    /** The process's own standard input and output, whatever {@code System.in} and {@code System.out} have become. */
    public static WorkerLink standard() {
        return new WorkerLink(new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
    }

    String readToken() throws IOException {
        String token = from.readLine();
        if (token == null || token.isBlank()) {
            throw new SetupException("%s is `companion`, but no worker has sent a token; leave that variable unset, "
                    + "since the worker sets it", Role.VARIABLE);
        }
        return token;
    }

    void announce(int port) {
        try {
            to.write(("\nPOTOK_COMPANION_PORT=" + port + "\n").getBytes(StandardCharsets.UTF_8));
            to.flush();
        } catch (IOException error) {
            throw new UncheckedIOException("the worker has gone", error);
        }
    }

    /** Returns when the worker has closed the pipe, or has died. */
    public void awaitEnd() {
        try {
            from.transferTo(Writer.nullWriter());
        } catch (IOException error) {
            LOG.log(System.Logger.Level.DEBUG, "the worker's pipe has broken", error);
        }
    }
}
