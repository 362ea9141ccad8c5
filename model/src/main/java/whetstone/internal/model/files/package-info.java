/**
 * A model as files in Hugging Face layout: its configuration, weights, adapter and tokenizer.
 * {@link ModelFiles} opens a folder or a hub name, and refuses a model that the decoder would
 * compute wrongly before any weight is read. Nothing here needs libtorch, so a driver can check a
 * model and plan its memory without loading it.
 */
package whetstone.internal.model.files;
