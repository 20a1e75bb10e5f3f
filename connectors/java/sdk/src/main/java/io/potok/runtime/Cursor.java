package io.potok.runtime;

import io.potok.At;
import io.potok.BadRecordException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A place in a batch. A row function gets the same one for each input. */
final class Cursor implements At {
    private static final int ID_BYTES = 16;

    final BatchRun run;
    /** The further parents of what is emitted here, or null. */
    final List<Integer> others;
    int input;

    Cursor(BatchRun run, int input, List<Integer> others) {
        this.run = run;
        this.input = input;
        this.others = others;
    }

    int group() {
        return run.inputs.group(input);
    }

    @Override
    public String computation() {
        return run.session.computation();
    }

    @Override
    public String node() {
        return run.session.node();
    }

    @Override
    public int partition() {
        return run.session.partition();
    }

    @Override
    public String key() {
        byte[] key = keyBytes();
        return key == null ? null : new String(key, StandardCharsets.UTF_8);
    }

    @Override
    public byte[] keyBytes() {
        return run.inputs.keys().bytes(input);
    }

    private long millis() {
        long time = run.inputs.time(input);
        return others == null ? time : others.stream().mapToLong(run.inputs::time).reduce(time, Math::min);
    }

    @Override
    public Instant time() {
        return Instant.ofEpochMilli(millis());
    }

    @Override
    public Instant watermark() {
        long watermark = run.inputs.watermark(input);
        return watermark == Long.MIN_VALUE ? Instant.MIN : Instant.ofEpochMilli(watermark);
    }

    @Override
    public boolean isLate() {
        return millis() < run.inputs.watermark(input);
    }

    @Override
    public Instant now() {
        return Instant.ofEpochMilli(run.inputs.batch.getNow());
    }

    @Override
    public long epoch() {
        return run.inputs.batch.getEpoch();
    }

    @Override
    public List<Header> headers() {
        return Envelope.headers(run.inputs.headers().bytes(input));
    }

    @Override
    public byte[] header(String name) {
        byte[] last = null;
        for (Header header : headers()) {
            last = header.name().equals(name) ? header.value() : last;
        }
        return last;
    }

    @Override
    public String id() {
        if (!run.binding.signature.ids) {
            throw run.stop("to call id(), a function needs `ids = true` in its annotation");
        }
        int from = input * ID_BYTES;
        return HexFormat.of().formatHex(run.inputs.batch.getIds().substring(from, from + ID_BYTES).toByteArray());
    }

    @Override
    public Origin origin() {
        if (!run.binding.signature.origins) {
            throw run.stop("to call origin(), a function needs `origins = true` in its annotation");
        }
        return Envelope.origin(run.inputs.sources().bytes(input));
    }

    @Override
    public At and(At other) {
        Cursor second = (Cursor) other;
        if (!run.binding.signature.isBatch() || second.run != run) {
            throw run.stop("and() joins inputs of one call of a BatchFunction");
        }
        Set<Integer> parents = new LinkedHashSet<>(others == null ? List.of() : others);
        parents.add(second.input);
        parents.addAll(second.others == null ? List.of() : second.others);
        parents.remove(input);
        return new Cursor(run, input, List.copyOf(parents));
    }

    @Override
    public BadRecordException reject(String cause) {
        return new Failures.Rejected(input, cause);
    }
}
