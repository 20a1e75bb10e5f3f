package io.potok.runtime;

import io.potok.protocol.Batch;
import java.nio.ByteBuffer;

/** A batch's columns. Those that few functions read are unpacked on first use. */
final class Inputs {
    final Batch batch;
    final ValueList values;
    private final byte[] ports;
    private final byte[] groups;
    private byte[] times;
    private byte[] watermarks;
    private ValueList keys;
    private ValueList headers;
    private ValueList sources;
    private final ValueList[] lookups;

    Inputs(Batch batch) {
        this.batch = batch;
        values = new ValueList(batch.getValues());
        ports = batch.getPorts().toByteArray();
        groups = batch.getGroups().toByteArray();
        lookups = new ValueList[batch.getLookupsCount()];
    }

    int size() {
        return ports.length;
    }

    int port(int input) {
        return ports[input];
    }

    int group(int input) {
        return Column.intAt(groups, input);
    }

    /** Equal for inputs whose order has to be kept: those of one group, or without groups, of one key. */
    Object identity(int input) {
        if (groups.length > 0) {
            return group(input);
        }
        byte[] key = keys().bytes(input);
        return key == null ? null : ByteBuffer.wrap(key);
    }

    long time(int input) {
        if (times == null) {
            times = batch.getTimes().toByteArray();
        }
        return Column.longAt(times, input);
    }

    long watermark(int input) {
        if (watermarks == null) {
            watermarks = batch.getWatermarks().toByteArray();
        }
        return watermarks.length == 0 ? Long.MIN_VALUE : Column.longAt(watermarks, input);
    }

    ValueList keys() {
        if (keys == null) {
            keys = new ValueList(batch.getKeys());
        }
        return keys;
    }

    ValueList headers() {
        if (headers == null) {
            headers = new ValueList(batch.getHeaders());
        }
        return headers;
    }

    ValueList sources() {
        if (sources == null) {
            sources = new ValueList(batch.getSources());
        }
        return sources;
    }

    ValueList lookup(int place) {
        if (lookups[place] == null) {
            lookups[place] = new ValueList(batch.getLookups(place));
        }
        return lookups[place];
    }
}
