/**
 * What a function is written with. Begin at {@link io.potok.RowFunction}.
 */
package io.potok;
