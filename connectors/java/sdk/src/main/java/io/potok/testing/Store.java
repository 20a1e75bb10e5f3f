package io.potok.testing;

import com.google.protobuf.ByteString;
import io.potok.At;
import io.potok.protocol.Amendment;
import io.potok.protocol.Header;
import io.potok.protocol.Reply;
import io.potok.protocol.TimerChanges;
import io.potok.protocol.Written;
import io.potok.runtime.Column;
import io.potok.runtime.Signature;
import io.potok.runtime.Slot.Kind;
import io.potok.runtime.ValueList;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** All that a worker would have committed, by each slot's place. Values stay encoded, as they do there. */
final class Store {
    final List<Map<String, byte[]>> states;
    final List<Map<String, byte[]>> lookups;
    final List<Map<String, TreeSet<Long>>> timers;
    final List<List<Emitted<byte[]>>> outputs;
    final long[] counters;
    final Map<Integer, Double> gauges = new HashMap<>();

    Store(Signature signature) {
        states = each(signature, Kind.STATE, TreeMap::new);
        lookups = each(signature, Kind.LOOKUP, HashMap::new);
        timers = each(signature, Kind.TIMER, TreeMap::new);
        outputs = each(signature, Kind.OUTPUT, ArrayList::new);
        counters = new long[signature.slots(Kind.COUNTER).size()];
    }

    private static <T> List<T> each(Signature signature, Kind kind, Supplier<T> create) {
        return signature.slots(kind).stream().map(slot -> create.get()).toList();
    }

    TreeSet<Long> dues(int timer, String key) {
        return timers.get(timer).computeIfAbsent(key, unused -> new TreeSet<>());
    }

    void commit(List<Pending> inputs, Reply reply) {
        for (int place = 0; place < reply.getOutputsCount(); place++) {
            emit(inputs, reply.getOutputs(place), outputs.get(place));
        }
        for (int place = 0; place < reply.getStatesCount(); place++) {
            ValueList values = new ValueList(reply.getStates(place).getValues());
            byte[] writers = reply.getStates(place).getInputs().toByteArray();
            for (int i = 0; i < values.size(); i++) {
                byte[] value = values.bytes(i);
                states.get(place).compute(inputs.get(Column.intAt(writers, i)).key(), (key, old) -> value);
            }
        }
        change(inputs, reply.getTimers());
        for (int place = 0; place < reply.getCountersCount(); place++) {
            counters[place] += reply.getCounters(place);
        }
        gauges.putAll(reply.getGaugesMap());
    }

    private void change(List<Pending> inputs, TimerChanges changes) {
        byte[] makers = changes.getInputs().toByteArray();
        byte[] times = changes.getDues().toByteArray();
        for (int i = 0; i < changes.getActions().size(); i++) {
            int action = changes.getActions().byteAt(i);
            TreeSet<Long> dues = dues(action / 2, inputs.get(Column.intAt(makers, i)).key());
            if (action % 2 == 1) {
                dues.add(Column.longAt(times, i));
            } else {
                dues.remove(Column.longAt(times, i));
            }
        }
    }

    private static void emit(List<Pending> inputs, Written written, List<Emitted<byte[]>> output) {
        ValueList values = new ValueList(written.getValues());
        byte[] parents = written.getInputs().toByteArray();
        Map<Integer, Amendment> amendments = written.getAmendmentsList().stream()
                .collect(Collectors.toMap(Amendment::getMessage, amendment -> amendment));
        for (int i = 0; i < values.size(); i++) {
            Pending parent = inputs.get(Column.intAt(parents, i));
            Amendment how = amendments.getOrDefault(i, Amendment.getDefaultInstance());
            long earliest = how.getOtherParentsList().stream()
                    .map(other -> inputs.get(other).time()).reduce(parent.time(), Math::min);
            List<At.Header> headers = new ArrayList<>(parent.headers());
            for (Header header : how.getHeadersList()) {
                headers.removeIf(old -> old.name().equals(header.getName()));
                if (header.hasValue()) {
                    headers.add(new At.Header(header.getName(), header.getValue().toByteArray()));
                }
            }
            ByteString key = how.getKey();
            if (!how.getUndistributed()) {
                output.add(new Emitted<>(how.hasKey() ? key.toStringUtf8() : parent.key(), values.bytes(i),
                        Instant.ofEpochMilli(how.hasTime() ? how.getTime() : earliest), headers));
            }
        }
    }
}
