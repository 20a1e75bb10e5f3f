package io.potok.runtime;

import java.sql.SQLException;
import java.util.Set;

/** The exceptions that mean an outage. They are known by name, so that none of their libraries is needed. */
public final class KnownErrors {
    private static final Set<String> TRANSIENT = Set.of(
            "java.io.IOException",
            "java.lang.InterruptedException",
            "java.sql.SQLRecoverableException",
            "java.sql.SQLTransientException",
            "java.util.concurrent.RejectedExecutionException",
            "java.util.concurrent.TimeoutException",
            "org.apache.kafka.common.errors.RetriableException",
            "org.springframework.dao.DataAccessResourceFailureException",
            "org.springframework.dao.RecoverableDataAccessException",
            "org.springframework.dao.TransientDataAccessException",
            "org.springframework.transaction.CannotCreateTransactionException",
            "org.springframework.transaction.TransactionTimedOutException",
            "org.springframework.web.client.HttpClientErrorException$TooManyRequests",
            "org.springframework.web.client.HttpServerErrorException",
            "org.springframework.web.client.ResourceAccessException");

    /** Kinds of {@code IOException} that are about the data. Retrying one would hold its partition for ever. */
    private static final Set<String> MALFORMED = Set.of(
            "com.fasterxml.jackson.core.JacksonException",
            "com.fasterxml.jackson.core.JsonProcessingException",
            "com.google.gson.stream.MalformedJsonException",
            "com.google.protobuf.InvalidProtocolBufferException",
            "java.io.CharConversionException",
            "java.io.ObjectStreamException",
            "java.io.UTFDataFormatException",
            "java.io.UnsupportedEncodingException",
            "java.net.MalformedURLException",
            "java.nio.charset.CharacterCodingException",
            "java.util.zip.ZipException");

    /** The SQL state classes for a lost connection, a rolled-back transaction, no resources, and a shutdown. */
    private static final Set<String> SQL_STATES = Set.of("08", "40", "53", "57");

    private KnownErrors() {
    }

    /** Whether this exception, leaving its cause aside, means an outage. */
    public static boolean isTransient(Throwable error) {
        for (Class<?> type = error.getClass(); type != null; type = type.getSuperclass()) {
            if (MALFORMED.contains(type.getName()) || TRANSIENT.contains(type.getName())) {
                return TRANSIENT.contains(type.getName());
            }
        }
        return error instanceof SQLException sql && sql.getSQLState() != null
                && SQL_STATES.stream().anyMatch(sql.getSQLState()::startsWith);
    }
}
