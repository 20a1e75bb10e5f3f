package io.potok.runtime;

import io.potok.At;
import io.potok.Batch;
import io.potok.BatchFunction;
import io.potok.RowFunction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The messages of one call of a batch function. */
final class WholeBatch implements Batch<Object> {
    private final BatchRun run;
    private final List<Object> messages = new ArrayList<>();
    private final List<Cursor> places = new ArrayList<>();
    /** The timers, tombstones and visits that are handled after the call, and their keys. */
    private final List<Cursor> after = new ArrayList<>();
    private final Set<Object> keysAfter = new HashSet<>();

    private WholeBatch(BatchRun run) {
        this.run = run;
    }

    /** Makes as few calls as keep each key's order, whatever the function does in which part of a call. */
    static void run(BatchRun run, BatchFunction<Object> function) throws Exception {
        WholeBatch batch = new WholeBatch(run);
        for (int input = 0; input < run.inputs.size(); input++) {
            if (!run.isMessage(input)) {
                batch.after.add(new Cursor(run, input, null));
                batch.keysAfter.add(run.inputs.identity(input));
                continue;
            }
            if (!batch.after.isEmpty() && batch.keysAfter.contains(run.inputs.identity(input))) {
                batch.call(function);
                batch = new WholeBatch(run);
            }
            batch.messages.add(run.message(input));
            batch.places.add(new Cursor(run, input, null));
        }
        batch.call(function);
    }

    private void call(BatchFunction<Object> function) throws Exception {
        if (!messages.isEmpty()) {
            function.process(this);
        }
        for (Cursor at : after) {
            run.running = at.input;
            run.dispatch(at);
        }
        run.running = -1;
    }

    @Override
    public List<Object> messages() {
        return Collections.unmodifiableList(messages);
    }

    @Override
    public List<String> keys() {
        return places.stream().map(Cursor::key).toList();
    }

    @Override
    public At all() {
        List<Integer> others = places.stream().skip(1).map(at -> at.input).toList();
        return new Cursor(run, places.get(0).input, others);
    }

    @Override
    public void each(RowFunction<Object> handler) throws Exception {
        for (int i = 0; i < places.size(); i++) {
            run.running = places.get(i).input;
            handler.process(messages.get(i), places.get(i));
            run.checkDoom();
        }
        run.running = -1;
    }
}
