package io.potok.runtime;

import io.potok.BadRecordException;
import io.potok.RetryException;
import io.potok.SetupException;
import io.potok.TransientErrors;
import io.potok.codec.Buffer;
import io.potok.codec.Mismatch;
import io.potok.protocol.Failure;
import io.potok.protocol.FailureKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Says what an exception means for its batch. */
final class Failures {
    private static final int MOST_CAUSES = 32;
    private static final int LONGEST_MESSAGE = 500;
    private static final int MOST_FRAMES = 12;
    private static final List<String> HIDDEN = List.of("io.potok.codec.", "io.potok.process.", "io.potok.runtime.",
            "java.lang.Thread", "java.lang.reflect.", "jdk.internal.reflect.", "org.springframework.aop.");

    /** A bad record that is known. */
    static final class Rejected extends BadRecordException {
        final int input;

        Rejected(int input, String message) {
            super(message);
            this.input = input;
        }
    }

    /** The code is wrong, or stored state does not fit it, so that going on could only do harm. */
    static final class Stop extends RuntimeException {
        Stop(String message) {
            super(message);
        }
    }

    private Failures() {
    }

    /** {@code running} is the input that was being handled, or -1. */
    static Failure of(Throwable error, int running, TransientErrors transientErrors) {
        FailureKind kind = FailureKind.FAILURE_KIND_BAD_RECORD;
        int input = running;
        for (Throwable cause : chain(error)) {
            if (cause instanceof Stop || cause instanceof SetupException || cause instanceof LinkageError) {
                kind = FailureKind.FAILURE_KIND_STOP;
            } else if (cause instanceof Buffer.Full) {
                input = -1;
            } else if (cause instanceof BadRecordException) {
                input = cause instanceof Rejected rejected ? rejected.input : running;
            } else if (cause instanceof RetryException || cause instanceof OutOfMemoryError
                    || transientErrors.isTransient(cause)) {
                kind = FailureKind.FAILURE_KIND_RETRY;
            } else {
                continue;
            }
            break;
        }
        Failure.Builder failure = Failure.newBuilder().setKind(kind).setCause(trace(error));
        return input < 0 ? failure.build() : failure.setInput(input).build();
    }

    private static List<Throwable> chain(Throwable error) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable cause = error; cause != null && chain.size() < MOST_CAUSES; cause = cause.getCause()) {
            if (!chain.contains(cause)) {
                chain.add(cause);
            } else {
                break;
            }
        }
        return chain;
    }

    /** A dead letter keeps only the beginning, so every cause comes first, and then the root's frames. */
    static String trace(Throwable error) {
        List<Throwable> chain = chain(error);
        StringBuilder text = new StringBuilder(words(error));
        chain.stream().skip(1).forEach(cause -> text.append("\nCaused by: ").append(words(cause)));
        appendFrames(chain.get(chain.size() - 1), text);
        if (chain.size() > 1) {
            appendFrames(error, text.append("\nWrapped:"));
        }
        return text.toString();
    }

    private static void appendFrames(Throwable error, StringBuilder text) {
        Arrays.stream(error.getStackTrace())
                .filter(frame -> HIDDEN.stream().noneMatch(frame.getClassName()::startsWith))
                .limit(MOST_FRAMES)
                .forEach(frame -> text.append("\n\tat ").append(frame));
    }

    /** An exception's message, after its class unless it is one of Potok's. */
    static String words(Throwable error) {
        boolean own = error instanceof Mismatch || error instanceof Stop || error instanceof Rejected
                || error instanceof SetupException || error instanceof Buffer.Full;
        String words = own ? String.valueOf(error.getMessage()) : error.toString();
        return words.length() > LONGEST_MESSAGE ? words.substring(0, LONGEST_MESSAGE) + "..." : words;
    }
}
