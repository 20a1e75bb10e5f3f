package io.potok.process;

import io.potok.SetupException;
import java.util.Locale;
import java.util.Map;

/** What this process is for. */
public enum Role {
    /** A user started it, and it starts the worker. */
    LAUNCHER,
    /** A worker started it, and it runs the functions. */
    COMPANION;

    /** The environment variable that decides. The worker sets it. */
    public static final String VARIABLE = "POTOK_ROLE";

    /** The role that these environment variables give. */
    public static Role of(Map<String, ?> variables) {
        Object value = variables.get(VARIABLE);
        if (value == null || value.equals("")) {
            return LAUNCHER;
        }
        for (Role role : values()) {
            if (role.toString().equals(value)) {
                return role;
            }
        }
        throw new SetupException("%s is `%s`, but can only be `launcher` or `companion`; leave it unset",
                VARIABLE, value);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
