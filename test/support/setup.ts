import * as fc from "fast-check";

// Set SEED to try other cases, and RUNS to try more.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 2027), numRuns: Number(process.env.RUNS ?? 100) });
