package io.potok;

import java.util.Collection;

/** Declares several streams and states at once. */
@FunctionalInterface
public interface DeclarationProvider {
    /** The streams and states. */
    Collection<Declaration> declarations();
}
