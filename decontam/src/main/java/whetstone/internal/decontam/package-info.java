/**
 * Finds benchmark items inside problems.
 *
 * <p>A problem leaks an item when it holds most of that item's n-grams. Measuring the item's
 * coverage, not the problem's, means that filler cannot hide a leak. Weighting each n-gram by its
 * rarity among the items means that a phrase which they share cannot raise a flag. {@link
 * NGramCoverage} finds the few items that a problem might hold, {@link LeakClassifier} judges each.
 *
 * <p>N-grams miss a copy that was retyped, shortened or asked another way. So both texts are also
 * reduced to their {@link Wording}, {@link PhraseIndex} finds the items that share rare phrases,
 * and {@link CopyClassifier} judges each by a {@link WordAlignment}. {@link RewordingMatcher} is
 * the optional second pass, for items put in other words.
 */
package whetstone.internal.decontam;
