package io.potok.testing;

import com.google.protobuf.ByteString;
import io.potok.protocol.Ask;
import io.potok.protocol.Batch;
import io.potok.protocol.Failure;
import io.potok.protocol.FailureKind;
import io.potok.protocol.Open;
import io.potok.protocol.Reply;
import io.potok.protocol.Request;
import io.potok.protocol.Response;
import io.potok.protocol.Values;
import io.potok.runtime.Column;
import io.potok.runtime.Envelope;
import io.potok.runtime.Functions;
import io.potok.runtime.Session;
import io.potok.runtime.Signature;
import io.potok.runtime.Slot.Kind;
import io.potok.runtime.ValueList;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Plays the worker's part of the protocol for one task, so that a test runs the SDK's production code. */
final class MemoryWorker {
    private static final int MOST_TIMER_ROUNDS = 100_000;

    final Store store;
    final List<Pending> queue = new ArrayList<>();
    final BitSet wallClockTimers = new BitSet();
    final Open.Builder open = Open.newBuilder();
    long watermark = Long.MIN_VALUE;
    long now;
    int batchSize = 1_000;
    private final Signature signature;
    private final Session session;
    private final int firstTimer;
    private boolean started;
    private long epoch;

    MemoryWorker(Functions functions, Signature signature) {
        this.signature = signature;
        store = new Store(signature);
        session = new Session(functions, this::answer);
        firstTimer = signature.slots(Kind.INPUT).size();
        open.setFunction(signature.name()).setComputation(signature.name()).setNode(signature.name());
    }

    boolean isKeyed() {
        return !store.states.isEmpty() || !store.timers.isEmpty();
    }

    int visitPort() {
        return firstTimer + store.timers.size();
    }

    void run() {
        if (!started) {
            Response opened = session.handle(Request.newBuilder().setOpen(open).build());
            if (opened.hasFailure()) {
                throw new FunctionFailure(opened.getFailure());
            }
            started = true;
        }
        int most = batchSize;
        for (int rounds = 0; rounds < MOST_TIMER_ROUNDS;) {
            List<Pending> inputs = dueTimers();
            inputs.addAll(queue.subList(0, Math.min(most, queue.size())));
            if (inputs.isEmpty()) {
                return;
            }
            int waiting = queue.size();
            most = attempt(inputs.subList(0, Math.min(most, inputs.size())));
            rounds = queue.size() < waiting ? 0 : rounds + 1;
        }
        throw new IllegalStateException("timers keep setting timers that are already due");
    }

    void stop() {
        session.close();
        started = false;
    }

    /** Runs a batch, and gives the size for the next, which is smaller while a bad record is being closed in on. */
    private int attempt(List<Pending> inputs) {
        Response response = session.handle(Request.newBuilder().setBatch(batch(inputs)).build());
        if (response.hasReply()) {
            commit(inputs, response.getReply());
            return batchSize;
        }
        Failure failure = response.getFailure();
        if (failure.getKind() == FailureKind.FAILURE_KIND_BAD_RECORD) {
            int before = failure.hasInput() ? failure.getInput() : inputs.size() / 2;
            if (before > 0) {
                return before;
            }
            consume(inputs.get(0));
        }
        throw new FunctionFailure(failure);
    }

    private void commit(List<Pending> inputs, Reply reply) {
        BitSet skipped = new BitSet();
        byte[] column = reply.getSkipped().toByteArray();
        IntStream.range(0, column.length / Integer.BYTES).forEach(i -> skipped.set(Column.intAt(column, i)));
        IntStream.range(0, inputs.size()).filter(i -> !skipped.get(i)).forEach(i -> consume(inputs.get(i)));
        store.commit(inputs, reply);
        epoch++;
    }

    private void consume(Pending input) {
        if (isTimer(input)) {
            store.dues(input.port() - firstTimer, input.key()).remove(due(input));
        } else {
            queue.remove(input);
        }
    }

    private boolean isTimer(Pending input) {
        return input.port() >= firstTimer && input.port() < visitPort();
    }

    private static Long due(Pending timer) {
        return (Long) Envelope.NUMBER.fromBytes(timer.value());
    }

    private long horizon(int timer) {
        return wallClockTimers.get(timer) ? now : watermark;
    }

    private List<Pending> dueTimers() {
        List<Pending> due = new ArrayList<>();
        for (int timer = 0; timer < store.timers.size(); timer++) {
            for (Map.Entry<String, TreeSet<Long>> key : store.timers.get(timer).entrySet()) {
                for (long time : key.getValue().headSet(horizon(timer), true)) {
                    due.add(new Pending(firstTimer + timer, key.getKey(), Envelope.NUMBER.toBytes(time),
                            wallClockTimers.get(timer) ? watermark : time, List.of(), null));
                }
            }
        }
        due.sort(Comparator.comparing(MemoryWorker::due));
        return due;
    }

    private Batch batch(List<Pending> inputs) {
        Column ports = new Column();
        Column times = new Column();
        Column watermarks = new Column();
        Column groups = new Column();
        ByteBuffer ids = ByteBuffer.allocate(16 * inputs.size());
        Map<String, Integer> keys = new LinkedHashMap<>();
        for (Pending input : inputs) {
            ports.addByte(input.port());
            times.addLong(input.time());
            watermarks.addLong(isTimer(input) ? input.time() : watermark);
            groups.addInt(keys.computeIfAbsent(input.key(), unused -> keys.size()));
            ids.putInt(input.port()).putInt(Objects.hashCode(input.key()))
                    .putLong(input.origin() == null ? input.time() : input.origin().offset());
        }
        Batch.Builder batch = Batch.newBuilder()
                .setPorts(ports.view()).setTimes(times.view()).setWatermarks(watermarks.view())
                .setGroups(groups.view()).setIds(ByteString.copyFrom(ids.array()))
                .setKeys(values(inputs, Pending::keyBytes))
                .setValues(values(inputs, Pending::value))
                .setHeaders(values(inputs, input -> Envelope.pack(input.headers())))
                .setSources(values(inputs, input -> Envelope.pack(input.origin())))
                .setNow(now).setEpoch(epoch).setDynamic(open.getDynamic());
        List<String> grouped = new ArrayList<>(keys.keySet());
        store.states.forEach(state -> batch.addStates(values(grouped, state::get)));
        store.lookups.forEach(lookup -> batch.addLookups(values(inputs, input -> lookup.get(input.key()))));
        IntStream.range(0, store.timers.size()).forEach(timer -> {
            batch.addTimers(values(grouped, key -> pending(timer, key, inputs)));
            if (!signature.isBatch()) {
                batch.addHorizons(horizon(timer));
            }
        });
        return batch.build();
    }

    private byte[] pending(int timer, String key, List<Pending> inputs) {
        TreeSet<Long> dues = new TreeSet<>(store.dues(timer, key));
        if (signature.isBatch()) {
            inputs.stream().filter(input -> input.port() == firstTimer + timer && input.key().equals(key))
                    .forEach(fired -> dues.remove(due(fired)));
        }
        Column column = new Column();
        dues.forEach(column::addLong);
        return column.view().toByteArray();
    }

    private Values answer(Ask ask) {
        ValueList keys = new ValueList(ask.getKeys());
        Map<String, byte[]> lookup = store.lookups.get(ask.getLookup());
        return values(IntStream.range(0, keys.size()).boxed().toList(),
                i -> lookup.get(new String(keys.bytes(i), StandardCharsets.UTF_8)));
    }

    private static <T> Values values(List<T> items, Function<T, byte[]> bytesOf) {
        return ValueList.pack(items.stream().map(bytesOf).toList());
    }
}
