import { concatenated, isKnown, type Output } from "../text.ts";
import type { Command } from "./command.ts";
import type { Options } from "./options.ts";

/** Gives a step the message that its files and trailers hold, so that the user's rules see it as they see a heredoc. */
export function supplyMessage(git: Command, own: Options): void {
  const { view, input } = git.shell;
  const files = own.values("-F --file -t --template");
  const trailers = own.values("--trailer").map((trailer) => trailer.replace(/ ?[=:] ?/, ": "));
  const named = files.flatMap((file) => (view.pipes.has(file) ? file : (git.locate(file) ?? [])));
  // A message that is known only at run time may come from any file that the call has passed on.
  const isPiped = files.some((file) => file === "-" || file.startsWith("/dev/"));
  const paths = isPiped || !own.values("-m --message").every(isKnown) ? [...named, ...view.piped] : named;
  view.spend(paths.length / 10);
  const texts: Output[] = [input, () => trailers.join("\n"), ...paths.map((path) => concatenated(view.textOf(path)))];
  git.step.input = (thorough) => texts.map((text) => text(thorough)).join("\n");
}
