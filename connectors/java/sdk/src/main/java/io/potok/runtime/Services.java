package io.potok.runtime;

import io.potok.SetupException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Constructor injection for programs without Spring. */
final class Services {
    private static final System.Logger LOG = System.getLogger(Services.class.getName());

    private final Map<Class<?>, Supplier<?>> suppliers;
    private final Map<Class<?>, Object> built = new HashMap<>();
    private final Deque<AutoCloseable> open = new ArrayDeque<>();

    Services(Map<Class<?>, Supplier<?>> suppliers) {
        this.suppliers = suppliers;
    }

    Object construct(Signature signature) {
        Class<?>[] types = signature.maker.getParameterTypes();
        Map<Integer, Object> handles = signature.handles();
        Object[] arguments = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            arguments[i] = handles.containsKey(i) ? handles.get(i) : service(types[i], signature);
        }
        try {
            signature.maker.setAccessible(true);
            return ((Constructor<?>) signature.maker).newInstance(arguments);
        } catch (ReflectiveOperationException error) {
            Throwable cause = error instanceof InvocationTargetException ? error.getCause() : error;
            throw new SetupException("the constructor of %s failed: %s", signature.type.getName(),
                    Failures.trace(cause));
        }
    }

    private Object service(Class<?> type, Signature signature) {
        List<Class<?>> fitting = suppliers.containsKey(type) ? List.of(type)
                : suppliers.keySet().stream().filter(type::isAssignableFrom).toList();
        if (fitting.size() != 1) {
            throw new SetupException("%s needs one service of the type %s, and was given %d",
                    signature.type.getName(), type.getName(), fitting.size());
        }
        return built.computeIfAbsent(fitting.get(0), key -> {
            Object service = suppliers.get(key).get();
            if (service instanceof AutoCloseable closeable) {
                open.push(closeable);
            }
            return service;
        });
    }

    void close() {
        while (!open.isEmpty()) {
            try {
                open.pop().close();
            } catch (Exception error) {
                LOG.log(System.Logger.Level.WARNING, "a service failed to close", error);
            }
        }
    }
}
