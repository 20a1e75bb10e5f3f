package io.potok;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.stereotype.Component;

/** As {@link Computation}, for a function that the spec has to run in mode {@code source} or {@code ordered_source}. */
@Documented
@Component
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface Source {
    /** As {@link Computation#name}. */
    String name() default "";

    /** As {@link Computation#ids}. */
    boolean ids() default false;

    /** As {@link Computation#origins}. */
    boolean origins() default false;
}
