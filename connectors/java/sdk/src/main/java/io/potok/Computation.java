package io.potok;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.stereotype.Component;

/**
 * Marks a {@link RowFunction} or a {@link BatchFunction}. In Spring it also makes the class a bean.
 *
 * <p>The constructor says what the function needs: any {@link Input}, {@link Output}, {@link State}, {@link Lookup},
 * {@link Timer}, {@link Params}, {@link Dynamic}, {@link Counter} and {@link Gauge}, each under its parameter's name in
 * snake case. Its other parameters are services.
 */
@Documented
@Component
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface Computation {
    /** The name that the spec uses. By default it is the class's, in snake case. */
    String name() default "";

    /** Whether the function calls {@link At#id}. */
    boolean ids() default false;

    /** Whether the function calls {@link At#origin}. */
    boolean origins() default false;
}
