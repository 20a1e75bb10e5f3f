package io.potok.runtime;

import io.potok.BatchFunction;
import io.potok.RowFunction;
import io.potok.SetupException;
import io.potok.codec.Buffer;
import io.potok.codec.Codec;
import io.potok.codec.Mismatch;
import io.potok.protocol.Batch;
import io.potok.protocol.Reply;
import java.time.Instant;

/** One batch on its way through a function. Nothing of it is kept unless {@link #run} returns. */
final class BatchRun {
    final Session session;
    final Binding binding;
    final Inputs inputs;
    final StateTable[] states;
    final TimerTable timers;
    final long[] counters;
    final Reply.Builder reply = Reply.newBuilder();
    /** The input to blame for an exception, or -1. */
    int running = -1;
    /** Set by a failure that the function must not be able to catch and go on from. */
    RuntimeException doom;
    boolean over;

    BatchRun(Session session, Batch batch) {
        this.session = session;
        binding = session.binding;
        inputs = new Inputs(batch);
        states = new StateTable[binding.states.length];
        for (int i = 0; i < states.length; i++) {
            states[i] = new StateTable(this, binding.states[i], binding.stateCodecs[i], batch.getStates(i));
        }
        timers = binding.timers.length == 0 ? null : new TimerTable(batch);
        counters = new long[binding.counters];
    }

    @SuppressWarnings("unchecked")
    Reply run() throws Exception {
        if (session.function instanceof RowFunction<?> rows) {
            runRows((RowFunction<Object>) rows);
        } else {
            WholeBatch.run(this, (BatchFunction<Object>) session.function);
        }
        checkDoom();
        return finish();
    }

    private void runRows(RowFunction<Object> function) throws Exception {
        Cursor at = new Cursor(this, 0, null);
        Column skipped = new Column();
        for (int input = 0; input < inputs.size(); input++) {
            if (timers != null && timers.isHalted(inputs.group(input))) {
                skipped.addInt(input);
                continue;
            }
            at.input = input;
            running = input;
            if (isMessage(input)) {
                function.process(message(input), at);
            } else if (!wasCancelled(input)) {
                dispatch(at);
            }
            checkDoom();
        }
        reply.setSkipped(skipped.view());
    }

    void checkDoom() {
        if (doom != null) {
            throw doom;
        }
    }

    /** Takes a timer that is firing out of its group's. */
    private boolean wasCancelled(int input) {
        int timer = timerOf(input);
        return timer >= 0 && !timers.pending(timer, inputs.group(input)).remove(due(input));
    }

    private int timerOf(int input) {
        int timer = inputs.port(input) - binding.inputs.length;
        return timer < binding.timers.length ? timer : -1;
    }

    private Long due(int input) {
        return (Long) inputs.values.unpack(input, Envelope.NUMBER, session.unpacker);
    }

    boolean isMessage(int input) {
        return inputs.port(input) < binding.inputs.length && inputs.values.has(input);
    }

    Object message(int input) {
        int port = inputs.port(input);
        try {
            Object message = inputs.values.unpack(input, binding.inputCodecs[port], session.unpacker);
            if (message == null) {
                throw new Mismatch("it is null");
            }
            return message;
        } catch (SetupException wrongClass) {
            throw wrongClass;
        } catch (RuntimeException error) {
            throw new Failures.Rejected(input, "the message cannot be read as "
                    + binding.inputs[port].type().toCanonical() + ": " + Failures.trace(error));
        }
    }

    /** Handles a timer, a tombstone or a visit. */
    void dispatch(Cursor at) throws Exception {
        int timer = timerOf(at.input);
        if (timer >= 0) {
            session.function.onTimer(binding.timers[timer], Instant.ofEpochMilli(due(at.input)), at);
        } else if (inputs.port(at.input) < binding.inputs.length) {
            session.function.onTombstone(at);
        } else {
            session.function.onVisit(at);
        }
    }

    /** Reads a value of a state or a lookup. One that does not fit is never taken for absent. */
    Object unpackStored(ValueList stored, int place, Slot slot, Codec codec) {
        try {
            return stored.unpack(place, codec, session.unpacker);
        } catch (RuntimeException error) {
            throw stop("the " + slot + " holds a value that cannot be read as " + slot.type().toCanonical() + ": "
                    + Failures.words(error));
        }
    }

    RuntimeException stop(String why) {
        doom = new Failures.Stop(why);
        return doom;
    }

    private Reply finish() {
        for (int i = 0; i < states.length; i++) {
            states[i].drainTo(session.changes[i]);
            reply.addStates(session.changes[i].written());
        }
        for (Outbox output : session.outputs) {
            reply.addOutputs(output.written());
        }
        for (long counted : counters) {
            reply.addCounters(counted);
        }
        Reply built = timers == null ? reply.build() : reply.setTimers(timers.changes()).build();
        // The rest is room for the envelope.
        if (Integer.compareUnsigned(built.getSerializedSize(), Buffer.LIMIT - 16) > 0) {
            throw new Buffer.Full();
        }
        return built;
    }
}
