/**
 * The verifier for programs.
 *
 * <p>A program shares its process with whatever runs it, and can rewrite that at will. So the
 * runner, in a new {@link Sandbox} for each response, is given inputs and nothing else, and all
 * that it sends back is taken as the program's word. Outputs are compared in the JVM. Assertions
 * and checkers, which are Python, run in the {@link CheckerSandbox}: a second sandbox, whose calls
 * to the program the JVM relays as plain values.
 *
 * <p>Whatever fails before a sandbox says that it is ready is our failure ({@link
 * UndecidableException}). Whatever fails after is the program's, or it could escape a wrong verdict
 * by breaking things.
 */
package whetstone.internal.verify.code;
