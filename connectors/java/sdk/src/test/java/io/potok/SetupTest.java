package io.potok;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.potok.protocol.Description;
import io.potok.protocol.Function;
import io.potok.runtime.Functions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SetupTest {
    interface Idle<T> extends RowFunction<T> {
        @Override
        default void process(T message, At at) {
        }
    }

    record Item(String product, long quantity) {
    }

    @Source
    record ParseXMLItem(State<Long> lastSeen, @Name("all-items") Output<Item> items) implements Idle<Item> {
    }

    @Computation(name = "parse_xml_item")
    record Twin() implements Idle<String> {
    }

    @Computation
    record Joiner(Lookup<String> lastSeen) implements Idle<String> {
    }

    record Unmarked() implements Idle<String> {
    }

    @Computation
    record NoInterface() {
    }

    @Computation
    record Deaf(Timer bell) implements Idle<String> {
    }

    @Computation
    record Clash(State<Long> total, @Name("total") Output<Long> totals) implements Idle<String> {
    }

    @Computation
    record Stranger(Input<Long> numbers) implements Idle<String> {
    }

    @Computation
    record Vague() implements Idle<Runnable> {
    }

    @Computation
    record Needy(First first, Second second) implements Idle<String> {
    }

    interface First extends AutoCloseable {
        @Override
        void close();
    }

    interface Second extends First {
    }

    private static void refused(Potok program, String... parts) {
        assertThatThrownBy(program::build).isInstanceOf(SetupException.class).hasMessageContainingAll(parts);
    }

    @Test
    void theConstructorDescribesTheFunction() {
        Description description = Potok.of(ParseXMLItem.class).declare(Declaration.stream("in", Item.class))
                .build().catalog().describe();
        Function function = description.getFunctions(0);
        assertThat(function.getName()).isEqualTo("parse_xml_item");
        assertThat(function.getSource()).isTrue();
        assertThat(function.getInputs(0).getType().getFieldsList()).containsExactly("product", "quantity");
        assertThat(function.getInputs(0).getTombstones()).isFalse();
        assertThat(function.getStates(0).getName()).isEqualTo("last_seen");
        assertThat(function.getOutputs(0).getName()).isEqualTo("all-items");
        assertThat(description.getStreams(0).getType()).isEqualTo(function.getInputs(0).getType());
    }

    @Test
    void aWrongClassIsRefusedWithTheMend() {
        refused(Potok.of(Unmarked.class), "Unmarked", "mark it with one of @Computation and @Source");
        refused(Potok.of(NoInterface.class), "NoInterface", "implement one of RowFunction and BatchFunction");
        refused(Potok.of(Idle.class), "Idle", "a concrete class with one constructor");
        refused(Potok.of(Deaf.class), "timer `bell`", "override onTimer");
        refused(Potok.of(Clash.class), "the state `total` and the output `total` have one name");
        refused(Potok.of(Stranger.class), "the input `numbers` has java.lang.Long, which is not a java.lang.String");
        refused(Potok.of(Vague.class), "Jackson cannot bind a class", "java.lang.Runnable");
        refused(Potok.of(Needy.class), "Needy needs one service of the type", "First");
    }

    @Test
    void namesAndTypesHaveToAgree() {
        refused(Potok.of(ParseXMLItem.class, Twin.class), "ParseXMLItem and", "Twin are both the function");
        refused(Potok.of(ParseXMLItem.class, Joiner.class), "the state `last_seen` has two types", "Joiner");
        refused(Potok.of(ParseXMLItem.class).declare(Declaration.stream("all-items", String.class)),
                "the stream `all-items` has two types");
        refused(Potok.of(Joiner.class).declare(Declaration.state("last_sen", String.class)),
                "`last_sen` is declared, but no function", "[last_seen]");
    }

    @Test
    void servicesAreBuiltWhenNeededAndClosedLastFirst() {
        List<String> log = new ArrayList<>();
        Functions functions = Potok.of(Needy.class)
                .service(First.class, () -> () -> log.add("first"))
                .service(Second.class, () -> () -> log.add("second"))
                .service(Boolean.class, () -> log.add("unused"))
                .build();
        functions.close();
        assertThat(log).containsExactly("second", "first");
    }
}
