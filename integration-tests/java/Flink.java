import java.time.Duration;
import java.util.HashMap;
import java.util.StringTokenizer;
import java.util.UUID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeHint;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The examples on Flink, in one process. Usage: Flink EXAMPLE [OPTION=VALUE]... */
public final class Flink {
    private static final String BOOTSTRAP = System.getenv("POTOK_BOOTSTRAP");
    private static final TypeInformation<Tuple2<byte[], byte[]>> PAIR = TypeInformation.of(new TypeHint<>() {});

    private interface Decoder<T> extends java.io.Serializable {
        T decode(ConsumerRecord<byte[], byte[]> record);
    }

    public static void main(String[] args) throws Exception {
        var options = new HashMap<String, String>();
        for (String host : new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
            options.put(host, "127.0.0.1");
        }
        options.put("execution.checkpointing.dir", "file://" + System.getenv("POTOK_STATE_DIR"));
        options.put("pipeline.object-reuse", "true");
        options.put("pipeline.generic-types", "false");
        for (int i = 1; i < args.length; i++) {
            String[] pair = args[i].split("=", 2);
            options.put(pair[0], pair[1]);
        }
        var env = StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(options));
        switch (args[0]) {
            case "copy" -> sink("copies", source(env, "originals", PAIR, r -> Tuple2.of(r.key(), r.value())));
            case "word-count" -> sink("word-counts", source(env, "lines", Types.STRING, r -> Records.text(r.value()))
                    .flatMap(Flink::split, Types.STRING)
                    .keyBy(word -> word)
                    .process(new Count(), PAIR));
            case "ledger" -> sink("balances",
                    source(env, "payments", TypeInformation.of(Records.Payment.class), r -> Records.payment(r.value()))
                            .keyBy(Records.Payment::account)
                            .process(new Ledger(), PAIR));
            case "click-join" -> sink("attributions", adEvents(env, "shows").union(adEvents(env, "clicks"))
                    .keyBy(Records.AdEvent::id)
                    .process(new Join(), PAIR));
            default -> throw new IllegalArgumentException("unknown example " + args[0]);
        }
        env.execute(args[0]);
    }

    private static void split(String line, Collector<String> words) {
        for (var tokens = new StringTokenizer(line); tokens.hasMoreTokens(); ) words.collect(tokens.nextToken());
    }

    private static DataStream<Records.AdEvent> adEvents(StreamExecutionEnvironment env, String topic) {
        var time = WatermarkStrategy.<Records.AdEvent>forBoundedOutOfOrderness(Duration.ofMillis(Records.DISORDER_MS))
                .withTimestampAssigner((event, previous) -> event.at());
        var events = kafka(topic, TypeInformation.of(Records.AdEvent.class), r -> Records.adEvent(r.value()));
        return env.fromSource(events, time, topic);
    }

    private static <T> DataStream<T> source(
            StreamExecutionEnvironment env, String topic, TypeInformation<T> type, Decoder<T> decoder) {
        return env.fromSource(kafka(topic, type, decoder), WatermarkStrategy.noWatermarks(), topic);
    }

    private static <T> KafkaSource<T> kafka(String topic, TypeInformation<T> type, Decoder<T> decoder) {
        return KafkaSource.<T>builder()
                .setBootstrapServers(BOOTSTRAP)
                .setTopics(topic)
                .setProperty("isolation.level", "read_committed")
                .setProperty("max.poll.records", "5000")
                .setDeserializer(new KafkaRecordDeserializationSchema<T>() {
                    @Override
                    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<T> out) {
                        out.collect(decoder.decode(record));
                    }

                    @Override
                    public TypeInformation<T> getProducedType() {
                        return type;
                    }
                })
                .build();
    }

    private static void sink(String topic, DataStream<Tuple2<byte[], byte[]>> records) {
        records.sinkTo(KafkaSink.<Tuple2<byte[], byte[]>>builder()
                .setBootstrapServers(BOOTSTRAP)
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix(UUID.randomUUID().toString())
                .setProperty("transaction.timeout.ms", "120000")
                .setProperty("compression.type", "lz4")
                .setProperty("batch.size", "262144")
                .setProperty("linger.ms", "100")
                .setRecordSerializer((pair, context, time) -> new ProducerRecord<>(topic, pair.f0, pair.f1))
                .build());
    }

    private abstract static class Stateful<T> extends KeyedProcessFunction<String, T, Tuple2<byte[], byte[]>> {
        transient ValueState<long[]> state;

        @Override
        public void open(OpenContext context) {
            state = getRuntimeContext().getState(new ValueStateDescriptor<>("state", long[].class));
        }
    }

    private static final class Count extends Stateful<String> {
        @Override
        public void processElement(String word, Context context, Collector<Tuple2<byte[], byte[]>> out)
                throws Exception {
            long[] count = state.value();
            if (count == null) count = new long[1];
            count[0]++;
            state.update(count);
            out.collect(Tuple2.of(Records.utf8(word), Records.utf8(Long.toString(count[0]))));
        }
    }

    private static final class Ledger extends Stateful<Records.Payment> {
        @Override
        public void processElement(Records.Payment payment, Context context, Collector<Tuple2<byte[], byte[]>> out)
                throws Exception {
            long[] account = state.value();
            if (account == null) account = new long[2];
            account[0] += payment.amount();
            account[1]++;
            state.update(account);
            out.collect(Tuple2.of(Records.utf8(payment.account()), Records.balance(payment, account[0], account[1])));
        }
    }

    private static final class Join extends Stateful<Records.AdEvent> {
        @Override
        public void processElement(Records.AdEvent event, Context context, Collector<Tuple2<byte[], byte[]>> out)
                throws Exception {
            long[] before = state.value();
            if (before == null || event.ad() != null) {
                context.timerService().registerEventTimeTimer(event.at() + Records.WAIT_MS);
            }
            state.update(Records.merge(before, event));
        }

        @Override
        public void onTimer(long time, OnTimerContext context, Collector<Tuple2<byte[], byte[]>> out) throws Exception {
            long[] show = state.value();
            state.clear();
            if (show != null && show[0] >= 0) {
                String id = context.getCurrentKey();
                out.collect(Tuple2.of(Records.utf8(id), Records.attribution(id, show)));
            }
        }
    }
}
