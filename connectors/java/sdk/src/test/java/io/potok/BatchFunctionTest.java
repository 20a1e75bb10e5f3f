package io.potok;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.potok.testing.Emitted;
import io.potok.testing.Harness;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BatchFunctionTest {
    @Computation
    record Share(Output<String> shares, Output<String> totals, Timer bell) implements BatchFunction<Integer> {
        @Override
        public void process(Batch<Integer> batch) throws Exception {
            if (batch.messages().contains(13)) {
                throw new IllegalArgumentException("one is unlucky");
            }
            int total = batch.messages().stream().mapToInt(Integer::intValue).sum();
            totals.emit(batch.all(), batch.keys() + " " + total);
            batch.each((number, at) -> {
                shares.emit(at, 100 / number + " of " + total);
                bell.set(at, at.time());
            });
        }

        @Override
        public void onTombstone(At at) {
            shares.emit(at, "tombstone");
        }

        @Override
        public void onTimer(Timer timer, Instant due, At at) {
            shares.emit(at, "bell, with " + bell.pending(at).size() + " left");
        }
    }

    private final Harness share = Harness.of(Share.class);

    @Test
    void itSeesAllMessagesAtOnce() {
        Instant early = Instant.ofEpochSecond(1);
        share.send("a", early.plusSeconds(1), 1).send("b", null).send("a", early, 4).advanceWatermark(early);
        assertThat(share.take("shares")).containsExactly("100 of 5", "25 of 5", "tombstone", "bell, with 1 left");
        assertThat(share.takeRecords("totals")).containsExactly(new Emitted<>("a", "[a, a] 5", early, List.of()));
    }

    @Computation
    record Copy(List<String> log) implements BatchFunction<Integer> {
        @Override
        public void process(Batch<Integer> batch) {
            log.add("write " + batch.keys());
        }

        @Override
        public void onTombstone(At at) {
            log.add("delete " + at.key());
        }
    }

    @Test
    void aTombstoneKeepsItsPlaceAmongItsKeysMessages() {
        List<String> log = new ArrayList<>();
        Harness.of(Copy.class, log).send("a", 1).send("a", null).send("b", 2).send("a", 3).send("c", 4).run();
        assertThat(log).containsExactly("write [a, b]", "delete a", "write [a, c]");
        assertThat(share.send("a", null).send("a", 1).run().take("shares")).containsExactly("tombstone", "100 of 1");
    }

    @Test
    void aBadRecordIsFoundWhetherOrNotItIsNamed() {
        List.of(1, 2, 13, 0, 5).forEach(number -> share.send("k", number));
        assertThatThrownBy(share::run).hasMessageContaining("one is unlucky");
        assertThatThrownBy(share::run).hasMessageContaining("/ by zero");
        assertThat(share.run().take("shares")).containsExactly("100 of 3", "50 of 3", "20 of 5");
    }
}
