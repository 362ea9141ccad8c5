/**
 * Text as dedupe and decontam compare it. {@link TokenizedText} folds what two copies of a problem
 * may spell differently, {@link AnswerKey} does the same for answers, and a {@link
 * DuplicateSignature} decides from both whether two problems are copies.
 */
package whetstone.internal.curation.text;
