/**
 * A model as files: its configuration, weights, adapter and tokenizer, and their download. Nothing
 * here needs libtorch.
 */
package whetstone.internal.model.files;
