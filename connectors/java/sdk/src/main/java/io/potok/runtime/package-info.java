/**
 * Runs functions on the protocol's messages, with no I/O. It is public for the starter and the harness, and may change.
 */
package io.potok.runtime;
