/** The sentence encoder that decontam finds rewordings with. */
package whetstone.internal.model.embed;
