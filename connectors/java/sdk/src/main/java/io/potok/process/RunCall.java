package io.potok.process;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.potok.RetryException;
import io.potok.protocol.Ask;
import io.potok.protocol.Request;
import io.potok.protocol.Response;
import io.potok.protocol.Values;
import io.potok.runtime.Functions;
import io.potok.runtime.Session;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;

/** Hands a {@code Run} call's requests to a thread of its own, on which the function may block. */
final class RunCall implements StreamObserver<Request> {
    private static final Request END = Request.newBuilder().build();

    private final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    private final StreamObserver<Response> replies;

    private RunCall(StreamObserver<Response> replies) {
        this.replies = replies;
    }

    static RunCall start(Functions functions, StreamObserver<Response> replies, Executor threads) {
        RunCall call = new RunCall(replies);
        // With a handler, a reply to a cancelled call is dropped and does not throw.
        ((ServerCallStreamObserver<Response>) replies).setOnCancelHandler(call::onCompleted);
        threads.execute(() -> call.serve(functions));
        return call;
    }

    private void serve(Functions functions) {
        try (Session session = new Session(functions, this::ask)) {
            for (Request request = next(); request != END; request = next()) {
                // This serializes the answer before it returns, so the session's buffers are free again.
                replies.onNext(session.handle(request));
            }
        } catch (RuntimeException | Error error) {
            replies.onError(Status.INTERNAL.withDescription(error.toString()).asException());
            throw error;
        }
        replies.onCompleted();
    }

    private Values ask(Ask ask) {
        replies.onNext(Response.newBuilder().setAsk(ask).build());
        Request answer = next();
        if (!answer.hasAnswer()) {
            requests.add(END);
            throw new RetryException("the worker has ended the call");
        }
        return answer.getAnswer();
    }

    private Request next() {
        while (true) {
            try {
                return requests.take();
            } catch (InterruptedException leftByTheFunction) {
                continue;
            }
        }
    }

    @Override
    public void onNext(Request request) {
        requests.add(request);
    }

    @Override
    public void onError(Throwable error) {
        requests.add(END);
    }

    @Override
    public void onCompleted() {
        requests.add(END);
    }
}
