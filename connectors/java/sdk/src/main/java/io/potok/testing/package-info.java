/**
 * Unit tests of a function, with no worker and no broker.
 */
package io.potok.testing;
