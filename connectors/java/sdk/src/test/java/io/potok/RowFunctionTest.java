package io.potok;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.potok.testing.Emitted;
import io.potok.testing.Harness;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class RowFunctionTest {
    private static Instant second(long second) {
        return Instant.ofEpochSecond(second);
    }

    @Computation
    record Names(
            Input<String> name, Input<String> login, State<String> known, Lookup<String> tier, Output<String> out,
            Counter logins, Gauge length) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
            if (name.brought(at)) {
                known.set(at, text);
            } else {
                out.emit(at, known.getOrDefault(at, "?") + " " + tier.get(at) + " " + tier.getBy(at, text));
                logins.add(at, 1);
                length.set(at, text.length());
            }
        }

        @Override
        public void onTombstone(At at) {
            known.take(at);
            out.emit(at, null);
        }

        @Override
        public void onVisit(At at) {
            out.emit(at, "visited " + at.key());
        }
    }

    @Test
    void inputsTombstonesVisitsLookupsAndMetrics() {
        Harness names = Harness.of(Names.class).join("tier", "a", "gold").join("tier", "other", "tin");
        names.seed("known", "b", "Bob").sendTo("name", "a", second(1), "Ann").sendTo("login", "a", second(2), "other");
        names.sendTo("name", "a", second(3), null).sendTo("login", "a", second(4), "no").visit();
        assertThat(names.take("out")).containsExactly("Ann gold tin", null, "? gold null", "visited b");
        assertThat(names.state("known", "a")).isEmpty();
        assertThat(names.counter("logins")).isEqualTo(2);
        assertThat(names.gauge("length")).hasValue(2);
    }

    /** Sets, cancels and clears timers, some of them already due, and changes a list in place. */
    @Computation
    record Restless(State<List<Long>> seen, Timer bell, Output<String> out) implements RowFunction<Long> {
        @Override
        public void process(Long number, At at) {
            if (seen.get(at) == null) {
                seen.set(at, new ArrayList<>());
            }
            seen.get(at).add(number);
            switch ((int) (number % 5)) {
                case 0 -> bell.cancel(at, second(number - 1));
                case 1 -> bell.reset(at, second(number));
                default -> bell.set(at, second(number));
            }
            out.emit(at, seen.get(at) + " " + bell.pending(at));
        }

        @Override
        public void onTimer(Timer timer, Instant due, At at) {
            out.emit(at, timer + " " + due.getEpochSecond() + " " + seen.get(at));
            if (due.getEpochSecond() % 3 == 0) {
                bell.cancel(at, due.plusSeconds(1));
                bell.set(at, due.plusSeconds(2));
            } else if (due.getEpochSecond() % 7 == 0) {
                seen.take(at);
            }
        }
    }

    private static Object restless(long seed, int batchSize) {
        Random random = new Random(seed);
        Harness harness = Harness.of(Restless.class).batchSize(batchSize);
        for (long now = 0; now < 60; now += 10) {
            for (int i = 0; i < 20; i++) {
                harness.send("k" + random.nextInt(3), second(now), now + random.nextInt(20));
            }
            harness.advanceWatermark(second(now + 15));
        }
        return harness.takeRecords("out").stream().collect(Collectors.groupingBy(Emitted::key));
    }

    @Test
    void resultsDoNotDependOnWhereBatchesEnd() {
        for (long seed = 0; seed < 10; seed++) {
            Object oneByOne = restless(seed, 1);
            assertThat(oneByOne.toString()).contains("bell ");
            assertThat(restless(seed, 7)).isEqualTo(oneByOne);
            assertThat(restless(seed, 1_000)).isEqualTo(oneByOne);
        }
    }

    @Test
    void aTimerThatIsAlreadyDueFiresBeforeTheKeysNextMessage() {
        Harness harness = Harness.of(Restless.class).advanceWatermark(second(10));
        harness.send("k", 2L).send("k", 13L).run();
        assertThat(harness.<String>take("out")).hasSize(3).element(1).isEqualTo("bell 2 [2]");
        assertThat(harness.timers("bell", "k")).containsExactly(second(13));
    }

    @Test
    void aTimerOnTheWallClockFollowsTheClock() {
        Harness harness = Harness.of(Restless.class).onWallClock("bell").send("k", 2L).advanceWatermark(second(9));
        assertThat(harness.take("out")).hasSize(1);
        assertThat(harness.advanceClock(Duration.ofSeconds(2)).take("out")).containsExactly("bell 2 [2]");
    }

    @Source(ids = true, origins = true)
    record Echo(Output<String> out) implements RowFunction<String> {
        @Override
        public void process(String text, At at) {
            String facts = at.isLate() + " " + new String(at.header("h"), StandardCharsets.UTF_8) + " "
                    + at.origin().offset() + " " + at.id().length() + " " + at.watermark().getEpochSecond();
            out.emit(at, facts, new Emit().key("new").time(second(7)).withoutHeader("h").header("n", "v"));
            out.emit(at, "hidden", new Emit().undistributed());
        }
    }

    @Test
    void aFunctionReadsAndAmendsWhatComesWithAMessage() {
        Harness echo = Harness.of(Echo.class).advanceWatermark(second(5));
        echo.send(null, second(4), "text", new At.Header("none", null), new At.Header("h", new byte[] {'x'})).run();
        assertThat(echo.takeRecords("out")).singleElement().satisfies(record -> {
            assertThat(record).extracting(Emitted::key, Emitted::message, Emitted::time)
                    .containsExactly("new", "true x 0 32 5", second(7));
            assertThat(record.headers()).extracting(At.Header::name).containsExactly("none", "n");
        });
    }

    record Wording(String unit, Set<String> only) {
        Wording {
            only = only == null ? Set.of() : only;
        }
    }

    record Limits(int above, Duration within) {
    }

    @Computation
    record Alarm(Params<Wording> wording, Dynamic<Limits> limits, List<String> log) implements RowFunction<Integer> {
        @Override
        public void onStart(Task task) {
            log.add("start " + task.node() + " " + wording.get(task));
        }

        @Override
        public void process(Integer reading, At at) {
            log.add(limits.get(at).toString());
        }

        @Override
        public void onStop(Task task) {
            log.add("stop");
        }
    }

    @Test
    void parametersServicesAndHooks() {
        List<String> log = new ArrayList<>();
        try (Harness alarm = Harness.of(Alarm.class, log).params("{\"unit\": 5}")) {
            alarm.dynamic("{\"above\": \"30\", \"within\": \"1h 30m\"}").send("k", 1).run();
            alarm.dynamic("{\"above\": 2, \"within\": \"PT1S\"}").send("k", 1).run();
        }
        assertThat(log).containsExactly("start alarm Wording[unit=5, only=[]]", "Limits[above=30, within=PT1H30M]",
                "Limits[above=2, within=PT1S]", "stop");
    }

    @Test
    void wrongParametersAreRefusedByName() {
        Harness alarm = Harness.of(Alarm.class, List.of());
        assertThatThrownBy(() -> alarm.params("{}")).hasMessageEndingWith("field `unit`: it is missing");
        assertThatThrownBy(() -> alarm.params("{\"unti\": \"C\"}"))
                .hasMessageEndingWith("field `unti`: there is no such field; the fields are [unit, only]");
        assertThatThrownBy(() -> alarm.dynamic("{\"above\": 1, \"within\": 30}"))
                .hasMessageContaining("field `within`: expected a duration such as");
    }
}
