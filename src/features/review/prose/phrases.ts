/**
 * Each line is `phrase, phrase > better`. With `>`, the better words can always take the phrase's place, so they can
 * be applied. With `~`, they only show the way.
 */
const table = (lines: string): Map<string, Better> =>
  new Map(
    lines
      .trim()
      .split("\n")
      .flatMap((line) => {
        const [phrases = "", mark, text = ""] = line.split(/ ([>~]) ?/);
        return phrases.split(",").map((phrase): [string, Better] => [phrase.trim(), { text, fits: mark === ">" }]);
      }),
  );

export interface Better {
  text: string;
  fits: boolean;
}

export interface PhraseRule {
  rule: string;
  /** Follows the quoted phrase. */
  fault: string;
  phrases: Map<string, Better>;
  /** One of these now and then is a matter of taste, or has a sense of its own. */
  isSlight?: true;
}

export const ALWAYS: PhraseRule[] = [
  {
    rule: "wordy",
    fault: "takes more words than it needs",
    phrases: table(`
      due to the fact that, owing to the fact that, in light of the fact that, for the reason that > because
      despite the fact that, in spite of the fact that > although
      in the event that > if
      at this point in time, at the present time, at this moment in time > now
      has the ability to, has the capability to, have the ability to ~ can
      with the exception of > except for
      until such time as > until
      in close proximity to > near
      in a timely manner ~ promptly, or on time
      revert back > revert
      take into consideration > consider
      make use of > use
      makes use of > uses
      making use of > using
      perform an analysis of, conduct an analysis of > analyse
      conduct an investigation, carry out an investigation ~ investigate
      provide an explanation of, give an explanation of > explain
      is dependent on, is dependent upon > depends on`),
  },
  {
    rule: "wordy",
    fault: "takes more words than it needs",
    isSlight: true,
    phrases: table(`
      in order to > to
      is able to, are able to ~ can
      with regard to, with regards to, in regard to, in regards to ~ about, on or for
      for the purpose of ~ to, or for`),
  },
  {
    rule: "inflated",
    fault: "has a plainer word",
    isSlight: true,
    phrases: table(`
      utilize, utilise > use
      utilizes, utilises, leverages > uses
      utilized, utilised > used
      utilizing, utilising, leveraging > using
      to leverage > to use
      can leverage > can use
      we leverage > we use
      prior to > before
      subsequent to > after
      ascertain ~ find out
      endeavor to, endeavour to ~ try to
      aforementioned ~ this, or its name
      a plethora of, a myriad of, a multitude of > many
      necessitates > needs`),
  },
  {
    rule: "filler",
    fault: "says nothing",
    phrases: table(`
      it is important to note that, it's important to note that, it is worth noting that, it's worth noting that >
      it should be noted that, it is worth mentioning that, it's worth mentioning that, please note that >
      it goes without saying that, please be aware that, please be advised that >
      needless to say, as a matter of fact, at the end of the day, for all intents and purposes ~`),
  },
  {
    rule: "hedge",
    fault: "is less direct than it could be",
    isSlight: true,
    phrases: table(`
      may possibly, may potentially, may perhaps > may
      might possibly, might potentially, might perhaps > might
      could possibly, could potentially ~ could
      can potentially > can
      not uncommon ~ common
      not unlikely ~ likely
      not impossible ~ possible`),
  },
  {
    rule: "stock-phrase",
    fault: "sounds like a machine or an advertisement",
    phrases: table(`
      great question, excellent question, you're absolutely right, you are absolutely right ~
      i hope this helps, as an ai language model, i'd be happy to, i would be happy to, let's dive in, without further ado ~
      let me know if you have any questions, let me know if you have any other questions ~
      let me know if you have any further questions, please don't hesitate to ask ~
      in today's fast-paced, in the ever-evolving, in today's digital, look no further ~
      delve into, delves into, delving into ~ look at
      a testament to ~ shows
      plays a crucial role, plays a vital role, plays a pivotal role ~ say what it does, as in "caches each build"
      rich tapestry ~ say what it is made of`),
  },
  {
    rule: "stock-phrase",
    fault: "sounds like a machine or an advertisement",
    isSlight: true,
    phrases: table(`
      seamlessly, seamless experience, effortless, effortlessly ~ say what work it saves, as in "needs no setup"
      cutting-edge, game-changer, game-changing, revolutionary, best-in-class, groundbreaking ~ say what it does better, as in "reads files of any size"
      blazing fast, blazingly fast, blazing-fast, lightning-fast, lightning fast ~ say how fast, as in "starts in 40 ms"
      supercharge, unlock the power of, harness the power of, unleash, synergy ~ say what it does, as in "caches each build"`),
  },
];

/** For `simple` and `ste`. These are common plain-language substitutions, not the standard's dictionary. */
export const CONTROLLED: PhraseRule[] = [
  {
    rule: "wordy",
    fault: "takes more words than it needs",
    phrases: table(`
      in the near future ~ soon
      on a regular basis > regularly
      on a daily basis > daily
      each and every > every
      by means of ~ by, with or through
      the reason why > the reason
      end result > result
      make a decision ~ decide
      provides support for > supports
      the majority of, the vast majority of ~ most, or most of
      so as to > to`),
  },
  {
    rule: "inflated",
    fault: "has a plainer word",
    phrases: table(`
      commence ~ start
      facilitate, facilitates ~ help
      approximately > about
      subsequently ~ then
      additionally, furthermore, moreover ~ also
      consequently ~ so
      sufficient ~ enough
      numerous, a large number of ~ many
      initiate, initiates ~ start
      obtain ~ get
      assist ~ help
      demonstrate, demonstrates ~ show
      in conjunction with > with
      whilst > while`),
  },
  {
    rule: "vague",
    fault: "leaves the reader to guess",
    phrases: table(`
      and/or ~ "A, B or both"
      etc, and so on ~ the whole list, or "such as" before it
      as appropriate, as necessary, if appropriate, where appropriate, if applicable ~ the condition itself
      a number of, various, a variety of ~ the number, or their names
      seamless ~ what works without a step or a break
      basically, fairly, somewhat, relatively ~ a measure`),
  },
  {
    rule: "modal",
    fault: "can be read in two ways",
    phrases: table(`
      should, ought to ~ "must" for a requirement, "will" for a result, or "we recommend" for advice
      shall ~ "must" for a requirement, or "will" for the future
      may not ~ "must not" for a ban, or "it is possible that … not"
      you may need, you may want, you may have ~ the condition, as in "If …, do …"
      may be, may fail, may cause, may take ~ "can" for a possibility; keep "may" for permission`),
  },
];
