/** The API for scoring responses: implement {@link Verifier} to add a kind of problem. */
package whetstone.verify;
