package io.potok.runtime;

import io.potok.ProcessFunction;
import io.potok.Task;
import io.potok.codec.Unpacker;
import io.potok.protocol.Ask;
import io.potok.protocol.Batch;
import io.potok.protocol.Failure;
import io.potok.protocol.FailureKind;
import io.potok.protocol.Open;
import io.potok.protocol.Reply;
import io.potok.protocol.Request;
import io.potok.protocol.Response;
import io.potok.protocol.Values;
import io.potok.runtime.Slot.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** One node in one task: the companion's side of a {@code Run} call. It is used by one thread. */
public final class Session implements Task, AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Session.class.getName());

    final Unpacker unpacker = new Unpacker();
    Binding binding;
    ProcessFunction function;
    Outbox[] outputs;
    Outbox[] changes;
    Object params;
    Object dynamic;
    private final Functions functions;
    private final Function<Ask, Values> worker;
    private Open open;
    private boolean started;

    /** A session that reads joined state by calling {@code worker}. */
    public Session(Functions functions, Function<Ask, Values> worker) {
        this.functions = functions;
        this.worker = worker;
    }

    /** Answers a request. The answer shares the session's buffers, and is good until the next request. */
    public Response handle(Request request) {
        try {
            if (request.hasOpen() && !started) {
                return open(request.getOpen());
            } else if (request.hasBatch() && started) {
                return run(request.getBatch());
            }
            return failure(FailureKind.FAILURE_KIND_STOP, "the worker sent " + request.getKindCase() + " out of turn");
        } catch (RuntimeException error) {
            return failure(FailureKind.FAILURE_KIND_STOP, Failures.trace(error));
        }
    }

    private Response open(Open request) {
        open = request;
        binding = functions.catalog().binding(open.getFunction());
        function = functions.instance(open.getFunction());
        outputs = outboxes(binding.outputs);
        changes = outboxes(binding.states);
        params = binding.parameters(Kind.PARAMS, open.getParams());
        dynamic = binding.parameters(Kind.DYNAMIC, open.getDynamic());
        try {
            function.onStart(this);
        } catch (Exception | Error error) {
            Failure failure = Failures.of(error, -1, cause -> true);
            boolean stop = failure.getKind() == FailureKind.FAILURE_KIND_STOP;
            return failure(stop ? failure.getKind() : FailureKind.FAILURE_KIND_RETRY, failure.getCause());
        }
        started = true;
        return Response.newBuilder().setReply(Reply.getDefaultInstance()).build();
    }

    private Outbox[] outboxes(Slot[] slots) {
        return Arrays.stream(slots).map(slot -> new Outbox(slot, binding.codec(slot))).toArray(Outbox[]::new);
    }

    private Response run(Batch batch) {
        if (!batch.getDynamic().isEmpty()) {
            dynamic = binding.parameters(Kind.DYNAMIC, batch.getDynamic());
        }
        Arrays.stream(outputs).forEach(Outbox::clear);
        Arrays.stream(changes).forEach(Outbox::clear);
        BatchRun run = new BatchRun(this, batch);
        try {
            return Response.newBuilder().setReply(run.run()).build();
        } catch (Throwable error) {
            Throwable decisive = run.doom == null ? error : run.doom;
            return Response.newBuilder().setFailure(Failures.of(decisive, run.running, functions.transientErrors))
                    .build();
        } finally {
            run.over = true;
        }
    }

    private static Response failure(FailureKind kind, String cause) {
        return Response.newBuilder().setFailure(Failure.newBuilder().setKind(kind).setCause(cause)).build();
    }

    ValueList ask(int lookup, List<byte[]> keys) {
        return new ValueList(worker.apply(Ask.newBuilder().setLookup(lookup).setKeys(ValueList.pack(keys)).build()));
    }

    @Override
    public String computation() {
        return open.getComputation();
    }

    @Override
    public String node() {
        return open.getNode();
    }

    @Override
    public int partition() {
        return open.getPartition();
    }

    /** Runs the stop hook, if the start hook has run. */
    @Override
    public void close() {
        if (started) {
            started = false;
            try {
                function.onStop(this);
            } catch (Exception error) {
                LOG.log(System.Logger.Level.WARNING, "onStop of `" + open.getFunction() + "` failed", error);
            }
        }
    }
}
