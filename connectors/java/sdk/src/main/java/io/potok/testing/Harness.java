package io.potok.testing;

import io.potok.At;
import io.potok.SetupException;
import io.potok.TransientErrors;
import io.potok.codec.Codec;
import io.potok.codec.Codecs;
import io.potok.protocol.Parameters;
import io.potok.runtime.Binding;
import io.potok.runtime.Catalog;
import io.potok.runtime.Functions;
import io.potok.runtime.Signature;
import io.potok.runtime.Slot;
import io.potok.runtime.Slot.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Supplier;

/**
 * Runs one function in one task, with no worker. Messages and state are encoded as in production. Time stands still,
 * with the clock at 1970, until it is advanced. Outputs, states and the rest go by their names in the spec.
 */
public final class Harness implements AutoCloseable {
    private final Functions functions;
    private final Binding binding;
    private final MemoryWorker worker;
    private long offset;

    private Harness(Functions functions, String name) {
        this.functions = functions;
        binding = functions.catalog().binding(name);
        worker = new MemoryWorker(functions, binding.signature());
    }

    /** Builds a function, and gives its constructor these services by their types. */
    public static Harness of(Class<?> function, Object... services) {
        Signature signature = Signature.of(function);
        Map<Class<?>, Supplier<?>> suppliers = new HashMap<>();
        for (Object service : services) {
            suppliers.put(service.getClass(), () -> service);
        }
        Catalog catalog = new Catalog(List.of(signature), List.of(), new Codecs());
        return new Harness(Functions.construct(catalog, suppliers, TransientErrors.defaults()), signature.name());
    }

    /** Takes a function of a whole program, such as that of a Spring context's {@code Functions} bean. */
    public static Harness of(Functions functions, String name) {
        return new Harness(functions, name);
    }

    /** Sets the static parameters, as a JSON object. They count from the next start. */
    public Harness params(String json) {
        worker.open.setParams(checked(json, Kind.PARAMS));
        return this;
    }

    /** Sets the dynamic parameters, as a JSON object. They count from the next batch. */
    public Harness dynamic(String json) {
        worker.open.setDynamic(checked(json, Kind.DYNAMIC));
        return this;
    }

    private String checked(String json, Kind kind) {
        String refusal = binding.signature().slots(kind).isEmpty() ? "the function takes none" : functions.check(
                Parameters.newBuilder().setFunction(binding.signature().name()).setDynamic(kind == Kind.DYNAMIC)
                        .setJson(json).build()).getRefusal();
        if (!refusal.isEmpty()) {
            throw new SetupException("`%s` is refused: %s", kind, refusal);
        }
        return json;
    }

    /** Puts a timer on the wall clock, in place of event time. */
    public Harness onWallClock(String timer) {
        worker.wallClockTimers.set(slot(Kind.TIMER, timer).place());
        return this;
    }

    /** Sets the most inputs in a batch, which is 1,000 at first. */
    public Harness batchSize(int size) {
        if (size < 1) {
            throw new IllegalArgumentException("a batch has at least one input");
        }
        worker.batchSize = size;
        return this;
    }

    /** Gives a key's state a value, or with null clears it. */
    public Harness seed(String state, String key, Object value) {
        return put(worker.store.states, slot(Kind.STATE, state), key, value);
    }

    /** Gives a key of a lookup a value, or with null deletes it. */
    public Harness join(String lookup, String key, Object value) {
        return put(worker.store.lookups, slot(Kind.LOOKUP, lookup), key, value);
    }

    private Harness put(List<Map<String, byte[]>> tables, Slot slot, String key, Object value) {
        tables.get(slot.place()).compute(key, (unused, old) -> encoded(slot, value));
        return this;
    }

    /** Queues a message, at the clock's time. Null is a tombstone. */
    public Harness send(String key, Object message) {
        return send(key, Instant.ofEpochMilli(worker.now), message);
    }

    /** Queues a message for the one input that has its type. */
    public Harness send(String key, Instant time, Object message, At.Header... headers) {
        List<Slot> inputs = binding.signature().slots(Kind.INPUT);
        List<Slot> fitting = inputs.size() == 1 ? inputs
                : inputs.stream().filter(input -> input.type().getRawClass().isInstance(message)).toList();
        if (fitting.size() != 1) {
            throw new IllegalArgumentException("the message's type does not pick one of " + inputs + "; use sendTo");
        }
        return sendTo(fitting.get(0).name(), key, time, message, headers);
    }

