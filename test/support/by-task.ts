export { byTask } from "../../src/flows/demo/model.ts";
