package io.potok.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.potok.At;
import io.potok.Computation;
import io.potok.Lookup;
import io.potok.Output;
import io.potok.Potok;
import io.potok.RowFunction;
import io.potok.Task;
import io.potok.protocol.Batch;
import io.potok.protocol.FailureKind;
import io.potok.protocol.Hello;
import io.potok.protocol.Open;
import io.potok.protocol.Request;
import io.potok.protocol.Response;
import io.potok.protocol.Values;
import io.potok.runtime.ValueList;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class CompanionServerTest {
    @Computation
    record Asker(Lookup<Long> rates, Output<Long> out, List<String> log) implements RowFunction<Long> {
        @Override
        public void process(Long number, At at) {
            out.emit(at, number * rates.getBy(at, "rate"));
        }

        @Override
        public void onStop(Task task) {
            log.add("stopped " + task.partition());
        }
    }

    private final List<String> log = new CopyOnWriteArrayList<>();
    private CompanionServer server;
    private ManagedChannel channel;

    @BeforeEach
    void start() {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        server = new CompanionServer(Potok.of(Asker.class).service(List.class, () -> log).build(),
                new WorkerLink(new ByteArrayInputStream("secret\n".getBytes(StandardCharsets.UTF_8)), printed));
        server.start();
        int port = Integer.parseInt(printed.toString().replaceAll("\nPOTOK_COMPANION_PORT=(\\d+)\n", "$1"));
        channel = NettyChannelBuilder.forAddress(new InetSocketAddress("127.0.0.1", port)).usePlaintext().build();
    }

    @AfterEach
    void stop() {
        channel.shutdownNow();
        server.close();
    }

    private Channel with(String token) {
        Metadata metadata = new Metadata();
        metadata.put(CompanionServer.AUTHORIZATION, "Bearer " + token);
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(metadata));
    }

    private static int protocol(Channel channel) {
        return ClientCalls.blockingUnaryCall(
                channel, CompanionServer.DESCRIBE, CallOptions.DEFAULT, Hello.getDefaultInstance()).getProtocol();
    }

    private static Values small(int number) {
        return ValueList.pack(List.of(new byte[] {(byte) number}));
    }

    private BlockingClientCall<Request, Response> open(String function, int partition) throws Exception {
        BlockingClientCall<Request, Response> call =
                ClientCalls.blockingBidiStreamingCall(with("secret"), CompanionServer.RUN, CallOptions.DEFAULT);
        call.write(Request.newBuilder().setOpen(Open.newBuilder().setFunction(function).setPartition(partition))
                .build());
        return call;
    }

    private BlockingClientCall<Request, Response> asking(int partition) throws Exception {
        BlockingClientCall<Request, Response> call = open("asker", partition);
        assertThat(call.read().hasReply()).isTrue();
        Batch.Builder batch = Batch.newBuilder().setPorts(ByteString.copyFrom(new byte[1])).setValues(small(6));
        call.write(Request.newBuilder().setBatch(batch).build());
        assertThat(call.read().getAsk().getKeys().getData().toStringUtf8()).isEqualTo("rate");
        return call;
    }

    @Test
    void onlyTheWorkersTokenIsAdmitted() {
        assertThat(protocol(with("secret"))).isEqualTo(1);
        assertThatThrownBy(() -> protocol(with("secre"))).hasMessage("UNAUTHENTICATED");
        assertThatThrownBy(() -> protocol(channel)).hasMessage("UNAUTHENTICATED");
    }

    @Test
    void aCallThatWaitsHoldsUpNeitherOthersNorTheStop() throws Exception {
        asking(0);
        BlockingClientCall<Request, Response> second = asking(1);
        second.write(Request.newBuilder().setAnswer(small(7)).build());
        assertThat(second.read().getReply().getOutputs(0).getValues()).isEqualTo(small(42));
        server.close();
        assertThat(log).containsExactlyInAnyOrder("stopped 0", "stopped 1");
    }

    @Test
    void anUnknownFunctionIsNamed() throws Exception {
        Response response = open("nobody", 0).read();
        assertThat(response.getFailure().getKind()).isEqualTo(FailureKind.FAILURE_KIND_STOP);
        assertThat(response.getFailure().getCause())
                .startsWith("there is no function `nobody`; the program has [asker]");
    }
}