    /** Queues a message for an input. */
    public Harness sendTo(String input, String key, Instant time, Object message, At.Header... headers) {
        Slot slot = slot(Kind.INPUT, input);
        if (key == null && worker.isKeyed()) {
            throw new IllegalArgumentException("a function with state or timers needs a key");
        }
        if (message != null || binding.signature().takesTombstones()) {
            worker.queue.add(new Pending(slot.place(), key, encoded(slot, message), time.toEpochMilli(),
                    List.of(headers), new At.Origin(input, 0, offset++)));
        }
        return this;
    }

    /**
     * Handles what is queued, and the timers that are due.
     *
     * @throws FunctionFailure at the first failure; the inputs before a bad record are committed
     */
    public Harness run() {
        worker.run();
        return this;
    }

    /** Runs what is queued, moves the watermark, and fires the timers that it reaches. */
    public Harness advanceWatermark(Instant watermark) {
        run();
        worker.watermark = Math.max(worker.watermark, watermark.toEpochMilli());
        return run();
    }

    /** Runs what is queued, moves the clock, and fires the timers that it reaches. */
    public Harness advanceClock(Duration by) {
        run();
        worker.now += by.toMillis();
        return run();
    }

    /** Runs what is queued, and visits each key that has state. */
    public Harness visit() {
        run();
        worker.store.states.stream().flatMap(state -> state.keySet().stream()).distinct().forEach(key ->
                worker.queue.add(new Pending(worker.visitPort(), key, null, worker.watermark, List.of(), null)));
        return run();
    }

    /** The messages that an output has had since they were last taken. */
    public <T> List<T> take(String output) {
        return this.<T>takeRecords(output).stream().map(Emitted::message).toList();
    }

    /** As {@link #take}, with keys, times and headers. */
    public <T> List<Emitted<T>> takeRecords(String output) {
        Slot slot = slot(Kind.OUTPUT, output);
        List<Emitted<T>> records = new ArrayList<>();
        for (Emitted<byte[]> each : worker.store.outputs.get(slot.place())) {
            records.add(new Emitted<>(each.key(), decoded(slot, each.message()), each.time(), each.headers()));
        }
        worker.store.outputs.get(slot.place()).clear();
        return records;
    }

    /** A key's committed state. */
    public <T> Optional<T> state(String state, String key) {
        Slot slot = slot(Kind.STATE, state);
        return Optional.ofNullable(decoded(slot, worker.store.states.get(slot.place()).get(key)));
    }

    /** A key's pending timers, earliest first. */
    public List<Instant> timers(String timer, String key) {
        return worker.store.dues(slot(Kind.TIMER, timer).place(), key).stream().map(Instant::ofEpochMilli).toList();
    }

    /** What a counter has counted. */
    public long counter(String counter) {
        return worker.store.counters[slot(Kind.COUNTER, counter).place()];
    }

    /** A gauge's last value. */
    public OptionalDouble gauge(String gauge) {
        Double value = worker.store.gauges.get(slot(Kind.GAUGE, gauge).place());
        return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
    }

    /** Runs the stop hook. A later run starts the task again, with its state. */
    @Override
    public void close() {
        worker.stop();
    }

    private byte[] encoded(Slot slot, Object value) {
        if (value != null && !slot.type().getRawClass().isInstance(value)) {
            throw new IllegalArgumentException(
                    "the " + slot + " takes " + slot.type().toCanonical() + ", not " + value.getClass().getName());
        }
        return value == null ? null : binding.codec(slot).toBytes(value);
    }

    @SuppressWarnings("unchecked")
    private <T> T decoded(Slot slot, byte[] bytes) {
        Codec codec = binding.codec(slot);
        return bytes == null ? null : (T) codec.fromBytes(bytes);
    }

    private Slot slot(Kind kind, String name) {
        List<Slot> slots = binding.signature().slots(kind);
        return slots.stream().filter(slot -> slot.name().equals(name)).findAny().orElseThrow(() ->
                new IllegalArgumentException("the function has no " + kind + " `" + name + "`, only " + slots));
    }
}
