package whetstone.internal.decontam;

/**
 * The evidence that a problem holds a benchmark item.
 *
 * @param item the item's line or number in its file
 * @param score the weighted share of the item's n-grams that the problem holds
 * @param matched the problem's text from the first shared n-gram to the last
 */
public record Leak(String benchmark, long item, double score, String matched, String itemText) {}
