package io.potok;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.core.JsonParseException;
import io.potok.testing.FunctionFailure;
import io.potok.testing.FunctionFailure.Kind;
import io.potok.testing.Harness;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.charset.MalformedInputException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class FailuresTest {
    @Computation
    record Fragile(State<Long> total, Timer bell, Output<Long> out, Counter seen, Queue<Throwable> errors)
            implements RowFunction<Long> {
        @Override
        public void process(Long number, At at) throws Exception {
            out.emit(at, total.merge(at, number, Long::sum));
            bell.set(at, Instant.ofEpochSecond(number));
            seen.add(at, 1);
            if (number == 20 && errors.peek() instanceof Error error) {
                throw error;
            } else if (number == 20 && errors.peek() instanceof Exception error) {
                throw error;
            }
        }

        @Override
        public void onTimer(Timer timer, Instant due, At at) {
        }
    }

    private final Queue<Throwable> errors = new ArrayDeque<>();
    private final Harness fragile = Harness.of(Fragile.class, errors);

    private static FunctionFailure failure(Harness harness) {
        return catchThrowableOfType(FunctionFailure.class, harness::run);
    }

    private static Kind kindOf(Throwable error) {
        return failure(Harness.of(Fragile.class, new ArrayDeque<>(List.of(error))).send("k", 20L)).kind();
    }

    @Test
    void anExceptionMakesABadRecordWithItsTraceAndLeavesNothing() {
        errors.add(new IllegalStateException("outer", new ArithmeticException("root")));
        FunctionFailure failure = failure(fragile.send("k", 1L).send("k", 20L).send("k", 300L));
        assertThat(failure.kind()).isEqualTo(Kind.BAD_RECORD);
        assertThat(failure).hasMessageStartingWith("java.lang.IllegalStateException: outer\n"
                + "Caused by: java.lang.ArithmeticException: root\n\tat io.potok.FailuresTest.anException");
        assertThat(fragile.run().take("out")).containsExactly(1L, 301L);
        assertThat(fragile.timers("bell", "k")).hasSize(2);
        assertThat(fragile.counter("seen")).isEqualTo(2);
    }

    @Test
    void anOutageLosesNothing() {
        errors.add(new ConnectException());
        assertThat(failure(fragile.send("k", 1L).send("k", 20L)).kind()).isEqualTo(Kind.RETRY);
        errors.clear();
        assertThat(fragile.run().take("out")).containsExactly(1L, 21L);
    }

    @Test
    void outagesAreToldFromBadRecords() {
        assertThat(List.of(new UncheckedIOException(new IOException()), new RetryException("down"),
                new CompletionException(new TimeoutException()), new SQLTimeoutException(),
                new SQLException("lost", "08006"), new OutOfMemoryError()))
                .extracting(FailuresTest::kindOf).containsOnly(Kind.RETRY);
        assertThat(List.of(new NullPointerException(), new StackOverflowError(), new MalformedInputException(1),
                new JsonParseException("not JSON"), new SQLException("duplicate", "23505"),
                new BadRecordException("never", new IOException())))
                .extracting(FailuresTest::kindOf).containsOnly(Kind.BAD_RECORD);
        assertThat(kindOf(new NoClassDefFoundError())).isEqualTo(Kind.STOP);
    }

    @Test
    void theSdkCanBeToldWhatIsTransient() {
        errors.add(new NumberFormatException());
        Potok program = Potok.of(Fragile.class).service(Queue.class, () -> errors)
                .transientErrors(TransientErrors.defaults().plus(List.of(IllegalArgumentException.class)));
        assertThat(failure(Harness.of(program.build(), "fragile").send("k", 20L)).kind()).isEqualTo(Kind.RETRY);
    }

    @Computation
    record Careless(State<String> note, AtomicReference<At> kept) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
            kept.compareAndSet(null, at);
            try {
                note.get(at);
            } catch (RuntimeException hidden) {
                return;
            }
            note.set(kept.get(), text);
        }
    }

    @Test
    void stateThatDoesNotFitStopsEvenIfTheFunctionHidesIt() {
        StateCodec<String> unreadable = new StateCodec<>() {
            @Override
            public byte[] encode(String value) {
                return new byte[1];
            }

            @Override
            public String decode(byte[] bytes) throws IOException {
                throw new IOException("an old format");
            }
        };
        Potok program = Potok.of(Careless.class).service(AtomicReference.class, AtomicReference::new)
                .declare(Declaration.state("note", String.class, unreadable));
        FunctionFailure failure = failure(Harness.of(program.build(), "careless").seed("note", "k", "").send("k", ""));
        assertThat(failure.kind()).isEqualTo(Kind.STOP);
        assertThat(failure).hasMessageContainingAll("the state `note` holds a value", "an old format");
    }

    static class Hidden {
        long balance;
    }

    @Computation
    record Forgetful(State<Hidden> hidden) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
            hidden.set(at, new Hidden());
        }
    }

    @Test
    void aClassThatWouldBeStoredAsNothingStops() {
        FunctionFailure failure = failure(Harness.of(Forgetful.class).send("k", ""));
        assertThat(failure.kind()).isEqualTo(Kind.STOP);
        assertThat(failure).hasMessageContainingAll("Jackson cannot bind a class", "Hidden");
    }

    @Test
    void anAtThatIsKeptStops() {
        FunctionFailure failure =
                failure(Harness.of(Careless.class, new AtomicReference<>()).send("a", "1").run().send("b", "2"));
        assertThat(failure.kind()).isEqualTo(Kind.STOP);
        assertThat(failure).hasMessageContaining("kept from an earlier batch");
    }
}
