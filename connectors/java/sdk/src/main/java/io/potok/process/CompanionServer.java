package io.potok.process;

import com.google.protobuf.Message;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ServerCalls;
import io.potok.codec.Buffer;
import io.potok.protocol.Description;
import io.potok.protocol.Hello;
import io.potok.protocol.Parameters;
import io.potok.protocol.Request;
import io.potok.protocol.Response;
import io.potok.protocol.Verdict;
import io.potok.runtime.Functions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Serves a program's functions on loopback, to the one worker that has the token. */
public class CompanionServer implements AutoCloseable {
    static final String SERVICE = "potok.companion.v1.Companion";
    static final MethodDescriptor<Hello, Description> DESCRIBE =
            method("Describe", MethodType.UNARY, Hello.getDefaultInstance(), Description.getDefaultInstance());
    static final MethodDescriptor<Parameters, Verdict> CHECK =
            method("Check", MethodType.UNARY, Parameters.getDefaultInstance(), Verdict.getDefaultInstance());
    static final MethodDescriptor<Request, Response> RUN =
            method("Run", MethodType.BIDI_STREAMING, Request.getDefaultInstance(), Response.getDefaultInstance());
    static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
    /** Half of the time that the worker allows for an exit, so that services have the rest. */
    private static final int STOP_SECONDS = 5;

    private final Functions functions;
    private final WorkerLink worker;
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
    private final ExecutorService calls = Executors.newCachedThreadPool(this::thread);
    private Server server;

    /** A server that does nothing until it is started. */
    public CompanionServer(Functions functions, WorkerLink worker) {
        this.functions = functions;
        this.worker = worker;
    }

    /** Takes the token, listens, and tells the worker where. */
    public void start() {
        Description description = functions.catalog().describe();
        ServerServiceDefinition service = ServerServiceDefinition.builder(SERVICE)
                .addMethod(DESCRIBE, unary(hello -> description))
                .addMethod(CHECK, unary(functions::check))
                .addMethod(RUN, ServerCalls.asyncBidiStreamingCall(replies -> RunCall.start(functions, replies, calls)))
                .build();
        try {
            server = NettyServerBuilder.forAddress(new InetSocketAddress("127.0.0.1", 0))
                    .addService(service)
                    .intercept(admitting(worker.readToken()))
                    // Each Run call has a thread of its own, so Netty's only hand messages over.
                    .directExecutor()
                    .maxInboundMessageSize(Buffer.LIMIT)
                    .flowControlWindow(16 << 20)
                    .build()
                    .start();
        } catch (IOException error) {
            throw new UncheckedIOException("the companion cannot listen on 127.0.0.1", error);
        }
        worker.announce(server.getPort());
    }

    /** Ends every call, and waits a little for the functions that are running and for their stop hooks. */
    @Override
    public void close() {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(STOP_SECONDS);
        try {
            if (server != null) {
                server.shutdownNow().awaitTermination(STOP_SECONDS, TimeUnit.SECONDS);
            }
            calls.shutdown();
            calls.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private Thread thread(Runnable work) {
        Thread thread = new Thread(work, "potok-task");
        thread.setDaemon(true);
        thread.setContextClassLoader(loader);
        return thread;
    }

    private static ServerInterceptor admitting(String token) {
        byte[] expected = ("Bearer " + token).getBytes(StandardCharsets.UTF_8);
        return new ServerInterceptor() {
            @Override
            public <Q, A> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, A> call, Metadata metadata, ServerCallHandler<Q, A> next) {
                String given = metadata.get(AUTHORIZATION);
                if (given != null && MessageDigest.isEqual(expected, given.getBytes(StandardCharsets.UTF_8))) {
                    return next.startCall(call, metadata);
                }
                call.close(Status.UNAUTHENTICATED, new Metadata());
                return new ServerCall.Listener<>() { };
            }
        };
    }

    private static <Q, A> ServerCallHandler<Q, A> unary(Function<Q, A> answer) {
        return ServerCalls.asyncUnaryCall((question, replies) -> {
            replies.onNext(answer.apply(question));
            replies.onCompleted();
        });
    }

    private static <Q extends Message, A extends Message> MethodDescriptor<Q, A> method(
            String name, MethodType type, Q question, A answer) {
        return MethodDescriptor.newBuilder(ProtoUtils.marshaller(question), ProtoUtils.marshaller(answer))
                .setType(type)
                .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, name))
                .build();
    }
}
