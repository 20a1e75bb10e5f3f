package io.potok.runtime;

import io.potok.At;
import io.potok.Counter;
import io.potok.Dynamic;
import io.potok.Emit;
import io.potok.Gauge;
import io.potok.Input;
import io.potok.Lookup;
import io.potok.Output;
import io.potok.Params;
import io.potok.State;
import io.potok.Task;
import io.potok.Timer;
import io.potok.protocol.Amendment;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a function's constructor is given. A handle holds no data: it finds that through an {@link At}. */
final class Handles {
    private Handles() {
    }

    static Object of(Signature owner, Slot slot) {
        return switch (slot.kind()) {
            case INPUT -> new InputHandle(owner, slot);
            case OUTPUT -> new OutputHandle(owner, slot);
            case STATE -> new StateHandle(owner, slot);
            case LOOKUP -> new LookupHandle(owner, slot);
            case TIMER -> new TimerHandle(owner, slot);
            case PARAMS -> (Params<Object>) task -> session(owner, slot, task).params;
            case DYNAMIC -> (Dynamic<Object>) task -> session(owner, slot, task).dynamic;
            case COUNTER -> (Counter) (at, amount) -> {
                if (amount < 0) {
                    throw new IllegalArgumentException("the " + slot + " cannot go down");
                }
                cursor(owner, slot, at).run.counters[slot.place()] += amount;
            };
            case GAUGE -> (Gauge) (at, value) -> cursor(owner, slot, at).run.reply.putGauges(slot.place(), value);
        };
    }

    private static Session session(Signature owner, Slot slot, Task task) {
        Session session = task instanceof Cursor at ? at.run.session : (Session) task;
        if (session.binding.signature != owner) {
            throw new Failures.Stop("the " + slot + " of `" + owner.name() + "` was used by another function");
        }
        return session;
    }

    private static Cursor cursor(Signature owner, Slot slot, At at) {
        Cursor cursor = (Cursor) at;
        session(owner, slot, cursor);
        if (cursor.run.over) {
            throw new Failures.Stop("the " + slot + " was used with an At that was kept from an earlier batch");
        }
        return cursor;
    }

    private record InputHandle(Signature owner, Slot slot) implements Input<Object> {
        @Override
        public boolean brought(At at) {
            Cursor cursor = cursor(owner, slot, at);
            return cursor.run.inputs.port(cursor.input) == slot.place();
        }
    }

    private record OutputHandle(Signature owner, Slot slot) implements Output<Object> {
        @Override
        public void emit(At at, Object message) {
            emit(at, message, null);
        }

        @Override
        public void emit(At at, Object message, Emit how) {
            Cursor cursor = cursor(owner, slot, at);
            Outbox outbox = cursor.run.session.outputs[slot.place()];
            outbox.add(cursor.input, message);
            if (how != null || cursor.others != null) {
                Amendment.Builder amendment = how == null ? Amendment.newBuilder() : how.toAmendment().toBuilder();
                outbox.amendLast(cursor.others == null ? amendment : amendment.addAllOtherParents(cursor.others));
            }
        }
    }

    private record StateHandle(Signature owner, Slot slot) implements State<Object> {
        @Override
        public Object get(At at) {
            Cursor cursor = cursor(owner, slot, at);
            return cursor.run.states[slot.place()].get(cursor.group(), cursor.input);
        }

        @Override
        public void set(At at, Object value) {
            Cursor cursor = cursor(owner, slot, at);
            cursor.run.states[slot.place()].set(cursor.group(), cursor.input, value);
        }
    }

    private record LookupHandle(Signature owner, Slot slot) implements Lookup<Object> {
        @Override
        public Object get(At at) {
            Cursor cursor = cursor(owner, slot, at);
            return unpack(cursor.run, cursor.run.inputs.lookup(slot.place()), cursor.input);
        }

        @Override
        public Map<String, Object> getAll(At at, Collection<String> keys) {
            BatchRun run = cursor(owner, slot, at).run;
            List<String> asked = keys.stream().distinct().toList();
            Map<String, Object> found = new LinkedHashMap<>();
            if (!asked.isEmpty()) {
                ValueList answer = run.session.ask(slot.place(),
                        asked.stream().map(key -> key.getBytes(StandardCharsets.UTF_8)).toList());
                for (int i = 0; i < asked.size(); i++) {
                    Object value = unpack(run, answer, i);
                    if (value != null) {
                        found.put(asked.get(i), value);
                    }
                }
            }
            return found;
        }

        private Object unpack(BatchRun run, ValueList values, int place) {
            return run.unpackStored(values, place, slot, run.binding.lookupCodecs[slot.place()]);
        }
    }

    private record TimerHandle(Signature owner, Slot slot) implements Timer {
        @Override
        public void set(At at, Instant due) {
            change(at, due, true);
        }

        @Override
        public void cancel(At at, Instant due) {
            change(at, due, false);
        }

        private void change(At at, Instant due, boolean set) {
            Cursor cursor = cursor(owner, slot, at);
            cursor.run.timers.change(slot.place(), cursor.group(), cursor.input, due.toEpochMilli(), set);
        }

        @Override
        public List<Instant> pending(At at) {
            return dues(at).stream().map(Instant::ofEpochMilli).toList();
        }

        @Override
        public void setIfIdle(At at, Instant due) {
            if (dues(at).isEmpty()) {
                set(at, due);
            }
        }

        private Collection<Long> dues(At at) {
            Cursor cursor = cursor(owner, slot, at);
            return cursor.run.timers.pending(slot.place(), cursor.group());
        }

        @Override
        public String toString() {
            return slot.name();
        }
    }
}
