/**
 * Finds benchmark items inside problems.
 *
 * <p>A problem leaks an item when it holds most of that item's n-grams. Measuring the item's
 * coverage, not the problem's, means that filler cannot hide a leak. Weighting each n-gram by its
 * rarity among the items means that an instruction which they share cannot raise a flag.
 */
package whetstone.internal.decontam;
