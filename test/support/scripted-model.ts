// The demo's scripted model, with the replies that only tests need.
export { bash, call, say, startModel, write } from "../../src/flows/demo/model.ts";

export const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });
export const fail = (status, message, headers) => ({ status, message, headers });
export const hang = () => ({ hang: true });
