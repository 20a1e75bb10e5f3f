/**
 * Makes a Spring Boot application both the launcher of a Potok worker and its companion.
 */
package io.potok.spring;
