import * as v from "valibot";
import { described, section, text, texts } from "./fields/index.ts";

const terms = section({
  allow: described("Words and phrases that the prose review leaves alone.", v.optional(texts, [])),
  replace: described("Terms to avoid, each with the one to write.", v.optional(v.record(text, text), {})),
});

export const reviewSettings = { user: {}, project: { terms: v.optional(terms, {}) } };
