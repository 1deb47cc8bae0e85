export * from "../../src/flows/demo/sample.ts";
