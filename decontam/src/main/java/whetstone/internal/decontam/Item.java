package whetstone.internal.decontam;

/**
 * One benchmark problem.
 *
 * @param position its line or number in its file
 */
public record Item(String benchmark, long position, String text) {}
