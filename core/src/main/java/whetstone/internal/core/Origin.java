package whetstone.internal.core;

import java.io.Serializable;

/**
 * Where a problem came from; unique in a dataset, whose rows lie in this order.
 *
 * @param input the input's number, from 0
 * @param position the record's first line in a text file, or its number in any other, from 1
 */
public record Origin(int input, long position) implements Serializable {}
