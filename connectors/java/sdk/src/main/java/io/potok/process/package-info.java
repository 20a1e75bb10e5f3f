/**
 * The two roles of a program's process: the launcher, which starts the worker, and the companion, which serves it.
 */
package io.potok.process;
