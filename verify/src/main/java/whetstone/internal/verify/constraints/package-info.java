/**
 * Checks that a response follows instructions about its form, as in IFEval (arXiv 2311.07911).
 *
 * <p>{@link InstructionParser} turns a row's own layout into checks, by the tables {@link
 * IfEvalInstructions} and {@link TuluInstructions}. The checks read the response through {@link
 * TextCounts} and {@link MarkdownStructure}, whose patterns never backtrack, so the work grows with
 * the response's length and no faster.
 */
package whetstone.internal.verify.constraints;
