package whetstone.internal.decontam;

import java.io.Serializable;

/**
 * One problem of a benchmark, which training data must not contain.
 *
 * @param position its line or number in its file
 * @param answer empty if the benchmark gives none
 */
public record BenchmarkItem(String benchmark, long position, String text, String answer)
    implements Serializable {}
