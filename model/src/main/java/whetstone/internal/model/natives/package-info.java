/** Finds, installs and checks libtorch and CUDA, before DJL loads either. */
package whetstone.internal.model.natives;
