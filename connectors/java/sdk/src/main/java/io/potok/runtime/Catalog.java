package io.potok.runtime;

import io.potok.Declaration;
import io.potok.SetupException;
import io.potok.codec.Codec;
import io.potok.codec.Codecs;
import io.potok.protocol.Description;
import io.potok.protocol.Form;
import io.potok.protocol.Function;
import io.potok.protocol.Type;
import io.potok.protocol.Typed;
import io.potok.runtime.Slot.Kind;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.JsonNode;

/** A program's functions, streams and states, checked against each other. It holds no instance of a function. */
public final class Catalog {
    /** The version of the protocol that this SDK speaks. */
    public static final int PROTOCOL = 1;

    private final Codecs codecs;
    private final Map<String, Binding> bindings = new TreeMap<>();
    private final Map<String, Claim> streams = new TreeMap<>();
    private final Map<String, Claim> states = new TreeMap<>();
    private final Map<String, Declaration> ownFormats = new HashMap<>();
    private final Set<String> usedStates = new HashSet<>();

    /** A name's type, and who said so. */
    private record Claim(JavaType type, String by) {
    }

    /** Checks the parts of a program. */
    public Catalog(Collection<Signature> signatures, Collection<Declaration> declarations, Codecs codecs) {
        this.codecs = codecs;
        declarations.forEach(this::declare);
        signatures.forEach(this::bind);
        for (String state : states.keySet()) {
            if (!usedStates.contains(state)) {
                throw new SetupException("the state `%s` is declared, but no function has a State or a Lookup of that "
                        + "name; they have %s", state, usedStates.stream().sorted().toList());
            }
        }
    }

    private void declare(Declaration declaration) {
        String name = declaration.name();
        if (!Signature.isName(name)) {
            throw new SetupException("the declared name `%s` is not 1 to 64 of 0-9 A-Z a-z _ -", name);
        }
        Claim claim = new Claim(codecs.resolve(declaration.type()), "a declaration");
        if (declaration.kind() == Declaration.Kind.STREAM) {
            agree("stream", name, streams.putIfAbsent(name, claim), claim);
        } else {
            agree("state", name, states.putIfAbsent(name, claim), claim);
            if (declaration.codec() != null && ownFormats.put(name, declaration) != null) {
                throw new SetupException("the state `%s` is declared with a codec twice; keep one", name);
            }
        }
    }

    private void bind(Signature signature) {
        Binding earlier = bindings.put(signature.name(), new Binding(signature, slot -> codecOf(signature, slot)));
        if (earlier != null) {
            throw new SetupException("%s and %s are both the function `%s`; give one another `name`",
                    earlier.signature.type.getName(), signature.type.getName(), signature.name());
        }
    }

    private Codec codecOf(Signature signature, Slot slot) {
        Claim claim = new Claim(slot.type(), signature.type.getName());
        if (slot.kind() == Kind.STATE || slot.kind() == Kind.LOOKUP) {
            agree("state", slot.name(), states.putIfAbsent(slot.name(), claim), claim);
            usedStates.add(slot.name());
            if (ownFormats.containsKey(slot.name())) {
                return Codecs.opaque(ownFormats.get(slot.name()).codec());
            }
        } else if (slot.kind() == Kind.OUTPUT || slot.kind() == Kind.INPUT && slot.parameter() >= 0) {
            agree("stream", slot.name(), streams.get(slot.name()), claim);
        }
        Codec codec = codecs.of(slot.type());
        if (slot.kind() != Kind.OUTPUT) {
            codec.checkReadable();
        }
        return codec;
    }

    private static void agree(String kind, String name, Claim first, Claim second) {
        if (first != null && !first.type.equals(second.type)) {
            throw new SetupException("the %s `%s` has two types: %s in %s, and %s in %s; give it one, or rename one",
                    kind, name, first.type.toCanonical(), first.by, second.type.toCanonical(), second.by);
        }
    }

    Collection<Binding> bindings() {
        return bindings.values();
    }

    /** The function of that name. */
    public Binding binding(String name) {
        Binding binding = bindings.get(name);
        if (binding == null) {
            throw new SetupException("there is no function `%s`; the program has %s", name, bindings.keySet());
        }
        return binding;
    }

    /** What the worker checks a spec against. */
    public Description describe() {
        String version = Objects.requireNonNullElse(Catalog.class.getPackage().getImplementationVersion(), "");
        Description.Builder description = Description.newBuilder()
                .setProtocol(PROTOCOL)
                .setSdk(("potok-sdk " + version).strip());
        bindings.values().forEach(binding -> description.addFunctions(describe(binding)));
        streams.forEach((name, claim) -> description.addStreams(
                Typed.newBuilder().setName(name).setType(typeOf(claim.type, codecs.of(claim.type)))));
        return description.build();
    }

    private Function describe(Binding binding) {
        Signature signature = binding.signature;
        Function.Builder function = Function.newBuilder()
                .setName(signature.name())
                .setForm(signature.isBatch() ? Form.FORM_BATCH : Form.FORM_ROW)
                .setSource(signature.source)
                .setReadsIds(signature.ids)
                .setReadsSources(signature.origins)
                .setVisits(signature.takesVisits())
                .setParams(!signature.slots(Kind.PARAMS).isEmpty())
                .setDynamic(!signature.slots(Kind.DYNAMIC).isEmpty())
                .addAllTimers(names(signature, Kind.TIMER))
                .addAllCounters(names(signature, Kind.COUNTER))
                .addAllGauges(names(signature, Kind.GAUGE));
        for (Slot slot : binding.inputs) {
            function.addInputsBuilder().setName(slot.name()).setType(typeOf(slot.type(), binding.codec(slot)))
                    .setTombstones(signature.takesTombstones());
        }
        for (Slot slot : binding.outputs) {
            function.addOutputs(written(binding, slot));
        }
        for (Slot slot : binding.states) {
            function.addStates(written(binding, slot));
        }
        for (Slot slot : binding.lookups) {
            function.addLookupsBuilder().setName(slot.name()).setType(typeOf(slot.type(), binding.codec(slot)));
        }
        return function.build();
    }

    private Typed written(Binding binding, Slot slot) {
        boolean opaque = slot.kind() == Kind.STATE && ownFormats.containsKey(slot.name());
        Type.Builder type = typeOf(slot.type(), binding.codec(slot))
                .setAvroSchema(opaque ? "" : codecs.avroSchema(slot.type()));
        return Typed.newBuilder().setName(slot.name()).setType(type).build();
    }

    private static Type.Builder typeOf(JavaType type, Codec codec) {
        boolean takesAnything = type.isJavaLangObject() || type.isTypeOrSubTypeOf(JsonNode.class);
        return Type.newBuilder().setName(takesAnything ? "" : type.toCanonical()).addAllFields(codec.fields());
    }

    private static List<String> names(Signature signature, Kind kind) {
        return signature.slots(kind).stream().map(Slot::name).toList();
    }
}
