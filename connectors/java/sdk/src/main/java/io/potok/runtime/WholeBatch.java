package io.potok.runtime;

import io.potok.At;
import io.potok.Batch;
import io.potok.BatchFunction;
import io.potok.RowFunction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The view that a batch function gets. */
final class WholeBatch implements Batch<Object> {
    private final BatchRun run;
    private final List<Object> messages = new ArrayList<>();
    private final List<Cursor> places = new ArrayList<>();
    /** Timers, tombstones and visits before this input have been handled. */
    private int dispatched;

    WholeBatch(BatchRun run) {
        this.run = run;
        for (int input = 0; input < run.inputs.size(); input++) {
            if (run.isMessage(input)) {
                messages.add(run.message(input));
                places.add(new Cursor(run, input, null));
            }
        }
    }

    void run(BatchFunction<Object> function) throws Exception {
        if (!messages.isEmpty()) {
            function.process(this);
        }
        dispatchBefore(run.inputs.size());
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
            Cursor at = places.get(i);
            dispatchBefore(at.input);
            run.running = at.input;
            handler.process(messages.get(i), at);
            run.checkDoom();
        }
        dispatchBefore(run.inputs.size());
    }

    private void dispatchBefore(int end) throws Exception {
        for (; dispatched < end; dispatched++) {
            if (!run.isMessage(dispatched)) {
                run.running = dispatched;
                run.dispatch(new Cursor(run, dispatched, null));
            }
        }
        run.running = -1;
    }
}
