package io.potok.runtime;

import io.potok.At;
import io.potok.BatchFunction;
import io.potok.Computation;
import io.potok.Name;
import io.potok.ProcessFunction;
import io.potok.RowFunction;
import io.potok.SetupException;
import io.potok.Source;
import io.potok.Timer;
import io.potok.runtime.Slot.Kind;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.type.TypeFactory;

/** All that a function's class and constructor say about it. Reading it runs none of the function's code. */
public final class Signature {
    private static final Pattern NAME = Pattern.compile("[0-9A-Za-z_-]{1,64}");
    private static final Pattern WORD_START = Pattern.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])");
    private static final TypeFactory TYPES = TypeFactory.createDefaultInstance();

    final Class<?> type;
    final Executable maker;
    final boolean source;
    final boolean ids;
    final boolean origins;
    private final String name;
    private final List<Slot> slots = new ArrayList<>();
    private final Map<Integer, Object> handles = new HashMap<>();

    /** Reads a class whose instance is made by this constructor or factory method. */
    public Signature(Class<?> type, Executable maker) {
        this.type = type;
        this.maker = maker;
        Computation computation = type.getAnnotation(Computation.class);
        Source asSource = type.getAnnotation(Source.class);
        if ((computation == null) == (asSource == null)) {
            throw refusal("mark it with one of @Computation and @Source");
        }
        if (RowFunction.class.isAssignableFrom(type) == isBatch()) {
            throw refusal("it has to implement one of RowFunction and BatchFunction");
        }
        source = asSource != null;
        ids = source ? asSource.ids() : computation.ids();
        origins = source ? asSource.origins() : computation.origins();
        String given = source ? asSource.name() : computation.name();
        name = checked(given.isEmpty() ? snakeCase(type.getSimpleName()) : given);
        Parameter[] parameters = maker.getParameters();
        for (int i = 0; i < parameters.length; i++) {
            if (kindOf(parameters[i]) != null) {
                add(parameters[i], i);
            }
        }
        checkInputs();
        if (!slots(Kind.TIMER).isEmpty() && !overrides("onTimer", Timer.class, Instant.class, At.class)) {
            throw refusal("it has the %s, so it has to override onTimer", slots(Kind.TIMER).get(0));
        }
    }

    /** Reads a class, by its one constructor, or else by the one that takes handles. */
    public static Signature of(Class<?> type) {
        List<Constructor<?>> all = Arrays.stream(type.getDeclaredConstructors()).filter(c -> !c.isSynthetic()).toList();
        List<Constructor<?>> fitting = all.size() == 1 ? all : all.stream()
                .filter(each -> Arrays.stream(each.getParameters()).anyMatch(parameter -> kindOf(parameter) != null))
                .toList();
        if (Modifier.isAbstract(type.getModifiers()) || fitting.size() != 1) {
            throw new SetupException("%s cannot be a function: it has to be a concrete class with one constructor",
                    type.getName());
        }
        return new Signature(type, fitting.get(0));
    }

    /** Whether a class has one of the annotations. */
    public static boolean isMarked(Class<?> type) {
        return type.isAnnotationPresent(Computation.class) || type.isAnnotationPresent(Source.class);
    }

    /** The name that the spec uses. */
    public String name() {
        return name;
    }

    /** The slots of one kind, in order. */
    public List<Slot> slots(Kind kind) {
        return slots.stream().filter(slot -> slot.kind() == kind).toList();
    }

    /** The handles to pass, by the places of their parameters. */
    public Map<Integer, Object> handles() {
        return Map.copyOf(handles);
    }

    /** Whether it takes whole batches. */
    public boolean isBatch() {
        return BatchFunction.class.isAssignableFrom(type);
    }

    /** Whether it handles tombstones. */
    public boolean takesTombstones() {
        return overrides("onTombstone", At.class);
    }

    /** Whether it handles visits. */
    public boolean takesVisits() {
        return overrides("onVisit", At.class);
    }

    private boolean overrides(String method, Class<?>... parameters) {
        try {
            return type.getMethod(method, parameters).getDeclaringClass() != ProcessFunction.class;
        } catch (NoSuchMethodException error) {
            throw new IllegalStateException(error);
        }
    }

    private static Kind kindOf(Parameter parameter) {
        return Arrays.stream(Kind.values()).filter(kind -> kind.handle == parameter.getType()).findAny().orElse(null);
    }

    private void add(Parameter parameter, int position) {
        Kind kind = kindOf(parameter);
        boolean parameters = kind == Kind.PARAMS || kind == Kind.DYNAMIC;
        Name given = parameter.getAnnotation(Name.class);
        if (given == null && !parameter.isNamePresent() && !parameters) {
            throw refusal("its constructor's parameters have no names; compile with -parameters (in Kotlin, "
                    + "-java-parameters), or mark each handle with @Name");
        }
        String slotName = checked(given == null ? snakeCase(parameter.getName()) : given.value());
        JavaType values = TYPES.constructType(parameter.getParameterizedType()).containedType(0);
        Slot slot = new Slot(kind, slotName, values, slots(kind).size(), position);
        if (kind.handle.getTypeParameters().length > 0 && parameter.getParameterizedType() instanceof Class) {
            throw refusal("give the %s a type, as in %s<String>", slot, kind.handle.getSimpleName());
        }
        if (parameters && slot.place() > 0) {
            throw refusal("it can take only one %s", kind.handle.getSimpleName());
        }
        for (Slot other : slots) {
            boolean inputAndOutput = (kind == Kind.INPUT) != (other.kind() == Kind.INPUT)
                    && kind != Kind.TIMER && other.kind() != Kind.TIMER;
            if (other.name().equals(slotName) && !inputAndOutput) {
                throw refusal("the %s and the %s have one name", other, slot);
            }
        }
        slots.add(slot);
        handles.put(position, Handles.of(this, slot));
    }

    private void checkInputs() {
        JavaType[] found = TYPES.constructType(type)
                .findTypeParameters(isBatch() ? BatchFunction.class : RowFunction.class);
        if (found.length == 0) {
            throw refusal("say what its messages are, as in RowFunction<String>");
        }
        if (slots(Kind.INPUT).isEmpty()) {
            slots.add(new Slot(Kind.INPUT, "input", found[0], 0, -1));
        }
        for (Slot input : slots(Kind.INPUT)) {
            if (!input.type().isTypeOrSubTypeOf(found[0].getRawClass())) {
                throw refusal("the %s has %s, which is not a %s", input, input.type().toCanonical(),
                        found[0].toCanonical());
            }
        }
    }

    static boolean isName(String text) {
        return text != null && NAME.matcher(text).matches();
    }

    private String checked(String text) {
        if (!isName(text)) {
            throw refusal("the name `%s` is not 1 to 64 of 0-9 A-Z a-z _ -", text);
        }
        return text;
    }

    private static String snakeCase(String camelCase) {
        return WORD_START.matcher(camelCase).replaceAll("_").toLowerCase(Locale.ROOT);
    }

    private SetupException refusal(String format, Object... arguments) {
        return new SetupException("%s cannot be a function: %s", type.getName(), format.formatted(arguments));
    }
}
