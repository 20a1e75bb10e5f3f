/**
 * Binds Java types to MessagePack, in which messages and state cross to the worker. Only {@link io.potok.codec.Codecs}'
 * constructors are for users.
 */
package io.potok.codec;
