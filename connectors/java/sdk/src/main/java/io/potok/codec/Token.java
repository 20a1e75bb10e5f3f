package io.potok.codec;

import java.util.Arrays;

/** What a MessagePack value is, by its first byte. */
enum Token {
    NIL("null"),
    BOOLEAN("a boolean"),
    INTEGER("an integer"),
    FLOAT("a fraction"),
    TEXT("text"),
    BINARY("bytes"),
    ARRAY("an array"),
    MAP("an object"),
    TIME("a time"),
    UNKNOWN("an unknown extension");

    private static final Token[] BY_TAG = new Token[256];

    static {
        Arrays.fill(BY_TAG, UNKNOWN);
        INTEGER.spans(0x00, 0x7f).spans(0xcc, 0xd3).spans(0xe0, 0xff);
        MAP.spans(0x80, 0x8f).spans(0xde, 0xdf);
        ARRAY.spans(0x90, 0x9f).spans(0xdc, 0xdd);
        TEXT.spans(0xa0, 0xbf).spans(0xd9, 0xdb);
        NIL.spans(0xc0, 0xc0);
        BOOLEAN.spans(0xc2, 0xc3);
        BINARY.spans(0xc4, 0xc6);
        FLOAT.spans(0xca, 0xcb);
        TIME.spans(0xd7, 0xd7);
    }

    private final String words;

    Token(String words) {
        this.words = words;
    }

    private Token spans(int first, int last) {
        Arrays.fill(BY_TAG, first, last + 1, this);
        return this;
    }

    static Token of(int tag) {
        return BY_TAG[tag];
    }

    Mismatch isNot(String expected) {
        return new Mismatch("expected " + expected + ", found " + words);
    }
}
