export { playDemo } from "./demo.ts";
